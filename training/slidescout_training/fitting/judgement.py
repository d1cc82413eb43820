"""What every kind of validation gives after an epoch, and how it runs the network in training."""

from typing import NamedTuple, Protocol

import torch
from torch import nn

from slidescout.detection import ModelInfo
from slidescout.imaging import Array, Mask
from slidescout_training.data.dataset import Sample
from slidescout_training.model.networks import to_scores

Figures = dict[str, float]


class Judged(NamedTuple):
    sample: Sample
    found: Mask
    iou: float


class Judgement(NamedTuple):
    figures: Figures
    """The epoch with the lowest `cost` is kept."""
    worst: list[Judged]


class Validation(Protocol):
    def judge(self, net: nn.Module, info: ModelInfo) -> Judgement: ...

    def network_inputs(self) -> list[Array]:
        """The validation pictures as the network gets them, to calibrate and check its export on."""


class TorchNetwork:
    """Stands in for the daemon's ONNX network."""

    sha256 = ""

    def __init__(self, net: nn.Module, info: ModelInfo) -> None:
        self.info = info
        self._net = net.eval()

    @torch.no_grad()
    def __call__(self, image: Array) -> Array:
        device = next(self._net.parameters()).device
        return to_scores(self._net(torch.from_numpy(image[None]).to(device)))[0].cpu().numpy()
