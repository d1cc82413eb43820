import json
import os
import subprocess

import numpy as np
import pytest
import torch

from daemons import daemon
from helpers import BIN, codes, run, wait_for
from labs import UM_PER_PX, lab_slide, recipe, train_command, weights
from picture_files import tiff_of_pages
from slidescout import Client, Config, Planner
from slidescout.errors import BadSettings
from slidescout.files import encode_png
from slidescout_training.model import checkpoint
from slidescout_training.model.networks import Architecture
from slidescout_training.recipe import SHIPPED_WEIGHTS, load_recipe

PLAIN = {"rehearsal_share": 0, "int8": False}


def test_from_layered_tiffs_to_a_plan_from_the_daemon(tmp_path, annotated, planner, slide_file):
    run("slidescout-train", "fit", recipe(tmp_path, annotated))
    assert all((tmp_path / "run" / name).stat().st_size for name in ("curves.png", "worst.jpg"))
    assert not torch.equal(weights(tmp_path / "run/last.pt"), weights(SHIPPED_WEIGHTS))
    train_command("export", tmp_path / "run", "--out", tmp_path / "float.onnx", "--no-int8")
    for model in ("run/model.onnx", "float.onnx"):
        with daemon(tmp_path, model=model) as running, Client(running.endpoint) as client:
            plan = client.plan(slide_file)
        assert plan.estimate.focus_points and plan.hashes.model != planner.detector.network.sha256


def test_previews_in_whole_slide_files_train(tmp_path):
    for number in range(2):
        slide = lab_slide(number)
        scan = (np.full((128, 128, 3), 200, np.uint8), {"description": "Aperio Image Library", "tile": (64, 64)})
        macro = (slide.image, {"description": "Aperio Image Library\nmacro", "subfiletype": 9})
        (tmp_path / f"{number}.svs").write_bytes(tiff_of_pages(scan, (scan[0][::4, ::4], {}), macro))
        (tmp_path / f"{number}.tissue.png").write_bytes(encode_png(slide.tissue_labels))
    done = train_command("fit", recipe(tmp_path, tmp_path, **PLAIN, epochs=1))
    assert "1 to train on, 1 to validate" in done.stdout


def test_the_published_network_runs_in_the_daemon_and_the_plan_says_what_it_lacks(tmp_path, annotated, slide):
    small = {
        "network": {"width": 2},
        "model": {"input_size": [128, 64]},
        "batches": [{"size_px": [128, 64], "count": 4}],
    }
    train_command("fit", recipe(tmp_path, annotated, preset="published", **small, epochs=40, patience=2))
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


def test_a_killed_run_resumes_to_the_same_weights(tmp_path, annotated):
    def epochs_saved():
        last = tmp_path / "run/last.pt"
        return len(checkpoint.load(last).extra["history"]) if last.exists() else 0

    settings = {"epochs": 4, "steps_per_epoch": 6, "int8": False}
    run("slidescout-train", "fit", recipe(tmp_path, annotated, "whole", **settings))
    process = subprocess.Popen([BIN / "slidescout-train", "fit", recipe(tmp_path, annotated, **settings)])
    try:
        wait_for(lambda: epochs_saved() > 1, seconds=300)
    finally:
        process.kill()
        process.wait()
    assert "resuming" in run("slidescout-train", "fit", tmp_path / "run.yaml").stdout
    assert torch.equal(weights(tmp_path / "run/last.pt"), weights(tmp_path / "whole/last.pt"))
    changed = train_command("fit", recipe(tmp_path, annotated, **settings, seed=4), status=2)
    assert "other settings (seed)" in changed.stderr


def test_a_run_that_is_older_than_some_keys_resumes(tmp_path, annotated):
    train_command("fit", recipe(tmp_path, annotated, **PLAIN, epochs=1))
    last = checkpoint.load(tmp_path / "run/last.pt")
    del last.extra["recipe"]["rehearsal_share"], last.extra["recipe"]["compare_on"]
    checkpoint.save(tmp_path / "run/last.pt", last)
    assert "resuming after epoch 1" in train_command("fit", recipe(tmp_path, annotated, **PLAIN)).stdout


def test_two_ranks_train_one_model(tmp_path, annotated):
    launch = ["--nproc-per-node", 2, "--rdzv-backend", "c10d", "--rdzv-endpoint", "127.0.0.1:0"]
    launch += ["--local-addr", "127.0.0.1", "-m", "slidescout_training"]
    on_loopback = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    done = run("torchrun", *launch, "fit", recipe(tmp_path, annotated, int8=False), env=on_loopback)
    assert done.stdout.count("written to") == 1
    train_command("fit", recipe(tmp_path, annotated, "alone", int8=False))
    assert not torch.equal(weights(tmp_path / "run/last.pt"), weights(tmp_path / "alone/last.pt")), "rank 1 took part"


def test_a_slide_finder_is_trained_and_runs_in_the_planner(tmp_path, annotated, planner):
    settings = {"preset": "finder", "start_from": None, "epochs": 1, "batches": [{"size_px": [320, 128], "count": 2}]}
    train_command("fit", recipe(tmp_path, annotated, **settings))
    own = Planner(Config(finder_model=tmp_path / "run/model.onnx"))
    image = lab_slide(0).image
    assert own.plan(image, UM_PER_PX).hashes.settings != planner.plan(image, UM_PER_PX).hashes.settings
    with pytest.raises(BadSettings, match="name it as finder_model"):
        Planner(Config(model=tmp_path / "run/model.onnx"))
