"""What a lab keeps, as version 0.1 (1a4f1cc) wrote it: settings, a plan, annotations, and a training run.

The slides are simulated. The run is a scout network of width 4. Its recipe's `data` was then made relative; no other
byte has been changed.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml

from focusing import heights_at, tile_values, tilted
from helpers import points_of, run, tiles_of
from slidescout import Client, Config, Plan, Planner
from slidescout.files import read_preview
from slidescout_training import read_annotation

LAB = Path(__file__).with_name("lab")
UM_PER_PX = 100
TRUE_TISSUE_MM2 = 173.7
PATH_KEYS = {"model", "empty_holder", "keys", "watch", "out"}


def lost_from(stored, loaded, where=""):
    """The keys of stored data whose values are not in the loaded data. That may have more keys."""
    if isinstance(stored, dict) and isinstance(loaded, dict):
        for key, value in stored.items():
            yield from lost_from(value, loaded.get(key, "missing"), f"{where}.{key}")
    elif isinstance(stored, list) and isinstance(loaded, list) and len(stored) == len(loaded):
        for index, (value, loaded_value) in enumerate(zip(stored, loaded, strict=True)):
            yield from lost_from(value, loaded_value, f"{where}.{index}")
    elif stored != loaded:
        yield where


@pytest.fixture
def plan():
    return Plan.model_validate_json((LAB / "preview.jpg.plan.json").read_bytes())


@pytest.fixture
def lab(tmp_path):
    """A copy that may be written to."""
    return shutil.copytree(LAB, tmp_path / "lab")


def tissue_mm2(model):
    return Planner(Config(model=model)).plan(read_preview(LAB / "preview.jpg"), UM_PER_PX).tissue_mm2


def test_a_settings_file_with_every_key_opens_whole():
    stored = yaml.safe_load((LAB / "settings.yaml").read_text())
    for section in (stored, stored["service"]):
        for key in PATH_KEYS & set(section):
            section[key] = str(LAB / section[key])
    loaded = Config.load(LAB / "settings.yaml").model_dump(mode="json")
    assert list(lost_from(stored, loaded)) == []


def test_every_key_of_its_profile_is_still_a_setting():
    stored = yaml.safe_load((LAB / "settings.yaml").read_text())["profiles"]["lab"]
    del stored["extends"]
    loaded = Config.load(LAB / "settings.yaml").profile("lab").model_dump()
    assert list(lost_from(stored, loaded)) == []


def test_the_command_plans_with_those_settings(lab):
    run("slidescout", "plan", "preview.jpg", "--config", "settings.yaml", "--profile", "lab", "--out", "out", cwd=lab)
    plan = Plan.model_validate_json((lab / "out/preview.jpg.plan.json").read_bytes())
    assert (plan.frame, plan.field_um, plan.profile) == ("stage", (1200, 900), "lab")
    assert plan.regions and all(region.stripes_um for region in plan.regions)


def test_the_plan_opens_whole(plan):
    stored = json.loads((LAB / "preview.jpg.plan.json").read_bytes())
    assert list(lost_from(stored, json.loads(plan.to_json()))) == []


def test_the_plan_takes_heights(served, plan):
    with Client(served.endpoint, timeout=60) as client:
        surface = client.surface(plan, heights_at(points_of(plan), tilted(points_of(plan))))
    assert np.abs(tile_values(plan, surface) - tilted(tiles_of(plan))).max() < 0.3


def test_an_annotation_opens_with_all_its_layers():
    slide = read_annotation(LAB / "annotated/a.tif", um_per_px=200)
    assert (slide.image.shape, slide.image.sum()) == ((125, 375, 3), 25_045_788)
    assert (slide.tissue.sum(), (slide.artifacts == 1).sum()) == (4339, 167)


def test_the_model_finds_the_tissue():
    assert tissue_mm2(LAB / "run/model.onnx") == pytest.approx(TRUE_TISSUE_MM2, rel=0.15)


def test_the_run_can_be_exported(lab):
    run("slidescout-train", "export", "run", "--out", "again.onnx", cwd=lab)
    assert tissue_mm2(lab / "again.onnx") == pytest.approx(TRUE_TISSUE_MM2, rel=0.15)


def test_the_checkpoint_can_be_fine_tuned_from(lab):
    recipe = {
        "data": "annotated",
        "out": "tuned",
        "um_per_px": 200,
        "start_from": "run/best.pt",
        "network": {"kind": "scout", "width": 4},
        "validation_share": 0.5,
        "batches": [{"size_px": [128, 128], "count": 4}],
        "scenes_held": 2,
        "drawn_overlays": 1,
        "epochs": 1,
        "steps_per_epoch": 2,
        "threads": 1,
    }
    (lab / "tune.yaml").write_text(yaml.safe_dump(recipe))
    run("slidescout-train", "fit", "tune.yaml", cwd=lab)
    assert tissue_mm2(lab / "tuned/model.onnx") == pytest.approx(TRUE_TISSUE_MM2, rel=0.15)
