"""A whole slide, from the glass up."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.random import Generator

from slidescout.data import Box
from slidescout.labelled import TISSUE, Labelled
from slidescout_sim.render import glassware, marks, specimens
from slidescout_sim.render.camera import CameraModel, photograph
from slidescout_sim.render.canvas import Canvas
from slidescout_sim.render.specimens import somewhere
from slidescout_sim.render.texture import chance, log_uniform
from slidescout_sim.render.tissue import DrawnTissue, TissueSource

SPECIMEN_SHARES = {"section": 0.44, "biopsy": 0.36, "tma": 0.1, "smear": 0.05, "none": 0.05}


@dataclass(frozen=True)
class SlideSpec:
    """What to draw. The defaults are a 4 MP frame that a slide just fills."""

    specimen: str = "section"
    look: CameraModel = field(default_factory=CameraModel)
    size_px: tuple[int, int] = (3464, 1155)
    um_per_px: float = 21.65
    barcode: str | None = None
    burnt_in: bool = False
    """Whether the scanner draws its own scan box into the picture."""
    source: TissueSource = field(default_factory=DrawnTissue)
    filthy: bool = False
    """Otherwise that is left to chance."""


def random_specimen(rng: Generator) -> str:
    return str(rng.choice(list(SPECIMEN_SHARES), p=list(SPECIMEN_SHARES.values())))


def render(rng: Generator, order: SlideSpec) -> Labelled:
    """The preview of a slide, label to the left, and its truth. A frame under 75 mm long crops the label."""
    canvas = Canvas(order.size_px, order.um_per_px, 255 if chance(rng, 0.5) else int(rng.uniform(190, 250)))
    mm, (height, width) = canvas.mm, canvas.shape
    right = width - max(0.0, width - 75 * mm) * rng.uniform(0.3, 1) + rng.uniform(-0.5, 0.7) * mm
    top = (height - 25 * mm) * rng.random() + rng.uniform(-0.4, 0.4) * mm
    slide = (right - 75 * mm, top, right, top + 25 * mm)
    label_end = slide[0] + rng.uniform(16, 23) * mm
    start = max(label_end, 0) + rng.uniform(1, 4) * mm
    end = min(start + rng.choice([40, 50, 50, 60]) * mm, right - rng.uniform(0.3, 3) * mm)
    covered = (start, top + rng.uniform(0.2, 1.5) * mm, end, slide[3] - rng.uniform(0.2, 1.5) * mm)

    if order.specimen != "none":
        _lay_specimen(rng, canvas, covered, order)
    if chance(rng, 0.85):
        glassware.coverslip(rng, canvas, covered)
    _lay_print(rng, canvas, slide)
    soil(
        rng,
        canvas,
        (label_end, *slide[1:]),
        with_pen=order.specimen in ("section", "biopsy", "none"),
        filthy=order.filthy,
    )
    glassware.holder(rng, canvas, slide)
    if label_end > 0:
        glassware.label(rng, canvas, (*slide[:2], label_end, slide[3]), order.barcode)
    canvas.light = photograph(rng, canvas.light, order.um_per_px, order.look)
    if order.burnt_in:
        glassware.burn_in(rng, canvas)
    return replace(canvas.labelled(), um_per_px=order.um_per_px)


def _lay_specimen(rng: Generator, canvas: Canvas, area: Box, order: SlideSpec) -> None:
    specimens.LAYOUTS[order.specimen](rng, canvas, area, order.source)
    if order.specimen != "smear" and chance(rng, 0.5):
        count = int(rng.integers(1, 8))
        centres, sizes = [somewhere(rng, area) for _ in range(count)], [log_uniform(rng, 0.2, 1) for _ in range(count)]
        specimens.shards(rng, canvas, centres, sizes, order.source)


def _lay_print(rng: Generator, canvas: Canvas, slide: Box) -> None:
    mm = canvas.mm
    if chance(rng, 0.4):
        plus, inset = marks.plus_sign(rng, mm), rng.uniform(2, 4.5, 2) * mm
        for y in (slide[1] + inset[1], slide[3] - inset[1]):
            canvas.lay(plus, (slide[2] - inset[0], y))
    if chance(rng, 0.25):
        canvas.lay(marks.brand(rng, mm), (slide[2] - rng.choice([3, 52]) * mm, rng.uniform(slide[1], slide[3])))


def soil(rng: Generator, canvas: Canvas, area: Box, with_pen: bool, filthy: bool = False) -> None:
    """Dust on every slide; smudges, bubbles and pen on some; and now and then a filthy one."""
    mm, filthy = canvas.mm, chance(rng, 0.14) or filthy
    canvas.lay(marks.dust(rng, mm, canvas.shape, log_uniform(rng, 30, 200) if filthy else log_uniform(rng, 0.5, 20)))
    for _ in range(rng.poisson(7 if filthy else 0.7)):
        canvas.lay(marks.smudge(rng, mm), somewhere(rng, area))
    for _ in range(rng.poisson(7 if filthy else 2.5 * chance(rng, 0.35))):
        canvas.lay(marks.bubble(rng, mm), somewhere(rng, area))
    for _ in range(rng.poisson(20 * filthy)):
        canvas.lay(marks.bubble(rng, mm, log_uniform(rng, 0.12, 0.6)), somewhere(rng, area))
    if with_pen and chance(rng, 0.35):
        on_tissue = np.argwhere(canvas.tissue[::8, ::8] == TISSUE)[:, ::-1] * 8
        for _ in range(rng.integers(1, 4)):
            aimed = len(on_tissue) and chance(rng, 0.7)
            canvas.lay(marks.pen(rng, mm), rng.choice(on_tissue) if aimed else somewhere(rng, area))
