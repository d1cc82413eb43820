"""Write annotated previews of a look that the renderer never makes, to try fine-tuning on.

python benchmarks/new_look.py OUT COUNT SEED [backing|frosted|wax|grid|holder]

One back-lit camera takes them all. They have 43.3 um a pixel, and only their tissue is marked,
except for `holder`: it is for the slide finder, which needs the artifacts too.
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from slidescout.data import ARTIFACTS, Artifact
from slidescout.imaging import dilate
from slidescout_sim.render.texture import blur, noise
from slidescout_sim.scanner.rack import Rack
from slidescout_training.data.annotation import layered_tiff

UM_PER_PX = 43.3
PX_PER_MM = 1000 / UM_PER_PX


def on_glass(slide):
    return slide.artifacts != Artifact.NOT_GLASS


def darkened(slide, density):
    return (slide.image * np.exp(-density)).clip(0, 255).astype(np.uint8)


def backing(rng, slide):
    """Lit from the front, over a mottled pink backing that shows through the glass."""
    shape = slide.tissue.shape
    mottle = (noise(rng, shape, 40) + 0.35 * noise(rng, shape, 5)).clip(0)
    return darkened(slide, mottle[..., None] * (0.05, 0.16, 0.08))


def frosted(rng, slide):
    """Fully frosted slides, whose ground glass scatters the light in grains and clouds."""
    shape = slide.tissue.shape
    grain = noise(rng, shape, 0.12 * PX_PER_MM) + 0.6 * noise(rng, shape, 0.4 * PX_PER_MM)
    clouds = (1 + 0.5 * noise(rng, shape, 5 * PX_PER_MM)).clip(0.2)
    density = clouds * (0.08 + 0.045 * grain) * on_glass(slide)
    return darkened(slide, density[..., None])


def wax(rng, slide):
    """Sections that still lie in their paraffin: a grey, wrinkled sheet that reaches millimetres past the tissue."""
    shape = slide.tissue.shape
    sheet = np.zeros(shape, np.uint8)
    if slide.tissue.any():
        corners = cv2.boxPoints(cv2.minAreaRect(cv2.findNonZero(slide.tissue.view(np.uint8))))
        cv2.fillPoly(sheet, [corners.astype(np.int32)], 1)
    sheet = dilate(sheet > 0, rng.uniform(2, 4) * PX_PER_MM) & on_glass(slide)
    wrinkles = np.exp(-6 * np.abs(noise(rng, shape, 0.7 * PX_PER_MM, 5 * PX_PER_MM)))
    density = rng.uniform(0.1, 0.18) * (1 + 0.2 * noise(rng, shape, 0.15 * PX_PER_MM) + 0.6 * wrinkles)
    return darkened(slide, blur(density * sheet, 0.7)[..., None] * (0.9, 1, 1.15))


def grid(rng, slide):
    """Slides with a grey 2 mm grid printed on them, each at its own offset."""
    pitch_px = 2 * PX_PER_MM
    y, x = np.indices(slide.tissue.shape) + rng.uniform(0, pitch_px, (2, 1, 1))
    lines = (np.minimum(x % pitch_px, y % pitch_px) < 0.17 * PX_PER_MM) & on_glass(slide)
    return darkened(slide, 0.3 * blur(lines.astype(np.float32), 1)[..., None])


def holder(rng, slide):
    """A label and a holder of mottled pink, as bright as a pale section."""
    shape = slide.tissue.shape
    mottle = noise(rng, shape, 1.5 * PX_PER_MM) + 0.5 * noise(rng, shape, 0.2 * PX_PER_MM)
    glass = np.median(slide.image[on_glass(slide) & ~slide.tissue], axis=0)
    pink = glass * np.exp(-(1 + 0.6 * mottle).clip(0)[..., None] * (0.04, 0.14, 0.06))
    return np.where(on_glass(slide)[..., None], slide.image, pink).astype(np.uint8)


LOOKS = {look.__name__: look for look in (backing, frosted, wax, grid, holder)}


def main(out, count, seed, look="backing"):
    out.mkdir(parents=True, exist_ok=True)
    for index in range(count):
        slide = Rack(seed).slide(index, "back-lit").truth.at_scale(UM_PER_PX)
        image = LOOKS[look](np.random.default_rng([seed, index]), slide)
        layers = {"mask": slide.tissue}
        if look == "holder":
            layers |= {traits.layer_words[0]: slide.artifacts == kind for kind, traits in ARTIFACTS.items()}
        (out / f"{index}.tif").write_bytes(layered_tiff(image, layers))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), *sys.argv[4:])
