import json
import shutil

import pytest

from labs import annotate, recipe, train_command
from slidescout_training.fitting.run_folder import recipe_of, split_afresh, splits_of


def names(entries):
    return {entry.file.name for entry in entries}


@pytest.fixture(scope="module")
def outgrown(tmp_path_factory):
    """A run whose data have since grown, so that a fresh split would hold out what it trained on. With its split."""
    folder = tmp_path_factory.mktemp("outgrown")
    data = annotate(folder / "data", range(3))
    train_command("fit", recipe(folder, data, rehearsal_share=0, int8=False, epochs=1))
    settings = recipe_of(folder / "run")
    splits = split_afresh(settings)
    for number in range(40):
        shutil.copy(data / "0.tif", data / f"later-{number}.tif")
        if names(split_afresh(settings).validation) & names(splits.train):
            return folder / "run", splits
    raise AssertionError("no fresh split holds out a training slide")


def test_a_run_is_scored_on_the_slides_that_it_held_out(outgrown, tmp_path):
    run, splits = outgrown
    train_command("evaluate", run, "--json", tmp_path / "scores.json")
    scores = json.loads((tmp_path / "scores.json").read_text())["all"]
    assert splits_of(recipe_of(run)) == splits
    assert [figures["images"] for figures in scores.values()] == [1, 1]


def test_a_run_with_no_stored_split_holds_out_nothing_that_it_trained_on(outgrown, tmp_path):
    run = shutil.copytree(outgrown[0], tmp_path / "run")
    (run / "split.json").unlink()
    recovered = splits_of(recipe_of(run))
    assert recovered.validation and not names(recovered.held_out) & names(outgrown[1].train)


def test_a_held_out_slide_that_has_gone_is_named(outgrown, tmp_path):
    run = shutil.copytree(outgrown[0], tmp_path / "run")
    (run / "split.json").write_text(json.dumps({"train": [], "validation": [{"file": "gone.png"}], "test": []}))
    assert "gone.png" in train_command("evaluate", run, status=2).stderr
