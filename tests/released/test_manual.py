"""Every name that the manual of version 0.1 (1a4f1cc) shows still works."""

from pathlib import Path
from typing import get_args

import pytest

import slidescout.errors
from examples import blocks_of, run_examples
from slidescout import Client, Config, Planner, SlideScoutError
from slidescout.data.surface import PieceFit, Rejected
from slidescout.files import read_preview


def test_its_examples_run(tmp_path, monkeypatch, served, slide):
    monkeypatch.chdir(tmp_path)
    blocks = blocks_of(Path(__file__).with_name("examples.md"), "python")
    run_examples(blocks, served.endpoint, slide.truth, tmp_path)


def test_a_client_takes_its_arguments_and_returns_the_pictures(served, slide_file):
    with Client(served.endpoint, timeout=60, retries=2, key=None) as client:
        plan, pictures = client.plan_with(slide_file, ["mask", "overlay"])
    assert plan.regions and set(pictures) == {"mask", "overlay"}


def test_a_planner_from_a_settings_file_gives_the_daemons_plan(served, slide_file):
    planner = Planner(Config.load(str(served.config)))
    with Client(served.endpoint, timeout=60) as client:
        assert planner.plan(read_preview(slide_file)).regions == client.plan(slide_file).regions


@pytest.mark.parametrize("name", ["BadRequest", "BadImage", "TooLarge", "Busy", "BadSettings", "NoReply"])
def test_its_errors_are_in_the_errors_module(name):
    assert issubclass(getattr(slidescout.errors, name), SlideScoutError)


@pytest.mark.parametrize(
    ("record", "key", "known"),
    [
        (Rejected, "reason", {"failed", "outlier"}),
        (PieceFit, "model", {"borrowed", "constant", "line", "plane", "smooth"}),
    ],
)
def test_a_surface_has_no_word_that_its_client_would_refuse(record, key, known):
    assert set(get_args(record.model_fields[key].annotation)) == known
