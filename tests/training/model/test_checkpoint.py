from pathlib import Path

import numpy as np
import pytest
import torch

from slidescout.detection import SHIPPED_FINDER, SHIPPED_MODEL, Network, network_input
from slidescout.errors import BadSettings
from slidescout_training.data.prepared import flattened
from slidescout_training.model import checkpoint
from slidescout_training.recipe import SHIPPED_WEIGHTS, load_recipe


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
