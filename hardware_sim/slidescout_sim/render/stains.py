"""Stain as optical density, and how it varies between labs."""

import cv2
import numpy as np
from numpy.random import Generator

from slidescout.imaging import Array
from slidescout_sim.render.texture import chance, log_uniform

HAEMATOXYLIN = np.array([0.72, 0.86, 0.38], np.float32)
EOSIN = np.array([0.1, 0.78, 0.33], np.float32)
DAB = np.array([0.45, 0.7, 0.95], np.float32)

_FAINTEST_DENSITY = 0.04  # fading stops here: tissue that no one could see would teach the net to guess


def density_of(rgb: Array, glass: Array) -> Array:
    table = -np.log(np.maximum(np.arange(256), 4)[:, None] / glass)
    return cv2.LUT(rgb, table.astype(np.float32)[None])


def light_of(density: Array, glass: float = 255) -> Array:
    return cv2.convertScaleAbs(cv2.exp(-density), alpha=glass)


def restain(rng: Generator, typical_density: float) -> Array:
    """A 3 x 3 matrix on density: stronger or faded, greyer or more vivid, and now and then another dye."""
    gain = log_uniform(rng, 0.2, 2.6) if chance(rng, 0.45) else rng.uniform(0.75, 1.3)
    gain = max(gain, min(1.0, _FAINTEST_DENSITY / max(typical_density, 1e-3)))
    hue = rng.uniform(-np.pi, np.pi) if chance(rng, 0.15) else rng.normal(0, 0.22)
    turn = cv2.Rodrigues(np.full(3, hue / np.sqrt(3)))[0]
    grey = np.full((3, 3), 1 / 3)
    vividness = rng.uniform(0.3, 0.8) if chance(rng, 0.2) else rng.uniform(0.8, 1.3)
    return np.asarray(gain * (grey + vividness * (turn - grey)), np.float32)
