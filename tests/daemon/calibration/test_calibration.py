import json
import os
import stat

import numpy as np
import pytest
import yaml

from helpers import ROOT, run
from slidescout import Config
from slidescout.calibration.fit import fit_calibration
from slidescout.calibration.points import read_points
from slidescout.calibration.save import save_calibration
from slidescout.errors import BadSettings
from slidescout.settings import Calibration

AFFINE = np.array([[0.75, 21.6, 1000], [21.6, -0.75, 5000.5]])
PX = np.array([(100, 100), (3300, 120), (3250, 1000), (150, 1050), (1700.5, 600)])
POINTS = np.hstack([PX, PX @ AFFINE[:, :2].T + AFFINE[:, 2]]).round(3)
CSV = "x_px,y_px,x_um,y_um\n" + "".join(",".join(map(str, row)) + "\n" for row in POINTS)
SIZE = (3464, 1155)
CALIBRATION = Calibration(px_to_um=AFFINE.tolist(), image_size=SIZE)


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        "\ufeff" + CSV.replace(",", ";").replace(".", ",").replace("\n", "\r\n") + ";;;\r\n",
        "Scanner 3\n\n" + CSV.upper().replace(",", " \t "),
    ],
)
def test_calibration_reads_the_csv_as_spreadsheets_save_it(tmp_path, text):
    (tmp_path / "points.csv").write_text(text)
    fit = fit_calibration(read_points(tmp_path / "points.csv"), SIZE)
    assert np.allclose(fit.calibration.px_to_um, AFFINE, atol=1e-3)


@pytest.mark.parametrize("row", ['1,2,"12,500",4', "1,2,,4", "1,2,nan,4", "1,2,3,5,4,5"])
def test_an_ambiguous_number_is_refused_by_line(tmp_path, row):
    (tmp_path / "points.csv").write_text(f"x_px,y_px,x_um,y_um\n{row}\n")
    with pytest.raises(BadSettings, match="line 2"):
        read_points(tmp_path / "points.csv")


def fitted(rows):
    return fit_calibration(dict(enumerate(np.array(rows).tolist(), 2)), SIZE)


def with_second_point_off():
    points = POINTS.copy()
    points[1, 2] += 900
    return points


@pytest.mark.parametrize(
    ("rows", "named"),
    [
        (POINTS[:2], "at least 3 points"),
        ([*POINTS, [3464, 0, 0, 0]], "line 7: outside the 3464 x 1155 image"),
        ([[100 * n, 50 * n, 2000 * n, 1000 * n] for n in (2, 3, 4)], "lines 2, 3, 4: collinear in the image"),
        (POINTS * (1, 1, 1, 0), "collinear on the stage"),
        (with_second_point_off()[:4], "lines 2, 3, 4, 5: they contradict"),
        (with_second_point_off(), "lines 3, 5: they contradict"),  # opposite corners, with the middle between
        ([*with_second_point_off(), [1000, 100, *(AFFINE @ (1000, 100, 1))]], "line 3: contradicted .* 900 um"),
    ],
)
def test_points_that_give_no_calibration_are_named(rows, named):
    with pytest.raises(BadSettings, match=named):
        fitted(rows)


def test_calibrate_keeps_the_rest_of_the_settings_file(tmp_path):
    example, settings = (ROOT / "systemd/slidescout.yaml").read_text(), tmp_path / "settings.yaml"
    (tmp_path / "points.csv").write_text(CSV)
    settings.write_text(example)
    for _ in range(2):
        done = run("slidescout", "calibrate", tmp_path / "points.csv", "--image-size", "3464x1155", "--out", settings)
    assert done.stdout.count("residual") == 6 and settings.read_text().startswith(example)
    assert np.allclose(Config.load(settings).calibration.px_to_um, AFFINE, atol=1e-3)
    assert yaml.safe_load(settings.read_text())["calibration"]["image_size"] == [3464, 1155]


def saved_over(tmp_path, text):
    path = tmp_path / "settings.yaml"
    path.write_bytes(text.encode())
    save_calibration(CALIBRATION, path)
    return path


@pytest.mark.parametrize(
    ("before", "old", "after"),
    [
        ("# rig 3\nbarcode: yes\n", "calibration:\n  image_size:\n  - 1\n\n  - 2", "\n\n# lens\nscanner:   {}\n"),
        ("", "calibration:\n# last May\n  residual_um: 3", "\nscanner:\n    fast_axis: y\n"),
        ("barcode: no\r\n", '"calibration": {residual_um: 3}', "  # \u00b5m\r\nscanner: {}\r\n"),
        ("---\n  barcode: no\n  ", "calibration: null", "\n  scanner: {}\n...\n"),
        ("barcode: no\n", "calibration:", "\n# lens\nscanner: {}\n"),
        ("{barcode: no, ", "calibration: {residual_um: 3}", ", scanner: {}}"),
    ],
)
def test_only_the_old_calibrations_letters_change(tmp_path, before, old, after):
    path = saved_over(tmp_path, before + old + after)
    text = path.read_bytes().decode()
    assert (text[: len(before)], text[-len(after) :], Config.load(path).calibration) == (before, after, CALIBRATION)


@pytest.mark.parametrize("text", ["", "# only a comment", "barcode: false", "{}", json.dumps({"barcode": False})])
def test_a_calibration_is_added_to_a_file_that_has_none(tmp_path, text):
    assert Config.load(saved_over(tmp_path, text)) == Config(calibration=CALIBRATION)


def test_a_file_that_cannot_be_edited_safely_is_refused(tmp_path):
    with pytest.raises(BadSettings, match="cannot be replaced"):
        saved_over(tmp_path, "calibration: {residual_um: &error 3}\nprofiles: {default: {margin_um: *error}}\n")


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664])
def test_the_settings_file_keeps_its_mode_and_owner(tmp_path, mode):
    path = saved_over(tmp_path, "")
    path.chmod(mode)
    owner = (4321, 4322) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(path, *owner)
    save_calibration(CALIBRATION, path)
    status = path.stat()
    assert (stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid) == (mode, *owner)


def test_a_link_to_the_settings_stays_a_link(tmp_path):
    (tmp_path / "link.yaml").symlink_to(tmp_path / "settings.yaml")
    save_calibration(CALIBRATION, tmp_path / "link.yaml")
    assert Config.load(tmp_path / "settings.yaml").calibration == CALIBRATION
