"""Training's own scores and checks, on the real images."""

import csv
import json

import pytest

from helpers import SHARED, run
from slidescout.labelled import find_entries
from slidescout_training.data.checks import check_data

NAMES = {
    "images": "images",
    "pieces": "pieces",
    "lost": "lost",
    "silent": "silent",
    "covered": "covered",
    "tiles": "tiles_planned",
    "tiles_needed": "tiles_needed",
    "stray_tiles": "stray",
    "focus_points": "focus_all",
    "good_focus_points": "focus_good",
    "reach": "reach",
    "blank_fields": "blank_all",
    "clean_blank_fields": "blank_good",
    "unserved": "none",
    "reviews": "review",
}
MASK_NAMES = {"sensitivity": "sens", "precision": "prec", "f1": "f1"}
WHOLE_CATEGORIES = ("preview", "hard")  # those with the most faults to count


@pytest.fixture
def some_test_slides(data, tmp_path):
    tests = [entry for entry in find_entries(data) if entry.split == "test"]
    chosen = [entry for index, entry in enumerate(tests) if entry.category in WHOLE_CATEGORIES or index % 5 == 0]
    with (tmp_path / "manifest.csv").open("w", newline="") as stream:
        manifest = csv.writer(stream)
        manifest.writerow(["file", "split", "category", "um_per_px"])
        manifest.writerows([entry.file.resolve(), "test", entry.category, entry.um_per_px] for entry in chosen)
    return tmp_path


def test_evaluate_agrees_with_the_independent_scorer(some_test_slides, served):
    folder = some_test_slides
    run("python", SHARED / "tools/score.py", folder, "--endpoint", served.endpoint, "--json", folder / "theirs.json")
    run("slidescout-train", "evaluate", folder, "--json", folder / "ours.json")
    theirs = json.loads((folder / "theirs.json").read_text())
    ours = json.loads((folder / "ours.json").read_text())
    assert set(ours) == set(theirs)
    for category, models in ours.items():
        figures = {their_name: models["shipped"][name] for name, their_name in NAMES.items()}
        figures |= {their_name: models["shipped"][name]["mean"] for name, their_name in MASK_NAMES.items()}
        assert figures == pytest.approx(theirs[category], abs=1e-4), category


def test_the_real_images_pass_the_data_checks(data):
    assert check_data(find_entries(data), None).faults == []
