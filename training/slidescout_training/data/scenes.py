"""Whole pictures to train on: real slides with ordinary augmentation, and rendered ones."""

from collections import Counter
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from slidescout.data import Artifact
from slidescout.imaging import Array, dilate, rescale_labels, size_of
from slidescout.labelled import Labelled
from slidescout_sim.render.burnt_in import burn_in
from slidescout_sim.render.camera import CameraModel, photograph
from slidescout_sim.render.canvas import Canvas, Stamp
from slidescout_sim.render.coverslip import bleed_dye
from slidescout_sim.render.frame import arrange
from slidescout_sim.render.lighting import banding
from slidescout_sim.render.marks import dust
from slidescout_sim.render.slide import SlideSpec, draw_slide, lay_specimen, random_specimen, soil, take_picture
from slidescout_sim.render.specimens import cytospin
from slidescout_sim.render.stains import density_of, light_of, restain
from slidescout_sim.render.texture import chance, log_uniform
from slidescout_sim.render.tissue import DrawnTissue, RealTissue, Section
from slidescout_training.data.dataset import Sample
from slidescout_training.recipe import Recipe

RENDERED = "rendered"
_COUNTERSTAIN_DENSITY = (0.025, 0.09)  # of a section with a weak counterstain and nothing else
_LEAST_OFF_GLASS_SHARE = 0.15  # a real picture with more label and holder than this shows a whole slide


class SceneMaker:
    def __init__(self, samples: list[Sample], recipe: Recipe, um_per_px: float | None = None) -> None:
        self.samples = samples
        self.recipe = recipe
        self.um_per_px = um_per_px or recipe.model.um_per_px or 50.0
        sizes = Counter(sample.category for sample in samples)
        weights = np.array([sizes[sample.category] ** -0.5 for sample in samples])  # rare categories come up more
        self._odds = weights / weights.sum()
        self._real_tissue = RealTissue([sample.slide for sample in samples]) if recipe.rendered_share else None
        self._previews = [sample.slide for sample in samples if shows_a_whole_slide(sample.slide)]

    def make(self, rng: Generator) -> Sample:
        if chance(rng, self.recipe.rendered_share):
            return self.rendered(rng)
        return self.real(rng)

    def real(self, rng: Generator) -> Sample:
        return self.augmented(rng, self.samples[rng.choice(len(self.samples), p=self._odds)])

    def rendered(self, rng: Generator) -> Sample:
        spec = self.random_spec(rng)
        if chance(rng, 0.06):
            canvas = self._sparse_cytospin(rng)
        elif self._previews and chance(rng, 0.04):
            canvas = self.on_a_real_preview(rng, spec)
        else:
            if chance(rng, 0.12):
                spec = _small_and_vivid(rng, spec)
            canvas = draw_slide(rng, spec)
            if chance(rng, 0.08):
                canvas = arrange(rng, [canvas], rng.normal(0, 10), border_mm=2)
            take_picture(rng, canvas, spec)
        return Sample(RENDERED, RENDERED, replace(canvas.labelled(), um_per_px=self.um_per_px))

    def random_spec(self, rng: Generator) -> SlideSpec:
        um_per_px = self.um_per_px * log_uniform(rng, 0.8, 1.3)
        length_mm = rng.uniform(52, 75) if chance(rng, 0.25) else rng.uniform(75, 84)
        height_mm = rng.uniform(23.5, 30)
        spec = SlideSpec(
            specimen=random_specimen(rng),
            camera=CameraModel.scanning_optics(rng) if chance(rng, 0.12) else CameraModel.random(rng),
            size_px=(int(1000 * length_mm / um_per_px), int(1000 * height_mm / um_per_px)),
            um_per_px=um_per_px,
            burnt_in=chance(rng, 0.22),
            source=self._real_tissue if self._real_tissue and chance(rng, 0.9) else DrawnTissue(),
            dim_glass=chance(rng, 0.12),
            loose_holder=chance(rng, 0.22),
            tissue_at_the_edge=chance(rng, 0.3),
            label_mm=(14, 29),
        )
        if chance(rng, 0.12):
            # Small and faint, as an immunostained biopsy is: a drawn line or a speck stands out more than it does.
            flat = replace(CameraModel.scanning_optics(rng), gamma=log_uniform(rng, 0.3, 0.8), blur_um=30)
            return replace(spec, specimen="biopsy", camera=flat, burnt_in=chance(rng, 0.6), dim_glass=False)
        if spec.dim_glass:
            spec = replace(spec, camera=replace(spec.camera, exposure=1, gamma=min(spec.camera.gamma, 1.2)))
        elif chance(rng, 0.13):
            # The hardest kind, which chance alone would seldom give: no colour to tell crumbs from dirt.
            harsh = replace(spec.camera, grey=True, gamma=log_uniform(rng, 1.2, 4))
            spec = replace(spec, specimen="biopsy", camera=harsh, filthy=True)
        return spec

    def _sparse_cytospin(self, rng: Generator) -> Canvas:
        """Only a clean camera can show one: under any other, the network would learn to guess."""
        side = int(rng.uniform(9, 22) * 1000 / self.um_per_px)
        canvas = Canvas((side, side), self.um_per_px)
        cytospin(rng, canvas, (0, 0, side, side), fewest_per_mm2=6)
        canvas.lay(dust(rng, canvas.mm, canvas.shape, log_uniform(rng, 0.5, 15)))
        canvas.light = photograph(rng, canvas.light, self.um_per_px, CameraModel.scanning_optics(rng))
        return canvas

    def on_a_real_preview(self, rng: Generator, spec: SlideSpec) -> Canvas:
        """A further specimen on the glass of a real preview, as soft as its camera would have left it."""
        preview = self._previews[rng.integers(len(self._previews))]
        canvas = Canvas.of(preview.at_scale(spec.um_per_px))
        glass = canvas.artifacts != Artifact.NOT_GLASS
        x, y, width, height = cv2.boundingRect(glass.view(np.uint8))
        added = Canvas(size_of(glass), spec.um_per_px)
        lay_specimen(rng, added, (x, y, x + width, y + height), replace(spec, specimen="biopsy"))
        added.light[~glass] = 255
        camera = CameraModel(exposure=1, um_per_px=preview.um_per_px, noise=0)
        canvas.lay(Stamp(photograph(rng, added.light, spec.um_per_px, camera), added.tissue * glass))
        return canvas

    def augmented(self, rng: Generator, sample: Sample) -> Sample:
        restyled = chance(rng, self.recipe.restyled_share)
        zoom = log_uniform(rng, 0.6, 1.7) if restyled else log_uniform(rng, 0.8, 1.25)
        slide = replace(sample.slide.at_scale(self.um_per_px / zoom), um_per_px=self.um_per_px)
        return replace(sample, slide=self._restyled(rng, slide) if restyled else slide)

    def _restyled(self, rng: Generator, slide: Labelled) -> Labelled:
        mm = 1000 / slide.um_per_px
        section = Section(density_of(slide.image, slide.glass()), slide.tissue_labels, slide.artifacts)
        through_camera = chance(rng, 0.35)
        unmarked = not slide.marked.any()
        if unmarked and chance(rng, 0.08 if through_camera else 0.18):
            section = section.immunostained(rng, mm)
        elif chance(rng, 0.15):
            section = section.folded(rng, mm)
        elif section.typical_density() > _COUNTERSTAIN_DENSITY[1] and chance(rng, 0.06):
            section = section.clotted(rng, mm)
        typical = section.typical_density()
        stain = restain(rng, typical)
        if unmarked and not through_camera and typical > _COUNTERSTAIN_DENSITY[1] and chance(rng, 0.2):
            stain *= min(1.0, log_uniform(rng, *_COUNTERSTAIN_DENSITY) / (typical * float(stain.sum()) / 3 + 1e-3))
        stained = light_of(cv2.transform(section.density, stain), rng.uniform(236, 251))
        canvas = Canvas.of(replace(slide, image=stained, artifacts=section.artifacts))
        if typical > _COUNTERSTAIN_DENSITY[1] and chance(rng, 0.12):
            bleed_dye(rng, canvas)
        if self.recipe.rendered_share and chance(rng, 0.25):
            soil(rng, canvas, (0, 0, *size_of(slide.image)), with_pen=True)
        if self.recipe.rendered_share and chance(rng, 0.35):
            _blank_unscanned(rng, canvas)
        # Clearly visible tissue alone goes through a poor camera.
        if through_camera and typical > _COUNTERSTAIN_DENSITY[0]:
            canvas.light = photograph(rng, canvas.light, slide.um_per_px, CameraModel.random(rng))
        if self.recipe.rendered_share and chance(rng, 0.06):
            burn_in(rng, canvas)
        return canvas.labelled()


