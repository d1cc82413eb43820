"""Find the slide in a preview: its outline, its label and its glass. All that follows keeps to this one finding."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from slidescout.detection.network import Model
from slidescout.detection.outline import Outline
from slidescout.detection.prepare import padded_size, to_finder_input, to_model_scale
from slidescout.imaging import Grey, Mask, Rgb, Scores, above, dilate, fill_holes, outlines, pieces_of, rescale, size_of
from slidescout.imaging.colour import percentiles
from slidescout.imaging.masks import square
from slidescout.imaging.pieces import Pieces

GLASS_BORDER_UM = 1200
"""The finder's outline is good to within this. Inside that band the finer network decides."""

_LEAST_CORE_MM2 = 100  # of the 1,400 that a whole slide's core has
_NARROWEST_SLIDE_UM = 20_000  # a narrower outline is of something on the slide, and bounds nothing
_LEAST_LABEL_MM2 = 25
_RIVAL_CORE_SHARE = 0.4  # a smaller core is a neighbour that the frame has only grazed
_LEAST_GLASS_SHARE = 0.15  # of the core
_UNDECIDED = (0.2, 0.8)
_MOST_UNDECIDED_SHARE = 0.3  # of the glass
_HINT_OF_LABEL = 0.25
_MAY_BE_BARE = 0.3  # low, or a shadow is left in; the flattening drops what stands out from the rest
_PLAIN_LABEL = 0.8
_DARKEST_BARE_SHARE = 0.2
# Glare is this much brighter than the glass; or, where that leaves no room, white and so many levels brighter.
_LEAST_GLARE_GAIN = 1.25
_NEARLY_WHITE = 250
_LEAST_GLARE_LEVELS = 5
_LEAST_GLARE_MM2 = 3.0


@dataclass(frozen=True)
class FoundSlide:
    """Each mask spans the picture, in the finder's coarse cells."""

    whole: Mask
    """The slide's rectangle, or everything if that is not known; less what is plainly label."""
    glass: Mask
    """With whatever lies on it. It is convex, so it takes in any clip that reaches over the slide."""
    bays: Mask
    """What the finder did not take for glass, and the cells beside that."""
    surely_glass: Mask
    may_be_glass: Mask
    bare: Mask
    label: Mask
    """With any hint of one."""
    glare: Mask
    cell_um: float
    glass_level: float
    """The bare glass's usual brightness; 0 if there is none."""
    slides: int
    """How many show their outline. It is 0 in a picture of glass alone."""
    width_um: float | None
    is_sure: bool
    is_whole: bool
    is_label_missing: bool
    """A whole slide is in view, and no label: it may have been taken for glass."""


class _Layout(NamedTuple):
    """What the finder's scores say of the slide as a whole. The fields are as in `FoundSlide`."""

    whole: Mask
    glass: Mask
    label: Mask
    is_sure: bool
    slides: int = 0
    width_um: float | None = None
    is_whole: bool = False
    is_label_missing: bool = False


def find_slide(finder: Model, picture: Rgb, um_per_px: float) -> FoundSlide:
    coarse_um_per_px = finder.info.um_per_px or um_per_px
    coarse = to_model_scale(picture, um_per_px, coarse_um_per_px)
    scores = finder_scores(finder, coarse, coarse_um_per_px)
    cell_um = um_per_px * picture.shape[1] / scores["glass"].shape[1]
    layout = _layout(scores, cell_um)

    glass = layout.glass
    hull = _convex_hull(glass)
    border_cells = round(GLASS_BORDER_UM / cell_um)
    surely_glass = inner(glass & ~layout.label, border_cells, layout.slides)
    grey = cv2.cvtColor(rescale(coarse, size_of(glass)), cv2.COLOR_RGB2GRAY)
    bare = _lit(above(scores["bare"], _MAY_BE_BARE) & glass, grey)
    glass_level = percentiles(grey, (50,), bare)[0] if bare.any() else 0
    glare = above(scores["glare"], 0.5) & glass
    return FoundSlide(
        whole=layout.whole & ~fill_holes(above(scores["label"], _PLAIN_LABEL)),
        glass=hull,
        bays=~inner(glass, 1, 0),
        surely_glass=surely_glass,
        may_be_glass=dilate(hull, border_cells),
        bare=bare,
        label=layout.label,
        glare=_confirmed_glare(glare, surely_glass, grey, glass_level, cell_um),
        cell_um=cell_um,
        glass_level=glass_level,
        slides=layout.slides,
        width_um=layout.width_um,
        is_sure=layout.is_sure,
        is_whole=layout.is_whole,
        is_label_missing=layout.is_label_missing,
    )


