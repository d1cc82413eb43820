import numpy as np
import pytest

from helpers import ROOT, discs, plan_of, tiles_of
from slidescout import Config, Plan
from slidescout.errors import BadRequest, BadSettings

TISSUE = {"tissue": discs((120, 60, 30), (350, 170, 20))}
CALIBRATION = {"px_to_um": [[1.7, 50, -300], [50, -1.7, 900]], "image_size": [1000, 500]}
SCANNER = {"field_um": (1000, 600), "overlap": (0.1, 0.2)}


def test_the_indices_and_the_overlap_place_every_tile_of_every_region():
    plan = plan_of(TISSUE, scanner=SCANNER, calibration=CALIBRATION)
    indices = np.concatenate([region.tile_indices for region in plan.regions])
    step_um = np.multiply(plan.field_um, np.subtract(1, plan.overlap))
    assert len(plan.regions) == 2
    assert np.allclose(tiles_of(plan).min(axis=0) + indices * step_um, tiles_of(plan), atol=0.02)


def test_a_stored_plan_without_them_still_loads():
    plan = Plan.model_validate_json((ROOT / "tests/released/daemon/answers/slide.jpg.plan.json").read_bytes())
    assert (plan.overlap, plan.regions[0].tile_indices) == (None, [])


def test_an_objective_changes_only_the_keys_that_it_lists():
    plan = plan_of(TISSUE, {"objective": "40"}, scanner=SCANNER, objectives={40: {"field_um": (500, 300)}})
    assert (plan.objective, plan.field_um, plan.overlap) == ("40", (500, 300), (0.1, 0.2))


def test_an_objectives_offset_moves_every_tile():
    settings = {"calibration": CALIBRATION, "objectives": {"oil": {"offset_um": (35, -12)}}}
    moves_um = tiles_of(plan_of(TISSUE, {"objective": "oil"}, **settings)) - tiles_of(plan_of(TISSUE, **settings))
    assert np.allclose(moves_um, (35, -12), atol=0.02)


def test_an_unknown_objective_is_named():
    with pytest.raises(BadRequest, match=r"'60x'.*40x"):
        plan_of(TISSUE, {"objective": "60x"}, objectives={"40x": {}})


def test_a_mistyped_key_of_an_objective_is_named():
    with pytest.raises(BadSettings, match=r"objectives\.40x: field: unknown key"):
        Config.load(objectives={"40x": {"field": (500, 300)}})
