"""Where tissue comes from: drawn, or cut from real sections."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol, Self

import cv2
import numpy as np
from numpy.random import Generator

from slidescout.data import Artifact
from slidescout.errors import BadSettings
from slidescout.imaging import (
    Array,
    dilate,
    distance_inside,
    pieces_of,
    rescale,
    rescale_labels,
    scaled_size,
    window_round,
)
from slidescout.labelled import TISSUE, Labelled
from slidescout_sim.render.canvas import Stamp, add_artifacts
from slidescout_sim.render.stains import DAB, EOSIN, HAEMATOXYLIN, SPECIAL_DYES, density_of, light_of
from slidescout_sim.render.texture import (
    Shape,
    blur,
    chance,
    fractal,
    log_uniform,
    loop,
    noise,
    paint,
    sheet_for,
    trace,
    wander,
)

_MOST_PIECES_OF_A_SECTION = 60  # more make a microarray


@dataclass(frozen=True)
class Section:
    """Tissue as optical density, with masks as in `Labelled`."""

    density: Array
    tissue: Array
    artifacts: Array

    def typical_density(self) -> float:
        inside = self.density[::2, ::2][self.tissue[::2, ::2] == TISSUE]
        return float(np.median(inside.mean(axis=1))) if len(inside) else 1.0

    def turned(self, degrees: float) -> Self:
        height, width = self.tissue.shape
        matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, 1)
        size = np.ceil(np.abs(matrix[:, :2]) @ (width, height)).astype(int)
        matrix[:, 2] += (size - (width, height)) / 2
        tissue, artifacts = (
            cv2.warpAffine(mask, matrix, size.tolist(), flags=cv2.INTER_NEAREST)
            for mask in (self.tissue, self.artifacts)
        )
        return replace(
            self, density=cv2.warpAffine(self.density, matrix, size.tolist()), tissue=tissue, artifacts=artifacts
        )

    def cut_to(self, sheet: Array) -> Self:
        """Keep what lies under an 8-bit sheet of the same size."""
        inside = sheet > 127
        density = cv2.multiply(self.density, cv2.merge([sheet / np.float32(255)] * 3))
        return replace(self, density=density, tissue=self.tissue * inside, artifacts=self.artifacts * inside)

    def worked(self, rng: Generator, mm: float) -> Self:
        """As from another lab: with finer grain, with a rim of margin dye or epidermis, folded or bloody."""
        worked = self
        if chance(rng, 0.3):
            worked = worked._smoothed(rng, mm)
        if chance(rng, 0.35):
            worked = worked._rimmed(rng, mm)
        worked = replace(worked, density=worked.density.astype(np.float32))
        has_tissue = (self.tissue == TISSUE).any()
        if has_tissue and chance(rng, 0.22):
            worked = worked.folded(rng, mm)
        if has_tissue and chance(rng, 0.1):
            worked = worked.clotted(rng, mm)
        return worked

    def _smoothed(self, rng: Generator, mm: float) -> Self:
        """Within the tissue alone, so that its edge stays sharp."""
        weight = cv2.merge([(self.tissue == TISSUE).astype(np.float32)] * 3)
        sigma_px = rng.uniform(0.06, 0.25) * mm
        smooth = blur(self.density * weight, sigma_px) / (blur(weight, sigma_px) + 1e-3)
        share = rng.uniform(0.4, 0.9)
        return replace(self, density=self.density + share * weight * (smooth - self.density))

    def _rimmed(self, rng: Generator, mm: float) -> Self:
        inside = self.tissue == TISSUE
        patchy = (fractal(rng, inside.shape, 3 * mm, 0.7) + rng.uniform(0, 1)).clip(0, 1.5)
        depth_px = log_uniform(rng, 0.05, 0.25) * mm
        rim = np.exp(-distance_inside(inside) / depth_px) * patchy * rng.uniform(0.2, 1.2)
        if not rim.any():
            return self
        dye = HAEMATOXYLIN if chance(rng, 0.6) else rng.uniform(0.5, 1, 3)
        return replace(self, density=self.density + (rim * inside)[..., None] * dye)

    def folded(self, rng: Generator, mm: float) -> Self:
        """A fold lies two or three layers deep. It is tissue, and is marked like dirt: no place to focus on."""
        inside = self.tissue == TISSUE
        places = np.argwhere(inside[::4, ::4])[:, ::-1] * 4
        sheet = np.zeros(inside.shape, np.uint8)
        for _ in range(rng.integers(1, 6) if len(places) else 0):
            path = wander(rng, log_uniform(rng, 1.2, 9) * mm, rng.uniform(0.05, 0.4)) + rng.choice(places)
            width_px = log_uniform(rng, 0.12, 0.9) * mm
            trace(sheet, path, width_px * rng.uniform(0.4, 1))
            trace(sheet, path[rng.integers(20) : rng.integers(28, 48)], width_px)
        layers = 1 + rng.uniform(1, 2.6) * blur(sheet, rng.uniform(0, 0.04) * mm) * inside / np.float32(255)
        artifacts = self.artifacts.copy()
        add_artifacts(artifacts, ((sheet > 127) & inside) * np.uint8(Artifact.DIRT))
        return replace(self, density=(self.density * layers[..., None]).astype(np.float32), artifacts=artifacts)

    def clotted(self, rng: Generator, mm: float) -> Self:
        """With patches of blood or pigment, which are nearly as dark and as even as ink."""
        clots = fractal(rng, self.tissue.shape, log_uniform(rng, 1.5, 6) * mm, 0.5) - rng.uniform(-0.8, 1.2)
        thickness = (6 * clots).clip(0, 1) * (self.tissue == TISSUE) * (1 + 0.15 * noise(rng, clots.shape, 0.15 * mm))
        dye = np.array(SPECIAL_DYES["blood" if chance(rng, 0.7) else "brown"]) * rng.uniform(0.8, 2.4)
        return replace(self, density=(self.density + thickness[..., None] * dye).astype(np.float32))

    def immunostained(self, rng: Generator, mm: float) -> Self:
        """Only the densest parts take any stain. The rest is a colourless ghost, a few per cent darker than glass."""
        inside = self.tissue == TISSUE
        if not inside.any():
            return self
        grey = self.density.mean(axis=2)
        uptake = blur(grey, 0.2 * mm) * np.exp(0.3 * noise(rng, grey.shape, 4 * mm))
        level = max(float(np.quantile(uptake[inside], rng.uniform(0.5, 0.8))), 0.01)
        is_positive = (5 * (uptake / level - 1) + 0.5).clip(0, 1)
        stained = np.maximum(is_positive, self.artifacts == Artifact.PEN)[..., None]
        ghost = grey * min(1.0, log_uniform(rng, 0.028, 0.08) / level)
        of_the_stain = stained * self.density * rng.uniform(0.5, 1)
        of_the_ghost = (1 - stained) * ghost[..., None] * rng.normal(1, 0.06, 3)
        density = of_the_stain + of_the_ghost
        return replace(self, density=density.astype(np.float32))

    def stamp(self, stain: Array) -> Stamp:
        return Stamp(light_of(cv2.transform(self.density, stain)), self.tissue, self.artifacts)


class TissueSource(Protocol):
    def section(self, rng: Generator, mm: float, length_mm: float) -> Section:
        """A whole section, about so long."""

    def fabric(self, rng: Generator, mm: float, shape: Shape) -> Section:
        """Tissue from edge to edge, to cut cores and shards from."""


class DrawnTissue:
    """Stroma, nests of nuclei, glands, an epithelial rim and lobules of fat."""

    def __init__(self, fat: float | None = None) -> None:
        self.fat = fat
        """The share of a section that is fat; by default it varies."""

    def fabric(self, rng: Generator, mm: float, shape: Shape) -> Section:
        nests = (fractal(rng, shape, log_uniform(rng, 0.8, 4) * mm) + rng.uniform(-0.6, 0.6)).clip(0, 1)
        grain = noise(rng, shape, 0.06 * mm)
        glands = (1.6 - np.abs(noise(rng, shape, log_uniform(rng, 0.12, 0.5) * mm))).clip(0.1, 1)
        nuclei = (0.1 + rng.uniform(0.15, 0.6) * nests * glands) * (1 + 0.25 * grain)
        stroma = (1 + 0.25 * fractal(rng, shape, 0.9 * mm, 0.8)).clip(0.2) * (1 - 0.35 * nests)
        counterstain = DAB * nests[..., None] if chance(rng, 0.15) else EOSIN
        density = nuclei[..., None] * HAEMATOXYLIN + (rng.uniform(0.3, 0.7) * stroma)[..., None] * counterstain
        return Section(density.astype(np.float32), np.full(shape, TISSUE, np.uint8), np.zeros(shape, np.uint8))

    def section(self, rng: Generator, mm: float, length_mm: float) -> Section:
        sheet, (outline,) = sheet_for([loop(rng, length_mm * mm / 2.3, 0.45, rng.uniform(0.5, 1))], 0.3 * mm)
        paint(sheet, outline)
        inset = distance_inside(sheet > 127) / mm - (0.14 * fractal(rng, sheet.shape, 1.2 * mm, 0.7)).clip(0)
        fabric = self.fabric(rng, mm, sheet.shape)
        zones = fractal(rng, sheet.shape, max(length_mm / 3, 1) * mm, 0.3)
        rim = np.exp(-inset.clip(0) / 0.25) * zones.clip(0, 1)
        density = fabric.density + rim[..., None] * (0.7 * HAEMATOXYLIN)
        fat = self.fat if self.fat is not None else rng.uniform(0.1, 0.8) * chance(rng, 0.4)
        if fat:
            lobules = ((np.quantile(zones[::4, ::4], fat) - zones) * 8).clip(0, 1)
            septa = np.exp(-np.abs(noise(rng, sheet.shape, 1.6 * mm)) * 14) + np.exp(-inset.clip(0) / 0.05)
            walls = np.exp(-np.abs(noise(rng, sheet.shape, 0.1 * mm)) * 3)
            density *= (1 - lobules * (0.97 - 0.14 * walls - 0.35 * septa).clip(0))[..., None]
        ragged = blur((inset > 0.02).view(np.uint8) * np.uint8(255), 0.02 * mm)
        return replace(fabric, density=density.astype(np.float32)).cut_to(ragged)


def _trimmed(slide: Labelled) -> Labelled:
    window = window_round(dilate(slide.tissue | (slide.artifacts == Artifact.PEN), 6))
    return replace(slide, artifacts=slide.artifacts * slide.marked).cropped(window)


class RealTissue:
    """Real sections lifted off their glass, with any pen that lies on them."""

    def __init__(self, slides: Sequence[Labelled]) -> None:
        slides = [slide for slide in slides if slide.tissue.any()]
        if not slides:
            raise BadSettings("none of the masks marks any tissue")
        self._glass = [slide.glass() for slide in slides]
        self.slides = [_trimmed(slide) for slide in slides]

    def _lifted(self, index: int, factor: float) -> Section:
        slide = self.slides[index]
        size = scaled_size(slide.image, factor)
        tissue = rescale_labels(slide.tissue_labels, size)
        artifacts = rescale_labels(slide.artifacts, size)
        near = dilate((tissue == TISSUE) | (artifacts == Artifact.PEN), 3)
        density = density_of(rescale(slide.image, size), self._glass[index])
        return Section(density, tissue, artifacts).cut_to(blur(near.view(np.uint8) * np.uint8(255), 1))

    def section(self, rng: Generator, mm: float, length_mm: float) -> Section:
        index = int(rng.integers(len(self.slides)))
        if length_mm < 9:  # shrunk so far, pen and microarray cores would be of a size that they never have
            index = min((index, *rng.integers(len(self.slides), size=3)), key=self._unfit_to_shrink)
        return self._lifted(index, length_mm * mm / max(self.slides[index].image.shape))

    def _unfit_to_shrink(self, index: int) -> bool:
        slide = self.slides[index]
        sample = np.s_[::8, ::8]
        if slide.artifacts[sample].any():
            return True
        return len(pieces_of(slide.tissue_labels[sample] == TISSUE).areas) > _MOST_PIECES_OF_A_SECTION

    def fabric(self, rng: Generator, mm: float, shape: Shape) -> Section:
        index = int(rng.integers(len(self.slides)))
        whole = self._lifted(index, self.slides[index].um_per_px * mm / 1000)
        solid = (whole.tissue == TISSUE) & (whole.artifacts == 0)
        room = cv2.distanceTransform(np.pad(solid, 1).view(np.uint8), cv2.DIST_C, 3)[1:-1, 1:-1]
        half = int(room.max() * 0.7) - 1
        if half < 4:
            return DrawnTissue().fabric(rng, mm, shape)
        y, x = rng.choice(np.argwhere(room > half + 1))
        square = whole.density[y - half : y + half, x - half : x + half]
        tiled = cv2.copyMakeBorder(square, 0, shape[0], 0, shape[1], cv2.BORDER_REFLECT)[: shape[0], : shape[1]]
        return Section(np.ascontiguousarray(tiled), np.full(shape, TISSUE, np.uint8), np.zeros(shape, np.uint8))
