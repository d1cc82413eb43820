"""`slidescout scan` on the real Micro-Manager core: its demo stages, and cameras that show a simulated slide."""

import json
import signal
import subprocess
from itertools import count

import cv2
import numpy as np
import pytest
import tifffile

from helpers import BIN, run, wait_for
from slidescout.files import encode_png
from slidescout.imaging import distance_inside, erode
from slidescout.scanning.focus_sweep import sharpness
from slidescout_sim.scanner.rack import Rack

PATCH_PX = 50  # about 1 mm either way


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    """To keep it short, the operator has excluded all the tissue but one clean patch."""
    rig = tmp_path_factory.mktemp("rig")
    for seed in count():
        slide = Rack(seed).slide(0)
        clean = slide.truth.tissue & (slide.truth.artifacts == 0)
        _, depth_px, _, (x, y) = cv2.minMaxLoc(distance_inside(clean))
        if slide.look == "back-lit" and depth_px > PATCH_PX:
            break
    bare = erode((slide.truth.tissue_labels == 0) & (slide.truth.artifacts == 0), PATCH_PX / 2)
    mask = bare * np.uint8(128)  # grey is left to the planner, which needs a blank field
    mask[y - PATCH_PX : y + PATCH_PX, x - PATCH_PX : x + PATCH_PX] = 255
    (rig / "patch.png").write_bytes(encode_png(mask))
    run("slidescout-sim", "rig", "--seed", seed, "--out", rig)
    files = {"--config": "scanner.yaml", "--mm-config": "rig.cfg", "--corrections": "patch.png"}
    return ["scan", *(word for option, name in files.items() for word in (option, rig / name))]


def tiles_in(out):
    return sorted(out.glob("slide/*.ome.tif"))


@pytest.fixture(scope="module")
def resumed(command, tmp_path_factory):
    """The folder of a scan that was killed and run again, and the tiles that the first run left."""
    out = tmp_path_factory.mktemp("scan")
    with subprocess.Popen([BIN / "slidescout", *command, "--out", out]) as first:
        try:
            wait_for(lambda: tiles_in(out) or first.poll() is not None, seconds=300)
        finally:
            first.kill()
    assert first.returncode == -signal.SIGKILL
    earlier = {path: path.stat().st_ino for path in tiles_in(out)}
    run("slidescout", *command, "--out", out, check=False)
    return out, earlier


def test_a_killed_scan_is_finished_by_the_same_command(resumed):
    out, earlier = resumed
    result = json.loads((out / "slide/result.json").read_text())
    assert 0 < len(earlier) < len(tiles_in(out)) == result["tiles_taken"] == result["tiles_planned"]


def test_the_tiles_of_the_first_run_are_kept(resumed):
    _, earlier = resumed
    assert earlier == {path: path.stat().st_ino for path in earlier}


def test_the_tiles_show_sharp_tissue_and_the_blank_image_none(resumed):
    out, _ = resumed
    of_tiles = np.median([sharpness(tifffile.imread(path), (800, 800)) for path in tiles_in(out)])
    assert of_tiles > 100 * sharpness(cv2.imread(str(out / "slide/blank.png")), (800, 800))


def test_settings_with_no_calibration_are_refused_before_the_rig_is_loaded(tmp_path):
    (tmp_path / "scanner.yaml").write_text("scanner: {z_travel_um: [0, 100]}")
    files = ["--config", tmp_path / "scanner.yaml", "--mm-config", tmp_path / "absent.cfg", "--out", tmp_path]
    done = run("slidescout", "scan", *files, check=False)
    assert done.returncode == 2 and "needs a calibration" in done.stderr


def test_without_its_extra_the_command_says_what_to_install(command, tmp_path):
    code = "import sys; sys.modules['pymmcore_plus'] = None; from slidescout.cli import app; app()"
    done = run("python", "-c", code, *command, "--out", tmp_path, check=False)
    assert done.returncode == 2 and "[scan]" in done.stderr
