"""Near the frame's corner, where this camera's best affine is more than a field off."""

import json

import numpy as np
import pytest
import shapely

from cameras import TrueCamera
from helpers import ToldDetector, discs, points_of, tiles_of, within
from slidescout import Config, Planner
from slidescout.data import PlanOptions
from slidescout.detection.found import Detection
from slidescout.exports import export
from slidescout.imaging import transform
from slidescout.results.overlay import FOOTER_PX, draw_overlay

CAMERA = TrueCamera(size=(1000, 500), um_per_px=50, distortion=-0.05, tilt_degrees=8)
PICTURE = np.full((500, 1000, 3), 235, np.uint8)
TISSUE = discs((14, 236, 8), (486, 14, 8), (250, 125, 8))
TISSUE_PX = 2 * np.argwhere(TISSUE)[:, ::-1] + 0.5
SETTINGS = {"scanner": {"field_um": (300, 300)}}


@pytest.fixture(scope="module")
def config():
    return Config(calibration=CAMERA.calibration(), **SETTINGS)


def analyse(config, tissue=TISSUE, **options):
    return Planner(config, ToldDetector({"tissue": tissue})).analyse(PICTURE, PlanOptions(**options))


@pytest.fixture(scope="module")
def analysis(config):
    return analyse(config)


def is_scanned(plan, points_px):
    return within(CAMERA.to_um(points_px), tiles_of(plan), plan.field_um)


def test_the_affine_alone_would_lose_tissue(analysis):
    plan = analysis.plan
    assert not within(transform(plan.px_to_um, TISSUE_PX), tiles_of(plan), plan.field_um).all()


def test_all_tissue_is_scanned_where_it_truly_is(analysis):
    assert is_scanned(analysis.plan, TISSUE_PX).all()


def test_focus_points_are_on_the_true_tissue(analysis):
    assert within(points_of(analysis.plan), CAMERA.to_um(TISSUE_PX), (130, 130)).mean() == 1


def test_a_slot_is_seen_through_its_own_part_of_the_lens(config):
    holder = {"slots": [{"name": "B", "box_px": [600, 0, 1000, 300]}]}
    plan = analyse(Config(calibration=config.calibration, holder=holder, **SETTINGS), TISSUE[:150, 300:]).plan
    assert (is_scanned(plan, TISSUE_PX) == (TISSUE_PX[:, 0] > 600)).all()


def test_a_correction_is_in_the_previews_own_pixels(config):
    square_px = [(950, 450), (990, 450), (990, 490), (950, 490)]
    plan = analyse(config, corrections=[{"action": "add", "outline_px": square_px}]).plan
    assert is_scanned(plan, square_px).all()


def test_so_is_the_qupath_export(analysis, config):
    features = json.loads(export(analysis.plan, "qupath", config)[".qupath.geojson"])["features"]
    points = [feature["geometry"] for feature in features if feature["geometry"]["type"] == "MultiPoint"]
    points_px = shapely.get_coordinates([shapely.geometry.shape(point) for point in points]) - 0.5
    assert np.allclose(CAMERA.to_um(points_px), points_of(analysis.plan), rtol=0, atol=25)


def test_the_overlay_draws_focus_points_on_the_tissue(analysis, monkeypatch):
    monkeypatch.setattr(Detection, "hidden", lambda detection: ~detection.glass)
    overlay = draw_overlay(analysis)[:-FOOTER_PX]
    drawn = np.argwhere((overlay == (255, 225, 0)).all(axis=2))
    rows, columns = (drawn * TISSUE.shape[0] // overlay.shape[0]).T
    assert len(drawn) and TISSUE[rows, columns].all()
