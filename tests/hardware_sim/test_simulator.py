import json
import subprocess

import numpy as np
import pytest

from daemons import daemon
from helpers import BIN, discs, plan_of, run, wait_for
from slidescout.data import Artifact
from slidescout.data.plan import BlankField
from slidescout.labelled.mask_files import read_pair
from slidescout.labelled.slide import Labelled
from slidescout.settings.scanner import Scanner
from slidescout.surface.fit import fit_surface
from slidescout_sim.render.camera import CameraModel
from slidescout_sim.render.slide import SPECIMEN_SHARES, SlideSpec, render
from slidescout_sim.scanner.faults import Fault
from slidescout_sim.scanner.optics import Mounted
from slidescout_sim.scanner.rack import Rack
from slidescout_sim.scanner.stage import Carriage
from slidescout_sim.scoring.scan import carry_out

TISSUE, PEN = discs((200, 125, 70)), discs((200, 125, 6), (400, 125, 6))


@pytest.fixture
def mounted():
    truth = Labelled(np.full((250, 500, 3), 230, np.uint8), TISSUE * np.uint8(255), PEN * np.uint8(Artifact.PEN), 100)
    return Mounted(np.random.default_rng(0), truth, 100 * np.eye(2, 3))


def scanned(plan, mounted):
    return carry_out(np.random.default_rng(0), plan, mounted, Scanner(), fit_surface).score


def test_autofocus_finds_tissue_locks_on_to_pen_and_fails_on_glass(mounted):
    def offset(x):
        at = np.array([x, 12_500])
        found = mounted.autofocus(np.random.default_rng(0), at)
        return found and found - mounted.glass_height_um(at)

    assert abs(offset(17_000)) < 1.5 and abs(offset(20_000) - 170) < 1.5 and offset(33_000) is None


def test_a_plans_faults_show_in_the_scan(mounted):
    plan = plan_of({"tissue": TISSUE, "pen": PEN})
    good = scanned(plan, mounted)
    assert good.in_focus_px == good.tissue_px and good.blank_is_clean
    assert good.scan_seconds >= good.focus_points + 0.1 * good.tiles

    one_point = scanned(plan_of({"tissue": TISSUE, "pen": PEN}, profiles={"default": {"max_focus_points": 1}}), mounted)
    assert one_point.in_focus_px < 0.9 * one_point.tissue_px and one_point.unscanned_px == 0
    assert scanned(plan_of({"tissue": discs((200, 125, 40))}), mounted).unscanned_px > 0.5 * good.tissue_px
    on_pen = plan.model_copy(update={"compensation": [BlankField(x_um=40_000, y_um=12_500, tissue_distance_um=0)]})
    assert not scanned(on_pen, mounted).blank_is_clean


def test_the_stage_stops_short_by_its_backlash():
    carriage = Carriage(Scanner())
    stops = [carriage.move(np.array([x, 0.0]))[0] for x in (0, 20_000, 40_000, 20_000)]
    assert stops[1] < 20_000 < stops[3] and carriage.seconds == 3


@pytest.mark.parametrize("seed", range(40))
def test_any_slide_renders_with_its_truth(seed):
    rng, specimen = np.random.default_rng(seed), list(SPECIMEN_SHARES)[seed % 5]
    size = (int(rng.uniform(560, 840)), int(rng.uniform(245, 300)))
    slide = render(rng, SlideSpec(specimen, CameraModel.random(rng), size, 100, burnt_in=seed % 3 == 0))
    assert slide.image.shape == (size[1], size[0], 3) and slide.tissue.any() == (specimen != "none")
    assert not (slide.tissue & (slide.artifacts == Artifact.NOT_GLASS)).any()


def test_render_writes_a_seeded_rack_that_can_serve_as_real_tissue(tmp_path):
    run("slidescout-sim", "render", "--slides", 2, "--seed", 3, "--out", tmp_path / "a")
    written, again = read_pair(tmp_path / "a/slide-0001.png"), Rack(3).slide(1).truth
    assert (written.image == again.image).all() and (written.artifacts == again.artifacts).all()
    assert (Rack(4).slide(1).truth.image != again.image).any()

    hostile = (tmp_path / "a").rename(tmp_path / "<script>x")
    run("slidescout-sim", "run", "--slides", 1, "--tissue", hostile, "--out", tmp_path / "b")
    page = (tmp_path / "b/report.html").read_text()
    assert (
        "&lt;script&gt;x" in page and "<script" not in page and page.count("data:image/jpeg") == page.count("<img") == 4
    )


@pytest.mark.parametrize("way", [[], ["--by-folder"]])
def test_the_loop_recovers_from_every_fault(tmp_path, way):
    faults = [word for fault in Fault for word in ("--fault", fault)]
    run("slidescout-sim", "run", "--slides", 9, "--seed", 2, "--out", tmp_path, *way, *faults)
    report = json.loads((tmp_path / "report.json").read_text())
    assert [slide["fault"] for slide in report["slides"][::2]] == list(Fault)
    assert "bad_preview" in report["slides"][4]["events"][0] and "bad_preview" not in report["verdicts"]
    ours, theirs = report["strategies"]["slidescout"], report["strategies"]["otsu"]
    assert (
        ours["tissue_in_focus"] > max(0.97, theirs["tissue_in_focus"]) and ours["scan_seconds"] < theirs["scan_seconds"]
    )


def test_it_runs_without_end_against_a_running_daemon_until_it_is_stopped(tmp_path):
    with daemon(tmp_path) as running:
        command = ["run", "--slides", "0", "--pace", "--connect", running.endpoint, "--out", tmp_path]
        process = subprocess.Popen([BIN / "slidescout-sim", *command])
        try:
            wait_for((tmp_path / "report.json").exists)
        finally:
            process.terminate()
        assert process.wait(60) == 0 and "socket image" in running.log()
