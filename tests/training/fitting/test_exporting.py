import re
import shutil

import pytest

from labs import recipe, train_command
from slidescout.detection import Network
from slidescout_training.model import checkpoint


@pytest.fixture(scope="module")
def trained(tmp_path_factory, annotated):
    """Its last epoch is not its best."""
    folder = tmp_path_factory.mktemp("exporting")
    settings = {"rehearsal_share": 0, "int8": False, "epochs": 1, "learning_rate": 0.1, "scan_thresholds": [0.001, 0.2]}
    return folder / "run", train_command("fit", recipe(folder, annotated, **settings)).stdout


def trials_in(output):
    return [(float(cost), float(scan)) for scan, cost in re.findall(r"threshold ([\d.]+).*?: cost ([^,]+)", output)]


def test_export_keeps_the_scan_threshold_whose_plans_cost_least(trained):
    run, output = trained
    trials = trials_in(output)
    chosen = Network(run / "model.onnx").info.thresholds.scan
    assert len(trials) == 4 and (min(trials)[0], chosen) in trials and max(trials)[0] > min(trials)[0]
    assert checkpoint.load(run / "model.onnx.pt").info.thresholds.scan == chosen


def test_an_epoch_that_is_both_best_and_last_is_tried_once(trained, tmp_path):
    run = shutil.copytree(trained[0], tmp_path / "run")
    shutil.copy(run / "best.pt", run / "last.pt")
    assert len(trials_in(train_command("export", run).stdout)) == 2
