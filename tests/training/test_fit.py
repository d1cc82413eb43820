import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml

from daemons import daemon
from helpers import BIN, codes, run, wait_for
from slidescout import Client, Config, Planner
from slidescout.detection import SHIPPED_FINDER, network_input
from slidescout.detection.loading import SHIPPED_MODEL
from slidescout.detection.network import Network
from slidescout.errors import BadSettings
from slidescout_sim.scanner.rack import Rack
from slidescout_training.data.annotation import layered_tiff
from slidescout_training.data.prepared import flattened
from slidescout_training.model import checkpoint
from slidescout_training.model.networks import Architecture
from slidescout_training.recipe import SHIPPED_WEIGHTS, load_recipe

QUICK = {
    "um_per_px": 100,
    "epochs": 2,
    "steps_per_epoch": 4,
    "scenes_held": 4,
    "drawn_overlays": 2,
    "threads": 1,
    "batches": [{"size_px": [128, 128], "count": 4}],
}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("annotated")
    slides = (slide.truth.at_scale(100) for slide in map(Rack(11).slide, range(30)) if slide.specimen == "section")
    for number, slide in zip(range(6), slides, strict=False):
        (folder / f"{number}.tif").write_bytes(
            layered_tiff(slide.image, {"mask": slide.tissue, "pen": slide.artifacts == 1})
        )
    return folder


def recipe(folder, data, name="run", **settings):
    (folder / f"{name}.yaml").write_text(yaml.safe_dump(QUICK | {"data": str(data), "out": name} | settings))
    return folder / f"{name}.yaml"


def weights(path):
    return torch.cat([tensor.flatten() for tensor in checkpoint.load(path).net.parameters()])


def test_from_layered_tiffs_to_a_plan_from_the_daemon(tmp_path, data, planner, slide_file):
    run("slidescout-train", "fit", recipe(tmp_path, data))
    assert all((tmp_path / "run" / name).stat().st_size for name in ("curves.png", "worst.jpg"))
    assert not torch.equal(weights(tmp_path / "run/last.pt"), weights(SHIPPED_WEIGHTS))
    run("slidescout-train", "export", tmp_path / "run", "--out", tmp_path / "float.onnx", "--no-int8")
    for model in ("run/model.onnx", "float.onnx"):
        with daemon(tmp_path, model=model) as running, Client(running.endpoint) as client:
            plan = client.plan(slide_file)
        assert plan.estimate.focus_points and plan.hashes.model != planner.detector.network.sha256

    table = run("slidescout-train", "evaluate", tmp_path / "run", "--json", tmp_path / "scores.json").stdout
    scores = json.loads((tmp_path / "scores.json").read_text())["all"]
    assert len(scores) == 2 and scores["shipped"]["f1"]["mean"] > 0.7 and "±" in table


def test_the_published_network_runs_in_the_daemon_and_the_plan_says_what_it_lacks(tmp_path, data, slide):
    small = {
        "network": {"width": 2},
        "model": {"input_size": [128, 64]},
        "batches": [{"size_px": [128, 64], "count": 4}],
    }
    run("slidescout-train", "fit", recipe(tmp_path, data, preset="published", **small, epochs=40, patience=2))
    history = json.loads((tmp_path / "run/history.json").read_text())
    assert len(history) == max(history, key=lambda row: row["iou"])["epoch"] + 2, "it stops early"
    with daemon(tmp_path, model="run/model.onnx") as running, Client(running.endpoint) as client:
        for image in (slide.truth.image, np.rot90(slide.truth.image)):
            plan, _ = client.plan_with(image, ["mask", "overlay"])
            assert plan.artifacts is None and "artifacts_not_checked" in codes(plan)


def test_the_published_preset_is_as_published():
    preset = load_recipe(None, {"preset": "published", "data": "d", "out": "o"})
    assert (preset.model.input_size, preset.batches[0].count, preset.validation_share) == ((1024, 512), 16, 0.2)
    assert round(sum(p.numel() for p in Architecture(kind="published", width=16).build(1).parameters()) / 1e6) == 31


