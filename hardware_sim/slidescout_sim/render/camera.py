"""What a preview camera and its lamp do to the picture."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.random import Generator

from slidescout.files import encode_jpeg
from slidescout.imaging import Array, rescale, scaled_size, size_of
from slidescout_sim.render.texture import blur, chance, log_uniform, noise


@dataclass(frozen=True)
class CameraModel:
    """One camera with its lighting. The defaults are a good back-lit colour camera."""

    exposure: float = 0.94
    tint: tuple[float, float, float] = (1, 1, 1)
    vignette: float = 0.0
    """The share of the light that is lost in the corners."""
    band: float = 0.0
    """The share that is lost in a band of shadow."""
    glare: float = 0.0
    shadow_um: float = 0.0
    """Lit from the front, everything casts a shadow this far away on the backing."""
    gamma: float = 1.0
    grey: bool = False
    um_per_px: float = 0.0
    """The sensor's own scale, where that is coarser than the picture's."""
    blur_um: float = 12.0
    sharpen: float = 0.0
    noise: float = 1.0
    """In grey levels."""
    jpeg_quality: int = 0

    @classmethod
    def random(cls, rng: Generator) -> Self:
        def sometimes(probability: float, low: float, high: float, otherwise: float = 0.0) -> float:
            return log_uniform(rng, low, high) if chance(rng, probability) else otherwise

        tint = rng.uniform(0.85, 1, 3) if chance(rng, 0.3) else rng.uniform(0.98, 1, 3)
        if chance(rng, 0.12):  # old mounting medium yellows
            tint = 1 - rng.uniform(0.05, 0.35) * np.array([0, 0.25, 1])
        return cls(
            exposure=sometimes(0.25, 0.4, 1.08, rng.uniform(0.85, 1)),
            tint=(tint[0], tint[1], tint[2]),
            vignette=sometimes(0.55, 0.04, 0.55),
            band=sometimes(0.25, 0.05, 0.55),
            glare=sometimes(0.15, 0.03, 0.3),
            shadow_um=sometimes(0.12, 80, 500),
            gamma=sometimes(0.5, 0.65, 1.9, 1) * sometimes(0.1, 1.3, 2, 1),
            grey=chance(rng, 0.28),
            um_per_px=sometimes(0.4, 52, 130),
            blur_um=log_uniform(rng, 8, 55),
            sharpen=sometimes(0.2, 0.3, 1.2),
            noise=log_uniform(rng, 0.3, 4.5),
            jpeg_quality=int(sometimes(0.5, 45, 96)),
        )


def _lighting(rng: Generator, look: CameraModel) -> tuple[Array, Array]:
    """The lamp's gain and its glare, on a coarse grid over the frame."""
    y, x = np.mgrid[-1:1:48j, -1:1:96j].astype(np.float32)
    off_centre = ((x - rng.normal(0, 0.3)) ** 2 + rng.uniform(0.2, 1) * (y - rng.normal(0, 0.3)) ** 2) / 2
    gain = 1 - look.vignette * (off_centre.clip(0, 1.3) + 0.08 * noise(rng, x.shape, 25))
    across = y if chance(rng, 0.6) else x
    band = np.exp(-(((across - rng.uniform(-1, 1)) / log_uniform(rng, 0.08, 0.6)) ** 2))
    gain *= 1 - look.band * band * (1 + 0.2 * noise(rng, x.shape, 40)).clip(0, 1.4)
    spot = ((x - rng.uniform(-1, 1)) / rng.uniform(0.05, 0.4)) ** 2 + (
        (y - rng.uniform(-1, 1)) / rng.uniform(0.2, 1)
    ) ** 2
    colour = look.exposure * np.array(look.tint) * (1 + look.vignette * 0.04 * noise(rng, (*x.shape, 3), 40))
    return (gain[..., None] * colour).astype(np.float32), (255 * look.glare * np.exp(-spot)).astype(np.uint8)


def photograph(rng: Generator, light: Array, um_per_px: float, look: CameraModel) -> Array:
    size, coarser = size_of(light), max(1.0, look.um_per_px / um_per_px)
    picture = rescale(light, scaled_size(light, 1 / coarser))
    frame, px = size_of(picture), um_per_px * coarser
    if look.shadow_um:
        shift = np.column_stack([np.eye(2), rng.normal(0, look.shadow_um / px, 2)])
        shadow = cv2.warpAffine(picture, shift, frame, borderMode=cv2.BORDER_REPLICATE)
        shadow = cv2.blur(shadow, (1 + int(look.shadow_um / px),) * 2)
        picture = cv2.multiply(picture, cv2.convertScaleAbs(shadow, alpha=0.2, beta=204), scale=1 / 255)
    picture = blur(picture, look.blur_um / px)
    picture = cv2.LUT(picture, (255 * (np.arange(256) / 255) ** look.gamma).round().astype(np.uint8))
    gain, glare = _lighting(rng, look)
    if look.grey:
        weights = rng.dirichlet((3, 6, 1.5)).astype(np.float32)
        picture, gain = cv2.transform(picture, weights[None]), gain @ weights
    exposed = cv2.multiply(picture, cv2.resize(gain, frame), dtype=cv2.CV_32F)
    exposed += _sensor_noise(rng, exposed.shape, look.noise)
    picture = cv2.convertScaleAbs(cv2.max(exposed, 0.0) if look.grey else np.maximum(exposed, 0, out=exposed))
    if look.grey:
        picture = cv2.merge([picture] * 3)
    if look.glare:
        picture = cv2.add(picture, cv2.merge([cv2.resize(glare, frame)] * 3))
    if look.sharpen:
        picture = cv2.addWeighted(picture, 1 + look.sharpen, blur(picture, 1.2), -look.sharpen, 0)
    if look.jpeg_quality:
        decoded = cv2.imdecode(np.frombuffer(encode_jpeg(picture, look.jpeg_quality), np.uint8), cv2.IMREAD_COLOR_RGB)
        assert decoded is not None
        picture = decoded
    return rescale(picture, size)


def _sensor_noise(rng: Generator, shape: tuple[int, ...], levels: float) -> Array:
    """Noise at two scales, and in rows. One tile is repeated, which is far quicker and looks the same."""
    tile = (197, 211, *shape[2:])
    grain = noise(rng, tile, log_uniform(rng, 1, 2)) + rng.uniform(0, 0.4) * noise(rng, tile, log_uniform(rng, 2, 10))
    if len(shape) == 3:
        colourful = rng.uniform(0.2, 1)
        grain = colourful * grain + (1 - colourful) * grain[..., :1]
    grain += rng.uniform(0, 0.3) * rng.standard_normal((197, *[1] * (len(shape) - 1)), np.float32)
    tiled = cv2.copyMakeBorder(grain * levels, 0, max(0, shape[0] - 197), 0, max(0, shape[1] - 211), cv2.BORDER_WRAP)
    return tiled[: shape[0], : shape[1]]