def _small_and_vivid(rng: Generator, spec: SlideSpec) -> SlideSpec:
    """Cores and biopsies whose stain is as pure and even as ink. Chance alone gives far more such pen than tissue."""
    camera = replace(spec.camera, grey=False, gamma=log_uniform(rng, 1, 2), saturation=rng.uniform(1.1, 1.7))
    source = spec.source if chance(rng, 0.7) else DrawnTissue()
    specimen = "tma" if chance(rng, 0.35) else "biopsy"
    return replace(spec, specimen=specimen, camera=camera, source=source, dim_glass=False, filthy=False)


def shows_a_whole_slide(slide: Labelled) -> bool:
    off_glass = slide.artifacts == Artifact.NOT_GLASS
    return bool(off_glass.mean() > _LEAST_OFF_GLASS_SHARE and max(off_glass.shape) * slide.um_per_px > 60_000)


def _blank_unscanned(rng: Generator, canvas: Canvas) -> None:
    """Overviews of scans are white or black, in blocks, wherever the scanner took no tile.
    The glass that it did scan is a little greyer, and shows the seams between its tiles."""
    height, width = canvas.shape
    block = log_uniform(rng, 0.15, 2) * canvas.mm
    occupied: Array = dilate(canvas.tissue > 0, log_uniform(rng, 0.2, 2.5) * canvas.mm).astype(np.float32)
    blocks = max(1, int(width / block)), max(1, int(height / block))
    cells = cv2.resize(occupied, blocks, interpolation=cv2.INTER_AREA)
    unscanned = rescale_labels((cells == 0).view(np.uint8), (width, height)).view(bool) & (canvas.tissue == 0)
    if chance(rng, 0.15):
        canvas.cover(unscanned * np.uint8(255), np.zeros(3))
        return
    if chance(rng, 0.75):
        camera = CameraModel.scanning_optics(rng)
        camera = replace(camera, banding=0, mottle=log_uniform(rng, 0.001, 0.008))
        if chance(rng, 0.5):  # the scanner sets its white so that glass is only just short of it
            camera = replace(camera, tint=(1, 1, 1), exposure=rng.uniform(247, 257) / canvas.labelled().glass().mean())
        seams = banding(rng, (width, height), canvas.mm, log_uniform(rng, 0.005, 0.04), block * rng.integers(1, 3))
        canvas.light = photograph(rng, (canvas.light * seams[..., None]).astype(np.uint8), 1000 / canvas.mm, camera)
    canvas.light[unscanned] = 255
    canvas.artifacts[unscanned] = 0
