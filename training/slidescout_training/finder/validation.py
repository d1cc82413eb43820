"""The fixed frames that the slide finder is judged on after each epoch."""

import numpy as np
from torch import nn

from slidescout.detection import ModelInfo, padded_size, to_finder_input
from slidescout.imaging import Array
from slidescout_training.data.dataset import Sample
from slidescout_training.finder.batches import encode
from slidescout_training.finder.scenes import FrameMaker
from slidescout_training.fitting.judgement import Judgement, TorchNetwork
from slidescout_training.recipe import Recipe

_FRAMES_FOR_EACH_IMAGE = 8
_MOST_FRAMES = 300


class FinderValidation:
    def __init__(self, samples: list[Sample], recipe: Recipe) -> None:
        rng = np.random.default_rng(0)
        maker = FrameMaker(samples, recipe)
        self._images: list[Array] = []
        self._encoded: list[Array] = []
        for _ in range(min(_MOST_FRAMES, _FRAMES_FOR_EACH_IMAGE * len(samples))):
            frame = maker.make(rng)
            size = padded_size(frame.picture, recipe.model.multiple)
            self._images.append(to_finder_input(frame.picture, size))
            self._encoded.append(encode(frame, size))

    def network_inputs(self) -> list[Array]:
        return self._images

    def judge(self, net: nn.Module, info: ModelInfo) -> Judgement:
        """The cost is what the outputs' IoUs lack, on average."""
        network = TorchNetwork(net, info)
        both = np.zeros(len(info.outputs))
        either = np.zeros(len(info.outputs))
        for image, encoded in zip(self._images, self._encoded, strict=True):
            cover, counts = np.split(encoded, 2)
            found = (network(image) > 127) & (counts > 0)
            truth = (cover > 127) & (counts > 0)
            both += (found & truth).sum(axis=(1, 2))
            either += (found | truth).sum(axis=(1, 2))
        ious = (both + 1) / (either + 1)
        figures = {f"iou {name}": float(iou) for name, iou in zip(info.outputs, ious, strict=True)}
        return Judgement({"cost": float(1 - ious.mean()), **figures}, worst=[])
