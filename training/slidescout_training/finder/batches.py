"""Batches of whole frames. A frame is never cropped to fit, since its meaning lies in its whole."""

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional
from torch.utils.data import Dataset

from slidescout.detection import to_finder_input
from slidescout.imaging import Array, Rgb, Size, rescale, scaled_size, size_of
from slidescout_sim.render.texture import chance, log_uniform
from slidescout_training.data.dataset import Sample
from slidescout_training.finder.scenes import Frame, FrameMaker
from slidescout_training.recipe import BatchShape, Recipe

_GLARE_WEIGHT = 4.0  # it is rare, and would be given up on


class FinderBatches(Dataset[tuple[Array, Array]]):
    """Batch `n` depends on the seed, the rank and `n` alone, so a run can resume."""

    def __init__(self, samples: list[Sample], recipe: Recipe, rank: int = 0) -> None:
        self._recipe = recipe
        self._rank = rank
        self._maker = FrameMaker(samples, recipe)
        self._shapes = sorted(recipe.batches, key=lambda shape: shape.size_px[0] * shape.size_px[1])
        self._held: dict[int, tuple[BatchShape, Frame]] = {}

    def __getitem__(self, step: int) -> tuple[Array, Array]:
        rng = np.random.default_rng([self._recipe.seed, self._rank, 0, step])
        oldest = int(step / self._recipe.steps_per_scene)
        numbers = range(oldest, oldest + self._recipe.scenes_held)
        self._held = {number: self._held.get(number) or self._frame(number) for number in numbers}
        held = list(self._held.values())
        odds = np.array([shape.weight / shape.count for shape, _ in held])
        shape, _ = held[rng.choice(len(held), p=odds / odds.sum())]
        frames = [frame for own_shape, frame in held if own_shape is shape]
        examples = [_varied(rng, frames[index]) for index in rng.integers(len(frames), size=shape.count)]
        images = np.stack([to_finder_input(frame.picture, shape.size_px) for frame in examples])
        encoded = np.stack([encode(frame, shape.size_px) for frame in examples])
        if chance(rng, 0.35):
            return np.ascontiguousarray(images.swapaxes(1, 2)), np.ascontiguousarray(encoded.swapaxes(2, 3))
        return images, encoded

    def _frame(self, number: int) -> tuple[BatchShape, Frame]:
        """A frame, long side across, with the smallest shape that holds it."""
        frame = self._maker.make(np.random.default_rng([self._recipe.seed, self._rank, 1, number]))
        width, height = size_of(frame.picture)
        if height > width:
            frame = frame._replace(picture=cv2.transpose(frame.picture), truth=frame.truth.swapaxes(0, 1).copy())
        for shape in self._shapes:
            room = min(np.divide(shape.size_px, size_of(frame.picture)))
            if room >= 1:
                return shape, frame
        size = scaled_size(frame.picture, room)
        return shape, frame._replace(picture=rescale(frame.picture, size), truth=rescale(frame.truth, size))


def _varied(rng: Generator, frame: Frame) -> Frame:
    rows = int(rng.choice([-1, 1]))
    columns = int(rng.choice([-1, 1]))
    picture = _recoloured(rng, np.ascontiguousarray(frame.picture[::rows, ::columns]))
    return frame._replace(picture=picture, truth=np.ascontiguousarray(frame.truth[::rows, ::columns]))


def _recoloured(rng: Generator, picture: Rgb) -> Rgb:
    if chance(rng, 0.15):
        picture = cv2.transform(picture, np.tile(rng.dirichlet((2, 2, 2)), (3, 1)))
    elif chance(rng, 0.15):
        picture = np.ascontiguousarray(picture[..., rng.permutation(3)])
    gamma = log_uniform(rng, 0.5, 1.7) if chance(rng, 0.4) else 1
    return cv2.LUT(picture, (255 * (np.arange(256) / 255) ** gamma).round().astype(np.uint8))


def encode(frame: Frame, size: Size) -> Array:
    """Planes at half the input's resolution: each output's cover, then for each whether it counts."""
    width, height = size_of(frame.picture)
    counts = np.zeros((size[1] // 2, size[0] // 2, len(frame.known)), np.uint8)
    counts[: (height + 1) // 2, : (width + 1) // 2] = frame.known
    padded = np.pad(frame.truth, ((0, size[1] - height), (0, size[0] - width), (0, 0)), "edge")
    return np.dstack([rescale(padded, size_of(counts)), counts]).transpose(2, 0, 1)


def loss(logits: Tensor, encoded: Tensor, outputs: tuple[str, ...]) -> Tensor:
    cover, counts = encoded.float().chunk(2, dim=1)
    cover = cover / 255
    is_glare = torch.tensor([name == "glare" for name in outputs], device=logits.device)[:, None, None]
    weight = counts * (1 + is_glare * cover * (_GLARE_WEIGHT - 1))
    errors = functional.binary_cross_entropy_with_logits(logits.float(), cover, weight, reduction="sum")
    return errors * len(outputs) / counts.sum()
