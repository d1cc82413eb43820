"""A whole slide, from the glass up."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.random import Generator

from slidescout.data import Box
from slidescout.imaging import Array
from slidescout.labelled import TISSUE, Labelled
from slidescout_sim.render import marks, printed, specimens
from slidescout_sim.render.burnt_in import burn_in
from slidescout_sim.render.camera import CameraModel, photograph
from slidescout_sim.render.canvas import Canvas
from slidescout_sim.render.coverslip import bleed_dye, coverslip
from slidescout_sim.render.holder import holder, loose_holder
from slidescout_sim.render.label import label
from slidescout_sim.render.specimens import somewhere
from slidescout_sim.render.texture import chance, log_uniform
from slidescout_sim.render.tissue import DrawnTissue, TissueSource

SPECIMEN_SHARES = {"section": 0.44, "biopsy": 0.36, "tma": 0.1, "smear": 0.05, "none": 0.05}
_LENGTH_MM = 75


@dataclass(frozen=True)
class SlideSpec:
    """What to draw. The defaults are a 4 MP frame that a slide just fills."""

    specimen: str = "section"
    camera: CameraModel = field(default_factory=CameraModel)
    size_px: tuple[int, int] = (3464, 1155)
    um_per_px: float = 21.65
    barcode: str | None = None
    burnt_in: bool = False
    """Whether the scanner draws its own scan box into the picture."""
    source: TissueSource = field(default_factory=DrawnTissue)
    filthy: bool = False
    """Otherwise that is left to chance."""
    dim_glass: bool = False
    """Whether the label has a lamp of its own, far brighter than the one behind the glass."""
    loose_holder: bool = False
    """Whether the lamp shines past the slide, through a gap that looks just like glass."""
    tissue_at_the_edge: bool = False
    """Whether pieces have drifted up against the holder and the label."""
    past_the_end_mm: float = 0
    """So much more is in view past the slide's far end, and so much less of its label."""
    width_mm: float = 25
    label_mm: tuple[float, float] = (16, 23)
    """The shortest and the longest label."""


def random_specimen(rng: Generator) -> str:
    return str(rng.choice(list(SPECIMEN_SHARES), p=list(SPECIMEN_SHARES.values())))


def render(rng: Generator, spec: SlideSpec) -> Labelled:
    """The preview of a slide, label to the left, and its truth."""
    canvas = draw_slide(rng, spec)
    take_picture(rng, canvas, spec)
    return replace(canvas.labelled(), um_per_px=spec.um_per_px)


def take_picture(rng: Generator, canvas: Canvas, spec: SlideSpec) -> None:
    canvas.light = photograph(rng, canvas.light, spec.um_per_px, spec.camera)
    if spec.burnt_in:
        burn_in(rng, canvas)


def draw_slide(rng: Generator, spec: SlideSpec) -> Canvas:
    """The slide before any camera sees it. A frame under 75 mm long crops the label."""
    glass_level = _glass_level(rng, spec)
    canvas = Canvas(spec.size_px, spec.um_per_px, glass_level)
    mm = canvas.mm
    height, width = canvas.shape
    right = width - max(0.0, width - _LENGTH_MM * mm) * rng.uniform(0.3, 1) + rng.uniform(-0.5, 0.7) * mm
    right -= spec.past_the_end_mm * mm
    top = (height - spec.width_mm * mm) * rng.random() + rng.uniform(-0.4, 0.4) * mm
    left = right - _LENGTH_MM * mm
    bottom = top + spec.width_mm * mm
    slide = (left, top, right, bottom)
    label_end = left + rng.uniform(*spec.label_mm) * mm
    start = max(label_end, 0) + rng.uniform(0.5, 4) * mm
    end = min(start + rng.choice([24, 40, 50, 50, 60]) * mm, right - rng.uniform(0.3, 3) * mm)
    covered = (start, top + rng.uniform(0.2, 1.5) * mm, end, bottom - rng.uniform(0.2, 1.5) * mm)

    if spec.specimen != "none":
        lay_specimen(rng, canvas, covered, spec)
        if spec.tissue_at_the_edge:
            specimens.along_the_edge(rng, canvas, (label_end, top, right, bottom), spec.source)
        if chance(rng, 0.05):
            bleed_dye(rng, canvas)
    if chance(rng, 0.85):
        coverslip(rng, canvas, covered)
    _lay_print(rng, canvas, slide)
    with_pen = spec.specimen in ("section", "biopsy", "none")
    soil(rng, canvas, (label_end, top, right, bottom), with_pen, spec.filthy)
    if spec.loose_holder:
        loose_holder(rng, canvas, slide, glass_level)
    else:
        holder(rng, canvas, slide)
    if label_end > max(left, 0):
        label(rng, canvas, (left, top, label_end, bottom), spec.barcode)
    return canvas


