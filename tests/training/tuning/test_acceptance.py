import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

from labs import UM_PER_PX, annotate, lab_slide, recipe, train_command
from slidescout import Config, Planner
from slidescout.data import Artifact
from slidescout.detection import Network
from slidescout.files import read_preview
from slidescout.imaging import erode
from slidescout.labelled import TISSUE, UNSURE_TISSUE
from slidescout_training.model import checkpoint

COMPARED = {"compare_on": 2, "epochs": 1, "scan_thresholds": [0.02, 0.06]}


def approved(slide):
    """As the review page leaves it: little is confirmed but the label, some tissue and a strip of glass."""
    labels = np.full_like(slide.tissue_labels, UNSURE_TISSUE)
    artifacts = np.full_like(labels, Artifact.UNSURE)
    labels[20:30] = artifacts[20:30] = 0
    labels[erode(slide.tissue, 20)] = TISSUE
    off_glass = slide.artifacts == Artifact.NOT_GLASS
    labels[off_glass] = 0
    artifacts[off_glass] = Artifact.NOT_GLASS
    return replace(slide, tissue_labels=labels, artifacts=artifacts)


@pytest.fixture(scope="module")
def accepted(tmp_path_factory):
    """A run on slides from the review page, and what it printed."""
    folder = tmp_path_factory.mktemp("accepted")
    for number in range(3):
        approved(lab_slide(number)).save(folder / f"{number}.png")
    return folder / "run", train_command("fit", recipe(folder, folder, **COMPARED, learning_rate=1e-5)).stdout


@pytest.fixture(scope="module")
def refused(tmp_path_factory):
    """Its masks leave out the sections, held-out ones too: only the rendered slides can show the harm."""

    def corner(slide):
        mask = np.zeros_like(slide.tissue)
        mask[30:33, 700:703] = True
        return mask

    folder = tmp_path_factory.mktemp("refused")
    data = annotate(folder / "data", range(3), corner)
    settings = COMPARED | {"rehearsal_share": 0, "steps_per_epoch": 40, "learning_rate": 0.005, "int8": False}
    settings["crop_classes"] = {"anywhere": 100}
    return folder / "run", train_command("fit", recipe(folder, data, **settings), status=1).stderr


def test_a_model_that_is_no_worse_is_written(accepted):
    planner = Planner(Config(model=accepted[0] / "model.onnx"))
    assert planner.plan(lab_slide(4).image, UM_PER_PX).estimate.focus_points


def test_a_look_that_needs_no_trust_keeps_the_rule_on_stained_matter(accepted):
    assert "knows the glass" in accepted[1]
    assert not Network(accepted[0] / "model.onnx").info.thresholds.knows_the_glass


def test_both_models_are_shown_on_both_sets_of_slides(accepted):
    rows = {tuple(cell.strip() for cell in line.split("|")[1:3]) for line in accepted[1].splitlines()}
    assert {(slides, model) for slides in ("held out (1)", "rendered (2)") for model in ("start", "new")} <= rows


def test_a_model_that_loses_tissue_is_not_written(refused):
    run, errors = refused
    assert "on the rendered slides it loses" in errors and not list(run.glob("model.onnx*"))


def test_a_refusal_shows_where_tissue_is_lost(refused):
    run, errors = refused
    red, green, blue = read_preview(run / "refused.jpg").astype(int).transpose(2, 0, 1)
    assert "refused.jpg" in errors and "rendered 1" in json.loads((run / "refused.json").read_text())
    assert np.count_nonzero(red - np.maximum(green, blue) > 130) > 100


def test_a_refused_model_can_be_evaluated(refused):
    assert "refused.onnx" in train_command("evaluate", refused[0]).stdout


def test_export_refuses_too_and_keeps_the_earlier_model(accepted, tmp_path):
    run = shutil.copytree(accepted[0], tmp_path / "run")
    blind = checkpoint.load(run / "best.pt")
    torch.nn.init.constant_(blind.net.head.bias, -50)
    for name in ("best.pt", "last.pt"):
        checkpoint.save(run / name, blind)
    train_command("export", run, "--no-int8", status=1)
    assert (run / "model.onnx").read_bytes() == (accepted[0] / "model.onnx").read_bytes()


def test_a_fine_tuned_slide_finder_is_compared_by_its_plans(tmp_path):
    for number in range(2):
        lab_slide(number).save(tmp_path / f"{number}.png")
    settings = {"preset": "fine-tune-finder", "batches": [{"size_px": [320, 128], "count": 2}], "learning_rate": 1e-6}
    output = train_command("fit", recipe(tmp_path, tmp_path, **settings, compare_on=1, epochs=1)).stdout
    planner = Planner(Config(finder_model=tmp_path / "run/model.onnx"))
    assert "rendered (1)" in output and planner.plan(lab_slide(4).image, UM_PER_PX).estimate.focus_points
