"""Find what is wrong with a lab's labelled slides, before anything is learnt from them."""

import unicodedata
from collections import defaultdict
from typing import NamedTuple

import cv2
import numpy as np
import xxhash

from slidescout import Planner
from slidescout.data import Artifact, PlanOptions
from slidescout.errors import SlideScoutError
from slidescout.imaging import Mask, dilate, erode
from slidescout.labelled import Entry, Labelled
from slidescout_training.data import dataset
from slidescout_training.data.annotation import open_annotation

BLANK_CATEGORY = "blank"

_UM_PER_PX = 100
_EDGE_BAND_PX = 3
_MOST_FRAME_SHARE = 0.5  # of the picture's border that a mask may take without suspicion
_BRIGHTER = 1.02
_OPAQUE = 0.25  # of the light beside it: a holder, and no tissue
_WHOLE_SLIDE_UM = 60_000
_MOST_SLIDE_SHARE = 0.95  # not even a smear covers the label
_PLAINLY_STAINED = 0.8  # of the glass's light
_LEAST_COLOUR = 0.12  # between two channels, of the glass's light
_LEAST_OVERLOOKED_MM2 = 1.0
_OVERLOOKED_FACTOR = 2  # times what the model wrongly finds on most of the other slides
_MOST_COMPARED = 12


class Findings(NamedTuple):
    faults: list[str]
    """Each names its file, and what to do."""
    notes: list[str]


def check_data(entries: list[Entry], um_per_px: float | None, needs_labels: bool = False) -> Findings:
    """`needs_labels` is for the slide finder, which would take an unmarked label for glass."""
    faults = _cases_spelt_two_ways(entries)
    first_with: dict[int, Entry] = {}
    marked = []
    empty = []
    for entry in entries:
        try:
            annotation = open_annotation(entry.file, entry.um_per_px or um_per_px)
        except SlideScoutError as error:
            faults.append(str(error))
            continue
        slide = annotation.slide
        first = first_with.setdefault(xxhash.xxh3_128_intdigest(slide.image.tobytes()), entry)
        if first is not entry:
            faults.append(_duplicate(first, entry))
        elif annotation.is_unedited_draft:
            faults.append(f"{annotation.file} is an unedited draft: correct it, or rename its layer 'mask checked'")
        elif _is_inverted(dataset.no_finer_than(slide, _UM_PER_PX)):
            faults.append(f"{annotation.file} marks the glass, so its mask seems inverted: specimen must be white")
        elif needs_labels and dataset.has_unknown_artifacts(slide):
            faults.append(f"{annotation.file} needs its label and holder marked, to train a slide finder")
        elif slide.tissue.any():
            marked.append(entry)
        elif not slide.tissue_labels.any() and entry.category.casefold() != BLANK_CATEGORY:
            empty.append(entry)
    if not marked and not faults:
        return Findings(["none of the masks marks any tissue: specimen must be white"], [])
    of_empty = _check_empty_masks(empty, marked[:_MOST_COMPARED], um_per_px)
    return Findings(faults + of_empty.faults, of_empty.notes)


def _cases_spelt_two_ways(entries: list[Entry]) -> list[str]:
    """They would count as two patients, and could be trained on and held out at once."""
    spellings = defaultdict(set)
    for entry in entries:
        spellings[unicodedata.normalize("NFKC", entry.case).casefold()].add(entry.case)
    return [
        f"the cases {' and '.join(map(repr, sorted(names)))} differ only in letter case: spell one case one way"
        for names in spellings.values()
        if len(names) > 1
    ]


def _duplicate(first: Entry, second: Entry) -> str:
    if first.file.resolve() == second.file.resolve():
        return f"{second.file} is listed twice: keep one row"
    return f"{second.file} is the same picture as {first.file}: keep one of them"


def _is_inverted(slide: Labelled) -> bool:
    """Such a mask runs round the picture's border, and at its edge it is brighter than what it leaves out."""
    tissue = slide.tissue
    border = np.concatenate([tissue[0], tissue[-1], tissue[:, 0], tissue[:, -1]])
    if border.mean() <= _MOST_FRAME_SHARE:
        return False
    if tissue.mean() > _MOST_SLIDE_SHARE and max(tissue.shape) * slide.um_per_px > _WHOLE_SLIDE_UM:
        return True
    inside = tissue & ~erode(tissue, _EDGE_BAND_PX)
    outside = dilate(tissue, _EDGE_BAND_PX) & (slide.tissue_labels == 0) & ~slide.marked
    if not (inside.any() and outside.any()):
        return False
    grey = cv2.cvtColor(slide.image, cv2.COLOR_RGB2GRAY)
    light_inside = grey[inside].mean()
    light_outside = grey[outside].mean()
    return bool(_OPAQUE * light_inside < light_outside < light_inside / _BRIGHTER)


def _check_empty_masks(empty: list[Entry], marked: list[Entry], um_per_px: float | None) -> Findings:
    """A slide may well be blank. The shipped model has a say in that, as far as it is right on the lab's others."""
    findings = Findings([], [])
    if not empty:
        return findings
    planner = Planner()
    mistaken_mm2 = [_overlooked_mm2(planner, dataset.load(entry, um_per_px).slide) for entry in marked]
    most_mm2 = max(_LEAST_OVERLOOKED_MM2, _OVERLOOKED_FACTOR * float(np.percentile(mistaken_mm2 or [0], 75)))
    for entry in empty:
        area_mm2 = _overlooked_mm2(planner, dataset.load(entry, um_per_px).slide)
        if area_mm2 <= most_mm2:
            findings.notes.append(f"{entry.file} has an empty mask, and is taken for a blank slide")
            continue
        findings.faults.append(
            f"{entry.file} has an empty mask, but {area_mm2:.0f} mm2 of it looks like tissue: "
            f"mark that, or give the slide the category '{BLANK_CATEGORY}' in the manifest"
        )
    return findings


def _overlooked_mm2(planner: Planner, slide: Labelled) -> float:
    """What is plainly stained, and tissue to the model, and not marked."""
    found: Mask = planner.analyse(slide.image, PlanOptions(um_per_px=slide.um_per_px)).mask() > 0
    unmarked = found & (slide.tissue_labels == 0) & (slide.artifacts != Artifact.NOT_GLASS)
    pixels = slide.image[unmarked]
    light = pixels / slide.glass()
    is_stained = light.min(axis=1) < _PLAINLY_STAINED
    if np.ptp(pixels, axis=1).any():  # a colour camera tells a stain from a smudge
        is_stained &= np.ptp(light, axis=1) > _LEAST_COLOUR
    return int(np.count_nonzero(is_stained)) * (slide.um_per_px / 1000) ** 2