def _glass_level(rng: Generator, spec: SlideSpec) -> int:
    """Below 255, a label or a surround can be brighter than the glass."""
    if spec.dim_glass:
        return int(rng.uniform(85, 190))
    return 255 if chance(rng, 0.5) else int(rng.uniform(190, 250))


def _lay_print(rng: Generator, canvas: Canvas, slide: Box) -> None:
    mm = canvas.mm
    _, top, right, bottom = slide
    if chance(rng, 0.5):
        emblem = printed.plus_sign(rng, mm) if chance(rng, 0.55) else printed.logo(rng, mm)
        inset_x, inset_y = rng.uniform(2, 5, 2) * mm
        for y in (top + inset_y, bottom - inset_y):
            canvas.lay(emblem, (right - inset_x, y))
    if chance(rng, 0.25):
        canvas.lay(printed.brand(rng, mm), (right - rng.choice([3, 52]) * mm, rng.uniform(top, bottom)))
    if chance(rng, 0.07):
        frame = printed.fiducial_frame(rng, mm)
        first = right - rng.uniform(8, 25) * mm
        for number in range(rng.integers(1, 4)):
            canvas.lay(frame, (first - number * 1.2 * frame.light.shape[1], (top + bottom) / 2))


def lay_specimen(rng: Generator, canvas: Canvas, area: Box, spec: SlideSpec) -> None:
    specimens.LAYOUTS[spec.specimen](rng, canvas, area, spec.source)
    if spec.specimen != "smear" and chance(rng, 0.5):
        count = int(rng.integers(1, 8))
        centres = [somewhere(rng, area) for _ in range(count)]
        sizes = [log_uniform(rng, 0.2, 1) for _ in range(count)]
        specimens.shards(rng, canvas, centres, sizes, spec.source)
    if spec.specimen != "smear" and chance(rng, 0.08):
        specimens.clots(rng, canvas, area, spec.source)


def soil(rng: Generator, canvas: Canvas, area: Box, with_pen: bool, filthy: bool = False) -> None:
    """Dust on every slide; smudges, bubbles and pen on some; and now and then a filthy one."""
    mm = canvas.mm
    filthy = chance(rng, 0.14) or filthy
    on_tissue = np.argwhere(canvas.tissue[::8, ::8] == TISSUE)[:, ::-1] * 8

    def anywhere_or_on_tissue(probability: float) -> Array:
        is_aimed = len(on_tissue) and chance(rng, probability)
        return np.asarray(rng.choice(on_tissue) if is_aimed else somewhere(rng, area))

    canvas.lay(marks.dust(rng, mm, canvas.shape, log_uniform(rng, 30, 200) if filthy else log_uniform(rng, 0.5, 20)))
    for _ in range(rng.poisson(7 if filthy else 0.7)):
        canvas.lay(marks.smudge(rng, mm), somewhere(rng, area))
    for _ in range(rng.poisson(7 if filthy else 2.5 * chance(rng, 0.35))):
        canvas.lay(marks.bubble(rng, mm), anywhere_or_on_tissue(0.25))
    for _ in range(rng.poisson(4 if filthy else 0.1)):
        canvas.lay(marks.tide_mark(rng, mm), somewhere(rng, area))
    for _ in range(rng.poisson(20 * filthy)):
        canvas.lay(marks.bubble(rng, mm, log_uniform(rng, 0.12, 0.6)), somewhere(rng, area))
    if with_pen and chance(rng, 0.35):
        for _ in range(rng.integers(1, 4)):
            canvas.lay(marks.pen(rng, mm), anywhere_or_on_tissue(0.7))
