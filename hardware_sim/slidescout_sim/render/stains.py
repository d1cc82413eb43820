"""Stain as optical density, and how it varies between labs."""

import cv2
import numpy as np
from numpy.random import Generator

from slidescout.imaging import Array
from slidescout_sim.render.texture import chance, log_uniform

HAEMATOXYLIN = np.array([0.72, 0.86, 0.38], np.float32)
EOSIN = np.array([0.1, 0.78, 0.33], np.float32)
DAB = np.array([0.45, 0.7, 0.95], np.float32)

SPECIAL_DYES = {
    "alcian blue": (1.0, 0.5, 0.2),
    "toluidine blue": (1.0, 0.8, 0.3),
    "light green": (1.0, 0.35, 0.6),
    "brown": (0.55, 0.8, 1.0),
    "silver": (0.9, 0.95, 1.0),
    "picric yellow": (0.15, 0.35, 1.0),
    "blood": (0.35, 1.0, 0.9),
    "none": (1.0, 1.0, 1.0),
}
"""The density of each in red, green and blue."""

_FAINTEST_DENSITY = 0.04  # fading stops here: tissue that no one could see would teach the net to guess
_STRONGEST_GAIN = 6.0  # more would turn the glass within a pale section into stain


def density_of(rgb: Array, glass: Array) -> Array:
    table = -np.log(np.maximum(np.arange(256), 4)[:, None] / glass)
    return cv2.LUT(rgb, table.astype(np.float32)[None])


def light_of(density: Array, glass: float = 255) -> Array:
    return cv2.convertScaleAbs(cv2.exp(-density), alpha=glass)


def restain(rng: Generator, typical_density: float) -> Array:
    """A 3 x 3 matrix on density: stronger or faded, greyer or more vivid, and now and then another dye."""
    gain = log_uniform(rng, 0.2, 2.6) if chance(rng, 0.45) else rng.uniform(0.75, 1.3)
    gain = max(gain, min(1.0, _FAINTEST_DENSITY / max(typical_density, 1e-3)))
    if chance(rng, 0.16):
        return _one_dye(rng, typical_density)
    hue = rng.uniform(-np.pi, np.pi) if chance(rng, 0.1) else rng.normal(0, 0.22)
    turn = cv2.Rodrigues(np.full(3, hue / np.sqrt(3)))[0]
    grey = np.full((3, 3), 1 / 3)
    vividness = rng.uniform(0.3, 0.8) if chance(rng, 0.2) else rng.uniform(0.8, 1.3)
    return np.asarray(gain * (grey + vividness * (turn - grey)), np.float32)


def _one_dye(rng: Generator, typical_density: float) -> Array:
    """A matrix that turns any stain into a special one, or leaves the section unstained."""
    name = str(rng.choice(list(SPECIAL_DYES)))
    dye = np.array(SPECIAL_DYES[name]) * rng.uniform(0.88, 1.12, 3)
    density = log_uniform(rng, 0.05, 0.2) if name == "none" else log_uniform(rng, 0.12, 1.6)
    gain = min(density / max(typical_density, 1e-3), _STRONGEST_GAIN)
    return np.asarray(gain * np.outer(dye / dye.mean(), np.full(3, 1 / 3)), np.float32)