def test_a_killed_run_resumes_to_the_same_weights(tmp_path, data):
    settings = {"epochs": 6, "steps_per_epoch": 8, "int8": False}
    run("slidescout-train", "fit", recipe(tmp_path, data, "whole", **settings))
    process = subprocess.Popen([BIN / "slidescout-train", "fit", recipe(tmp_path, data, **settings)])
    try:
        wait_for(
            lambda: (
                (tmp_path / "run/last.pt").exists()
                and len(checkpoint.load(tmp_path / "run/last.pt").extra["history"]) > 1
            )
        )
    finally:
        process.kill()
        process.wait()
    assert "resuming" in run("slidescout-train", "fit", tmp_path / "run.yaml").stdout
    assert torch.equal(weights(tmp_path / "run/last.pt"), weights(tmp_path / "whole/last.pt"))
    changed = run("slidescout-train", "fit", recipe(tmp_path, data, **settings, seed=4), check=False)
    assert "other settings (seed)" in changed.stderr


def test_two_ranks_train_one_model(tmp_path, data):
    launch = [
        "--nproc-per-node",
        2,
        "--rdzv-backend",
        "c10d",
        "--rdzv-endpoint",
        "127.0.0.1:0",
        "--local-addr",
        "127.0.0.1",
    ]
    done = run(
        "torchrun",
        *launch,
        "-m",
        "slidescout_training",
        "fit",
        recipe(tmp_path, data),
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
    )
    assert done.stdout.count("written to") == 1
    run("slidescout-train", "fit", recipe(tmp_path, data, "alone", int8=False))
    assert not torch.equal(weights(tmp_path / "run/last.pt"), weights(tmp_path / "alone/last.pt")), "rank 1 took part"


def test_a_checkpoint_cannot_run_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    torch.save({"format": 1, "weights": Trap()}, tmp_path / "trap.pt")
    with pytest.raises(BadSettings, match="plain data"):
        checkpoint.load(tmp_path / "trap.pt")
    assert not (tmp_path / "ran").exists()


def test_the_shipped_weights_are_the_shipped_models(slide):
    shipped, network = checkpoint.load(SHIPPED_WEIGHTS), Network(SHIPPED_MODEL)
    image = network_input(flattened(slide.truth.at_scale(50)).image, shipped.info)[None]
    expected = shipped.net(torch.from_numpy(image))[0].sigmoid().detach().numpy()
    assert np.abs(network(image[0]) / 255 - expected).mean() < 0.003
    assert network.info == shipped.info == load_recipe(None, {"preset": "shipped", "data": "d", "out": "o"}).model


def test_the_shipped_models_are_small():
    assert SHIPPED_MODEL.stat().st_size + SHIPPED_FINDER.stat().st_size < 15e6


def test_export_keeps_the_scan_threshold_whose_plans_cost_least(tmp_path, data):
    done = run("slidescout-train", "fit", recipe(tmp_path, data, epochs=1, int8=False, scan_thresholds=[0.001, 0.2]))
    trials = [
        (float(cost), float(scan)) for scan, cost in re.findall(r"threshold ([\d.]+).*?: cost ([^,]+)", done.stdout)
    ]
    chosen = Network(tmp_path / "run/model.onnx").info.thresholds.scan
    assert len(trials) == 4 and len({cost for cost, _ in trials}) > 1 and chosen == min(trials)[1]
    assert checkpoint.load(tmp_path / "run/model.onnx.pt").info.thresholds.scan == chosen


def test_a_slide_finder_is_trained_and_runs_in_the_planner(tmp_path, data, planner, slide):
    settings = {"preset": "finder", "start_from": None, "epochs": 1, "batches": [{"size_px": [320, 128], "count": 2}]}
    run("slidescout-train", "fit", recipe(tmp_path, data, **settings))
    own = Planner(Config(finder_model=tmp_path / "run/model.onnx"))
    assert own.plan(slide.truth.image, 21.65).hashes.settings != planner.plan(slide.truth.image, 21.65).hashes.settings
    with pytest.raises(BadSettings, match="name it as finder_model"):
        Planner(Config(model=tmp_path / "run/model.onnx"))


def test_the_contact_sheet_is_drawn(tmp_path, data):
    done = run("slidescout-train", "overlays", data, "--out", tmp_path / "sheet.jpg", "--count", 4, "--drawn", 2)
    assert "2 bubble" in done.stdout and (tmp_path / "sheet.jpg").read_bytes().startswith(b"\xff\xd8")
