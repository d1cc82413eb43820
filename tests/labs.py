"""A small lab's annotated slides, and quick training runs on them."""

from functools import cache

import torch
import yaml
from typer.testing import CliRunner

from drawn import ordinary_slide, photographed
from slidescout_training.cli import app
from slidescout_training.data.annotation import layered_tiff
from slidescout_training.model import checkpoint

UM_PER_PX = 100
QUICK = {
    "um_per_px": UM_PER_PX,
    "epochs": 2,
    "steps_per_epoch": 4,
    "scenes_held": 2,
    "drawn_overlays": 2,
    "threads": 1,
    "batches": [{"size_px": [128, 128], "count": 4}],
    "compare_on": 0,
    "scan_thresholds": [],
}


@cache
def lab_slide(number, with_tissue=True):
    """Shared between tests: copy its arrays before changing them."""
    return photographed(ordinary_slide(number, with_tissue, um_per_px=UM_PER_PX))


def annotate(folder, numbers=range(5), mask=lambda slide: slide.tissue):
    """Two-layer TIFFs, named by their numbers."""
    folder.mkdir(parents=True, exist_ok=True)
    for number in numbers:
        slide = lab_slide(number)
        (folder / f"{number}.tif").write_bytes(layered_tiff(slide.image, {"mask": mask(slide)}))
    return folder


def recipe(folder, data, name="run", **settings):
    path = folder / f"{name}.yaml"
    path.write_text(yaml.safe_dump(QUICK | {"data": str(data), "out": name} | settings))
    return path


def train_command(*arguments, status=0):
    """`slidescout-train` in this process, which has already paid for importing torch."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def weights(path):
    return torch.cat([tensor.flatten() for tensor in checkpoint.load(path).net.parameters()])
