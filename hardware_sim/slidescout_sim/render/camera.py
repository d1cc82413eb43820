"""What a preview camera and its lamp do to the picture."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.random import Generator

from slidescout.files import encode_jpeg
from slidescout.imaging import Array, Rgb, rescale, scaled_size, size_of
from slidescout_sim.render import lighting
from slidescout_sim.render.texture import blur, chance, log_uniform, noise

_NOISE_TILE = (197, 211)


@dataclass(frozen=True)
class CameraModel:
    """One camera with its lighting. The defaults are a good back-lit colour camera."""

    exposure: float = 0.94
    tint: tuple[float, float, float] = (1, 1, 1)
    vignette: float = 0.0
    """The share of the light that is lost in the corners."""
    band: float = 0.0
    """The share that is lost in a band of shadow."""
    cast_shadow: float = 0.0
    """The share that is lost behind a straight edge."""
    mottle: float = 0.0
    """The share by which a cloudy diffuser varies."""
    banding: float = 0.0
    """The share by which stripes vary."""
    glare: float = 0.0
    shadow_um: float = 0.0
    """Lit from the front, everything casts a shadow this far away on the backing."""
    gamma: float = 1.0
    saturation: float = 1.0
    grey: bool = False
    um_per_px: float = 0.0
    """The sensor's own scale, where that is coarser than the picture's."""
    blur_um: float = 12.0
    sharpen: float = 0.0
    noise: float = 1.0
    """In grey levels."""
    level_step: int = 1
    """Above 1, the picture has been reduced to fewer colours."""
    jpeg_quality: int = 0

    @classmethod
    def random(cls, rng: Generator) -> Self:
        def sometimes(probability: float, low: float, high: float, otherwise: float = 0.0) -> float:
            return log_uniform(rng, low, high) if chance(rng, probability) else otherwise

        tint = rng.uniform(0.82, 1, 3) if chance(rng, 0.3) else rng.uniform(0.98, 1, 3)
        if chance(rng, 0.12):  # old mounting medium yellows
            tint = 1 - rng.uniform(0.05, 0.35) * np.array([0, 0.25, 1])
        return cls(
            exposure=sometimes(0.25, 0.35, 1.08, rng.uniform(0.85, 1)),
            tint=(tint[0], tint[1], tint[2]),
            vignette=sometimes(0.55, 0.04, 0.6),
            band=sometimes(0.28, 0.08, 0.65),
            cast_shadow=sometimes(0.12, 0.04, 0.4),
            mottle=sometimes(0.3, 0.005, 0.04),
            banding=sometimes(0.16, 0.008, 0.08),
            glare=sometimes(0.12, 0.03, 0.2),
            shadow_um=sometimes(0.12, 80, 600),
            gamma=sometimes(0.5, 0.42, 2, 1) * sometimes(0.08, 1.3, 2, 1),
            saturation=sometimes(0.3, 0.45, 1.7, 1),
            grey=chance(rng, 0.26),
            um_per_px=sometimes(0.4, 52, 110) * sometimes(0.25, 1.2, 1.9, 1),
            blur_um=log_uniform(rng, 8, 60),
            sharpen=sometimes(0.2, 0.3, 1.2),
            noise=log_uniform(rng, 0.25, 4),
            level_step=round(sometimes(0.06, 2, 7, 1)),
            jpeg_quality=int(sometimes(0.5, 45, 96)),
        )

    @classmethod
    def scanning_optics(cls, rng: Generator) -> Self:
        """As clean as the overview of a finished scan."""
        tint = rng.uniform(0.96, 1, 3)
        return cls(
            exposure=rng.uniform(0.92, 1),
            tint=(tint[0], tint[1], tint[2]),
            banding=log_uniform(rng, 0.003, 0.02) * chance(rng, 0.3),
            noise=log_uniform(rng, 0.05, 0.6),
            jpeg_quality=90 * chance(rng, 0.5),
        )


def photograph(rng: Generator, light: Rgb, um_per_px: float, camera: CameraModel) -> Rgb:
    coarser = max(1.0, camera.um_per_px / um_per_px)
    picture = rescale(light, scaled_size(light, 1 / coarser))
    px_per_mm = 1000 / (um_per_px * coarser)
    picture = _through_the_lens(rng, picture, px_per_mm, camera)
    picture = _exposed(rng, picture, px_per_mm, camera)
    return rescale(_processed(picture, camera), size_of(light))


def _through_the_lens(rng: Generator, picture: Rgb, px_per_mm: float, camera: CameraModel) -> Rgb:
    if camera.shadow_um:
        distance_px = camera.shadow_um * px_per_mm / 1000
        shift = np.column_stack([np.eye(2), rng.normal(0, distance_px, 2)])
        shadow = cv2.warpAffine(picture, shift, size_of(picture), borderMode=cv2.BORDER_REPLICATE)
        shadow = cv2.blur(shadow, (1 + int(distance_px),) * 2)
        picture = cv2.multiply(picture, cv2.convertScaleAbs(shadow, alpha=0.2, beta=204), scale=1 / 255)
    picture = blur(picture, camera.blur_um * px_per_mm / 1000)
    response = 255 * (np.arange(256) / 255) ** camera.gamma
    return cv2.LUT(picture, response.round().astype(np.uint8))


def _exposed(rng: Generator, picture: Rgb, px_per_mm: float, camera: CameraModel) -> Rgb:
    size = size_of(picture)
    shading = lighting.vignette(rng, camera.vignette)
    shading = shading * lighting.shadow_band(rng, camera.band) * lighting.cast_shadow(rng, camera.cast_shadow)
    colour_shading = 1 + camera.vignette * 0.06 * noise(rng, (*lighting.SHADING_SHAPE, 3), 40)
    gain = (shading[..., None] * camera.exposure * np.array(camera.tint) * colour_shading).astype(np.float32)
    if camera.grey:
        weights = rng.dirichlet((3, 6, 1.5)).astype(np.float32)
        picture = cv2.transform(picture, weights[None])
        gain = gain @ weights
    exposed: Array = cv2.multiply(picture, cv2.resize(gain, size), dtype=cv2.CV_32F)
    for pattern, depth in ((lighting.mottle, camera.mottle), (lighting.banding, camera.banding)):
        if depth:
            exposed *= cv2.merge([pattern(rng, size, px_per_mm, depth)] * (1 if camera.grey else 3))
    exposed += _sensor_noise(rng, exposed.shape, camera.noise)
    picture = cv2.convertScaleAbs(np.maximum(exposed, 0, out=exposed))
    if camera.grey:
        picture = cv2.merge([picture] * 3)
    if camera.glare:
        stray_light = (255 * camera.glare * lighting.reflection(rng)).astype(np.uint8)
        picture = cv2.add(picture, cv2.merge([cv2.resize(stray_light, size)] * 3))
    return picture


def _processed(picture: Rgb, camera: CameraModel) -> Rgb:
    if camera.saturation != 1:
        grey = np.full((3, 3), 1 / 3)
        picture = cv2.transform(picture, grey + camera.saturation * (np.eye(3) - grey))
    if camera.sharpen:
        picture = cv2.addWeighted(picture, 1 + camera.sharpen, blur(picture, 1.2), -camera.sharpen, 0)
    if camera.level_step > 1:
        levels = (np.arange(256) / camera.level_step).round() * camera.level_step
        picture = cv2.LUT(picture, levels.clip(0, 255).astype(np.uint8))
    if camera.jpeg_quality:
        picture = through_jpeg(picture, camera.jpeg_quality)
    return picture


def through_jpeg(picture: Rgb, quality: int) -> Rgb:
    encoded = np.frombuffer(encode_jpeg(picture, quality), np.uint8)
    decoded = cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB)
    assert decoded is not None
    return decoded


def _sensor_noise(rng: Generator, shape: tuple[int, ...], levels: float) -> Array:
    """Noise at two scales, and in rows. One tile is repeated, which is far quicker and looks the same."""
    rows, columns = _NOISE_TILE
    tile = (rows, columns, *shape[2:])
    grain = noise(rng, tile, log_uniform(rng, 1, 2)) + rng.uniform(0, 0.4) * noise(rng, tile, log_uniform(rng, 2, 10))
    if len(shape) == 3:
        colourful = rng.uniform(0.2, 1)
        grain = colourful * grain + (1 - colourful) * grain[..., :1]
    grain += rng.uniform(0, 0.3) * rng.standard_normal((rows, *[1] * (len(shape) - 1)), np.float32)
    bottom = max(0, shape[0] - rows)
    right = max(0, shape[1] - columns)
    return cv2.copyMakeBorder(grain * levels, 0, bottom, 0, right, cv2.BORDER_WRAP)[: shape[0], : shape[1]]
