"""Bring 16-bit samples down to 8 bits. Neither a file nor an array says how many of the 16 the camera filled."""

import cv2
import numpy as np

from slidescout.errors import BadImage
from slidescout.imaging.types import Array

FULL_DEPTH = 16
_USUAL_DEPTHS = (8, 10, 12, 14, FULL_DEPTH)
_BRIGHT_PERCENTILE = 99  # so that hot pixels and glints decide nothing
_SAMPLING_STEP_PX = 7

_BLOCK_PX = 8  # averages the noise down, and is still smaller than a fragment of tissue
_FAINTEST_EDGE = 0.04  # of the bright level; a sensor's fixed pattern stays below it
_PLAIN_EDGE = 0.25  # of the bright level; no noise reaches it
_EDGE_OVER_NOISE = 4  # in a frame of pure noise, the strongest edge is under three times the median one


def to_8_bits(samples: Array, bits: int | None) -> Array:
    """Scale rows of columns of channels, of which `bits` low bits are used. Without `bits`, the depth is guessed."""
    if samples.itemsize == 1:
        return samples
    samples = np.ascontiguousarray(samples, np.uint16)
    if bits is None:
        return _scaled_by_guess(samples)
    brightest = int(samples.max())
    if brightest >= 2**bits:
        raise BadImage(f"a sample of {brightest} does not fit in {bits} bits: check camera.bits, or raw.bits")
    return scale_to_8_bits(samples, bits)


def bright_level(samples: Array) -> float:
    """The value of the brightest part of a picture that is more than a few pixels."""
    return float(np.percentile(samples[::_SAMPLING_STEP_PX, ::_SAMPLING_STEP_PX], _BRIGHT_PERCENTILE))


def guess_depth(samples: Array) -> int:
    """The fewest usual bits that hold the bright pixels."""
    bright = bright_level(samples)
    return next(depth for depth in _USUAL_DEPTHS if bright < 2**depth)


def _scaled_by_guess(samples: Array) -> Array:
    """A sensor's black level, with the lamp off, looks just like bare glass at a lesser depth.

    Only something in the picture shows that there was light. A frame with nothing in it is therefore read as
    black, and its plan asks for another preview where it would otherwise say that the slide is empty.
    """
    bits = guess_depth(samples)
    if bits < FULL_DEPTH and _is_featureless(samples):
        return np.zeros(samples.shape, np.uint8)
    return scale_to_8_bits(samples, bits)


def _is_featureless(samples: Array) -> bool:
    """Whether no edge stands out of the noise. Smooth shading is no feature: stray light makes it too."""
    green = cv2.extractChannel(samples, samples.shape[2] // 2)  # or grey; stains absorb green most
    without_dead_pixels = cv2.medianBlur(green, 3)
    blocks = cv2.resize(without_dead_pixels, None, fx=1 / _BLOCK_PX, fy=1 / _BLOCK_PX, interpolation=cv2.INTER_AREA)
    edges = cv2.morphologyEx(blocks, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    bright = bright_level(green)
    above_noise = _EDGE_OVER_NOISE * np.median(edges)
    least_feature = np.clip(above_noise, _FAINTEST_EDGE * bright, _PLAIN_EDGE * bright)
    return bool(edges.max() <= least_feature)


def scale_to_8_bits(samples: Array, bits: int) -> Array:
    """What is too bright for `bits` becomes white."""
    return cv2.convertScaleAbs(samples, alpha=255 / (2**bits - 1)).reshape(samples.shape)