def _layout(scores: Mapping[str, Scores], cell_um: float) -> _Layout:
    cell_mm2 = (cell_um / 1000) ** 2
    cores = pieces_of(above(scores["core"], 0.5))
    if cores.areas.max(initial=0) * cell_mm2 >= _LEAST_CORE_MM2:
        return _layout_round(cores, scores, cell_um)
    everywhere = np.ones(scores["glass"].shape, bool)
    if np.count_nonzero(above(scores["label"], 0.5)) * cell_mm2 < _LEAST_LABEL_MM2:
        # A picture that shows only glass is all glass.
        return _Layout(whole=everywhere, glass=everywhere, label=~everywhere, is_sure=True)
    glass = fill_holes(above(scores["glass"], 0.5))
    label = above(scores["label"], _HINT_OF_LABEL)
    return _Layout(everywhere, glass, label, is_sure=_is_decided(scores["glass"], glass, everywhere))


def _layout_round(cores: Pieces, scores: Mapping[str, Scores], cell_um: float) -> _Layout:
    """That of the slide with the largest core."""
    core = cores.labels == cores.areas.argmax() + 1
    outline = Outline.round(core)
    label_end = outline.label_end(scores["label"])
    could_be_a_slide = outline.width * cell_um >= _NARROWEST_SLIDE_UM
    whole = outline.inside() if could_be_a_slide else np.ones_like(core)
    past_the_label = whole & ~label_end.found
    glass = _glass_of(core, above(scores["glass"], 0.5) & past_the_label)
    return _Layout(
        whole=whole,
        glass=glass,
        label=above(scores["label"], _HINT_OF_LABEL) | label_end.possible & whole,
        is_sure=_is_decided(scores["glass"], glass, core & past_the_label),
        slides=int(np.count_nonzero(cores.areas >= _RIVAL_CORE_SHARE * cores.areas.max())),
        width_um=outline.width * cell_um,
        is_whole=outline.is_whole,
        is_label_missing=outline.is_whole and not label_end.possible.any(),
    )


def inner(glass: Mask, border_cells: float, slides: int) -> Mask:
    """The glass less its border. Where a slide's outline is in view, its holder may be just past the frame's edge."""
    return cv2.erode(glass.view(np.uint8), square(border_cells), borderValue=int(not slides)).view(bool)


def finder_scores(finder: Model, picture: Rgb, um_per_px: float) -> Mapping[str, Scores]:
    coarse = to_model_scale(picture, um_per_px, finder.info.um_per_px or um_per_px)
    planes = finder(to_finder_input(coarse, padded_size(coarse, finder.info.multiple)))
    width, height = size_of(coarse)
    return dict(zip(finder.info.outputs, np.ascontiguousarray(planes[:, : height // 2, : width // 2]), strict=True))


def _glass_of(core: Mask, glass: Mask) -> Mask:
    """The glass that belongs to the slide with this core. What it encloses lies on it, whatever that looks like."""
    return fill_holes(pieces_of(glass).meeting(core))


def _lit(bare: Mask, grey: Grey) -> Mask:
    """The finder expects glass all along a slide, and can see it in black that software put there."""
    if not bare.any():
        return bare
    (brightest,) = percentiles(grey, (95,), bare)
    is_black = grey < _DARKEST_BARE_SHARE * brightest
    return bare & ~dilate(is_black, 1)


def _confirmed_glare(glare: Mask, surely_glass: Mask, grey: Grey, glass_level: float, cell_um: float) -> Mask:
    """The finder can see glare in a picture that is merely bright all over, and in a bright corner of the holder."""
    if not (glare.any() and glass_level):
        return glare
    is_bright = grey > min(_LEAST_GLARE_GAIN * glass_level, max(_NEARLY_WHITE, glass_level + _LEAST_GLARE_LEVELS))
    patches = pieces_of(glare)
    is_sizeable = patches.count_in(surely_glass) * (cell_um / 1000) ** 2 >= _LEAST_GLARE_MM2
    return patches.select(is_sizeable & (patches.count_in(is_bright) > 0))


def _is_decided(scores: Scores, glass: Mask, slide: Mask) -> bool:
    low, high = _UNDECIDED
    undecided = above(scores, low) & ~above(scores, high) & slide
    glass_cells = np.count_nonzero(glass)
    has_glass = glass_cells >= _LEAST_GLASS_SHARE * np.count_nonzero(slide)
    return bool(has_glass and np.count_nonzero(undecided) <= _MOST_UNDECIDED_SHARE * glass_cells)


def _convex_hull(mask: Mask) -> Mask:
    hull = np.zeros(mask.shape, np.uint8)
    if mask.any():
        cv2.fillConvexPoly(hull, cv2.convexHull(np.concatenate(outlines(mask))), 1)
    return hull.view(bool)
