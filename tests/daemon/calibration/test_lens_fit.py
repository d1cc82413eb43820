import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cameras import TrueCamera, as_csv
from helpers import run
from slidescout import Config
from slidescout.calibration import PixelMap, fit_calibration
from slidescout.calibration.drift import measure_drift
from slidescout.calibration.save import save_calibration
from slidescout.errors import BadSettings
from slidescout.imaging.geometry import fit_affine, frame_lattice

IDEAL = TrueCamera()
REAL = TrueCamera(distortion=-0.02, tilt_degrees=3)
FRAME_PX = frame_lattice(IDEAL.size) - 0.5
CORNERS_AND_CENTRE = np.vstack([IDEAL.lattice_px(2, 2), np.divide(IDEAL.size, 2)])


def fitted(camera, points_px, scatter_px=0):
    return fit_calibration(camera.points(points_px, scatter_px), camera.size)


def true_error_um(camera, calibration):
    return np.linalg.norm(PixelMap.of(calibration).to_um(FRAME_PX) - camera.to_um(FRAME_PX), axis=1).max()


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(distortion=st.floats(-0.05, 0.05), tilt_degrees=st.floats(-8, 8), off_centre_px=st.floats(-60, 60))
def test_exact_points_give_a_real_camera_to_a_pixel(distortion, tilt_degrees, off_centre_px):
    camera = TrueCamera(distortion=distortion, tilt_degrees=tilt_degrees, off_centre_px=(off_centre_px, 20))
    assert true_error_um(camera, camera.calibration()) < camera.um_per_px


@pytest.mark.parametrize(("columns", "rows"), [(3, 2), (3, 3)])
def test_a_few_points_are_enough_for_distortion_and_tilt(columns, rows):
    assert true_error_um(REAL, fitted(REAL, REAL.lattice_px(columns, rows)).calibration) < REAL.um_per_px


def test_scatter_is_not_taken_for_a_lens():
    fit = fitted(IDEAL, IDEAL.lattice_px(6, 3), scatter_px=0.7)
    assert (fit.calibration.lens, fit.blind_spot) == (None, None)


def test_px_to_um_is_the_best_affine_approximation():
    best = fit_affine(FRAME_PX, REAL.to_um(FRAME_PX))
    assert np.allclose(REAL.calibration().px_to_um, best, rtol=1e-3, atol=0.01)


def test_the_map_and_its_inverse_agree_even_beyond_the_frame():
    pixel_map = PixelMap.of(REAL.calibration())
    points_px = 1.4 * FRAME_PX - 300
    assert np.allclose(pixel_map.to_px(pixel_map.to_um(points_px)), points_px, rtol=0, atol=0.001)


def test_each_error_is_that_of_a_fit_without_the_point():
    points = REAL.points(REAL.lattice_px(6, 3), scatter_px=0.7)
    others = fit_calibration({line: row for line, row in points.items() if line != 2}, REAL.size).calibration
    missed_um = np.linalg.norm(PixelMap.of(others).to_um(points[2][:2]) - points[2][2:])
    assert fit_calibration(points, REAL.size).residuals_um[2] == pytest.approx(missed_um, rel=0.02)


@pytest.mark.parametrize(
    ("camera", "points_px", "scatter_px"),
    [
        (TrueCamera(distortion=0.02), CORNERS_AND_CENTRE, 0),
        (TrueCamera(distortion=0.02), IDEAL.lattice_px(2, 2), 0.3),
        (REAL, IDEAL.lattice_px(3, 3, left=0.45), 0.5),
    ],
)
def test_margins_make_room_for_what_a_layout_cannot_show(camera, points_px, scatter_px):
    calibration = fitted(camera, points_px, scatter_px).calibration
    assert calibration.residual_um < true_error_um(camera, calibration) < calibration.error_um + camera.um_per_px


def test_the_command_says_when_a_layout_cannot_show_the_error(tmp_path):
    (tmp_path / "points.csv").write_text(as_csv(IDEAL.points(CORNERS_AND_CENTRE)))
    done = run("slidescout", "calibrate", "points.csv", "--image-size", "3464x1155", "--out", "s.yaml", cwd=tmp_path)
    assert "cannot show every error: up to 2% of radial distortion" in done.stdout


def test_too_few_points_for_a_tilted_camera_say_how_many_it_takes():
    with pytest.raises(BadSettings, match=r"tilted.*9 points"):
        fitted(REAL, CORNERS_AND_CENTRE)


@pytest.mark.parametrize("off_um", [300, 50_000])
@pytest.mark.parametrize("line", [2, 5, 6])
def test_a_lens_does_not_bend_to_fit_a_mistyped_point(line, off_um):
    points = REAL.points(REAL.lattice_px(3, 3))
    points[line][2] += off_um
    with pytest.raises(BadSettings, match=f"the point on line {line}: contradicted"):
        fit_calibration(points, REAL.size)


def test_a_lens_comes_back_from_the_settings_file(tmp_path):
    save_calibration(REAL.calibration(), tmp_path / "settings.yaml")
    assert Config.load(tmp_path / "settings.yaml").calibration == REAL.calibration()


@pytest.mark.parametrize("change", [{"radial": (-0.5, 0)}, {"homography": [(1, 0, 0), (0, 1, 0), (-0.001, 0, 1)]}])
def test_a_lens_that_would_fold_the_picture_is_refused(change):
    calibration = REAL.calibration().model_dump()
    calibration["lens"] |= change
    with pytest.raises(BadSettings, match="lens"):
        Config.load(calibration=calibration)


def test_drift_is_told_as_a_shift_a_turn_and_a_scale():
    points_px = REAL.lattice_px(3, 3)
    points_um = REAL.to_um(points_px)
    turn = np.radians(0.2)
    change = 1.003 * np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    moved_um = (points_um - points_um.mean(axis=0)) @ change.T + points_um.mean(axis=0) + (80, -30)
    drift = measure_drift(REAL.calibration(), dict(enumerate(np.hstack([points_px, moved_um]).tolist())))
    assert (*drift.shift_um, drift.turn_degrees, drift.scale_percent) == pytest.approx((80, -30, 0.2, 0.3), rel=0.03)


@pytest.mark.parametrize(("shift_um", "status"), [(10, 0), (120, 1)])
def test_the_drift_command_fails_once_the_margins_are_used_up(tmp_path, shift_um, status):
    save_calibration(REAL.calibration(), tmp_path / "s.yaml")
    moved = TrueCamera(distortion=-0.02, tilt_degrees=3, middle_um=(20_000 + shift_um, 50_000))
    (tmp_path / "new.csv").write_text(as_csv(moved.points(moved.lattice_px(2, 2))))
    assert run("slidescout", "drift", "new.csv", "--config", "s.yaml", cwd=tmp_path, check=False).returncode == status
