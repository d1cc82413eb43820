import json
import subprocess

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from daemons import daemon
from helpers import BIN, run, wait_for
from slidescout.data import Artifact
from slidescout.imaging import size_of
from slidescout.labelled.mask_files import read_pair
from slidescout_sim.render.camera import CameraModel
from slidescout_sim.render.slide import SPECIMEN_SHARES, SlideSpec, render
from slidescout_sim.scanner.faults import Fault
from slidescout_sim.scanner.rack import Rack

RACK_SEED = 3
quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)


@quick
@given(
    seed=st.integers(0, 2**32),
    specimen=st.sampled_from(sorted(SPECIMEN_SHARES)),
    size=st.tuples(st.integers(560, 840), st.integers(245, 300)),
    burnt_in=st.booleans(),
)
def test_any_slide_renders_with_its_truth(seed, specimen, size, burnt_in):
    rng = np.random.default_rng(seed)
    slide = render(rng, SlideSpec(specimen, CameraModel.random(rng), size, 100, burnt_in=burnt_in))
    assert size_of(slide.image) == size
    assert slide.tissue.any() == (specimen != "none")
    assert not (slide.tissue & (slide.artifacts == Artifact.NOT_GLASS)).any()


@pytest.fixture(scope="module")
def rendered(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rack") / "<script>x"
    run("slidescout-sim", "render", "--slides", 2, "--seed", RACK_SEED, "--out", folder)
    return folder


@pytest.fixture(scope="module")
def page(rendered, tmp_path_factory):
    """The report of a run that takes the rendered rack for real tissue."""
    out = tmp_path_factory.mktemp("report")
    run("slidescout-sim", "run", "--slides", 1, "--tissue", rendered, "--out", out)
    return (out / "report.html").read_text()


def test_render_writes_the_rack_of_its_seed(rendered):
    written = read_pair(rendered / "slide-0001.png")
    truth = Rack(RACK_SEED).slide(1).truth
    assert np.array_equal(written.image, truth.image)
    assert np.array_equal(written.artifacts, truth.artifacts)


def test_another_seed_gives_another_rack(rendered):
    written = read_pair(rendered / "slide-0001.png")
    assert not np.array_equal(written.image, Rack(RACK_SEED + 1).slide(1).truth.image)


def test_a_folders_name_stays_text_in_the_report(page):
    assert "&lt;script&gt;x" in page and "<script" not in page


def test_the_report_holds_its_own_pictures(page):
    assert page.count('src="data:image/jpeg') == page.count("<img") == 6


@pytest.fixture(scope="module", params=[[], ["--by-folder"]], ids=["socket", "folder"])
def report(request, tmp_path_factory):
    """Of a run that meets every fault."""
    out = tmp_path_factory.mktemp("faults")
    faults = [word for fault in Fault for word in ("--fault", fault)]
    run("slidescout-sim", "run", "--slides", 9, "--seed", 2, "--pictures", 0, "--out", out, *request.param, *faults)
    return json.loads((out / "report.json").read_text())


def test_the_loop_goes_on_past_every_fault(report):
    assert [slide["fault"] for slide in report["slides"][::2]] == list(Fault)


def test_a_dark_frame_is_photographed_again(report):
    (slide,) = [slide for slide in report["slides"] if slide["fault"] == Fault.DARK_FRAME]
    assert "bad_preview" in slide["events"][0] and slide["verdict"] != "bad_preview"


def test_slidescout_is_sharper_and_quicker_than_the_conventional_planner(report):
    ours = report["strategies"]["slidescout"]
    theirs = report["strategies"]["otsu"]
    assert ours["tissue_in_focus"] > max(0.97, theirs["tissue_in_focus"])
    assert ours["scan_seconds"] < theirs["scan_seconds"]


def test_each_strategy_has_every_figure(report):
    released = {"tissue_in_focus", "tissue_unscanned", "clean_blank_fields", "scan_seconds", "tiles", "focus_points"}
    figures = released | {"pieces", "lost_pieces", "review_share"}
    strategies = {name: set(totals) for name, totals in report["strategies"].items()}
    assert strategies == dict.fromkeys(["slidescout", "otsu", "otsu_tiles", "truth"], figures)


def report_of(out, *options):
    run("slidescout-sim", "run", "--seed", RACK_SEED, "--pictures", 0, "--out", out, *options)
    return json.loads((out / "report.json").read_text())


def test_the_slides_of_a_holder_are_each_scanned_where_they_lie(tmp_path):
    slides = report_of(tmp_path, "--slides", 2, "--slots", 3, "--by-folder")["slides"]
    scores = {slide["slot"]: slide["strategies"]["slidescout"] for slide in slides}
    assert list(scores) == ["A", "B"]
    assert all(score["in_focus_px"] > 0.8 * score["tissue_px"] for score in scores.values())


@pytest.mark.parametrize(("scale", "is_right"), [(1, True), (1.29, False)])
def test_a_running_daemon_scores_well_only_with_the_stages_own_calibration(tmp_path, scale, is_right):
    run("slidescout-sim", "rig", "--seed", RACK_SEED, "--out", tmp_path)
    settings = yaml.safe_load((tmp_path / "scanner.yaml").read_text())
    settings["calibration"]["px_to_um"] = (np.array(settings["calibration"]["px_to_um"]) * (scale, scale, 1)).tolist()
    with daemon(tmp_path / "daemon", **settings) as running:
        report = report_of(tmp_path, "--slides", 1, "--connect", running.endpoint)
    assert (report["strategies"]["slidescout"]["tissue_in_focus"] > 0.8) == is_right
    assert (report["slides"][0]["events"] == []) == is_right


def test_it_runs_without_end_against_a_running_daemon_until_it_is_stopped(tmp_path):
    with daemon(tmp_path) as running:
        command = ["run", "--slides", "0", "--pace", "--connect", running.endpoint, "--out", tmp_path]
        process = subprocess.Popen([BIN / "slidescout-sim", *command])
        try:
            wait_for((tmp_path / "report.json").exists)
        finally:
            process.terminate()
        assert process.wait(60) == 0 and "socket image" in running.log()
