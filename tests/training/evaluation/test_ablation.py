import json

import pytest

from labs import recipe, train_command, weights
from slidescout_training.evaluation.ablation import ablation_as_markdown
from slidescout_training.evaluation.plan_scores import PlanScores
from slidescout_training.evaluation.table import Spread, Summary

TINY = {
    "network": {"width": 2},
    "model": {"input_size": [128, 64]},
    "batches": [{"size_px": [128, 64], "count": 2}],
    "epochs": 1,
}


def test_f1_is_that_of_the_two_means_as_published():
    masks = {"sensitivity": Spread(0.7831, 0.2), "precision": Spread(0.9272, 0.1)}
    summary = Summary(PlanScores(*[58] * len(PlanScores._fields)), masks)
    assert "| pen (58) | 0.783 ± 0.200 / 0.927 ± 0.100 / 0.849 |" in ablation_as_markdown({"pen": {"plain": summary}})


def test_one_command_trains_with_overlays_and_without(tmp_path, annotated):
    output = train_command("ablate", recipe(tmp_path, annotated, **TINY)).stdout
    table = json.loads((tmp_path / "run/table.json").read_text())
    assert list(table["all"]) == ["Ordinary augmentation", "With overlays"]
    assert (tmp_path / "run/table.md").read_text() in output
    assert not weights(tmp_path / "run/plain/last.pt").equal(weights(tmp_path / "run/overlays/last.pt"))


@pytest.mark.parametrize("command", ["fit", "ablate"])
def test_overlays_are_never_silently_off(tmp_path, annotated, command):
    settings = recipe(tmp_path, annotated, preset="published", **TINY, drawn_overlays=0)
    assert "give artifact_slides" in train_command(command, settings, status=2).stderr
