"""Find a lab's labelled slides, and split them by case."""

import hashlib
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from slidescout.data import Artifact
from slidescout.errors import BadSettings
from slidescout.labelled import UNSURE_TISSUE, Entry, Labelled
from slidescout_training.data.annotation import read_annotation
from slidescout_training.overlays.bank import KINDS


@dataclass(frozen=True)
class Sample:
    name: str
    category: str
    slide: Labelled
    overlay_kinds: tuple[str, ...] = tuple(KINDS)


class Splits(NamedTuple):
    train: list[Entry]
    validation: list[Entry]
    test: list[Entry]


def load(entry: Entry, um_per_px: float | None = None, unmarked_is_clean: bool = False) -> Sample:
    slide = read_annotation(entry.file, entry.um_per_px or um_per_px)
    if unmarked_is_clean and (slide.artifacts == Artifact.UNSURE).all():
        slide = replace(slide, artifacts=(slide.tissue_labels == UNSURE_TISSUE) * np.uint8(Artifact.UNSURE))
    kinds = tuple(KINDS) if entry.overlays is None else tuple(re.findall(r"\w+", entry.overlays))
    if unknown := set(kinds) - {*KINDS, "none"}:
        raise BadSettings(f"{entry.file}: overlays may be {', '.join(KINDS)} or none, not {min(unknown)!r}")
    return Sample(entry.file.name, entry.category, slide, tuple(kind for kind in kinds if kind != "none"))


def split(entries: list[Entry], test_share: float, validation_share: float) -> Splits:
    """No case is in two splits. The split depends on the cases' names alone, so runs can be compared."""
    test = [entry for entry in entries if entry.split == "test"]
    rest = [entry for entry in entries if entry.split != "test"]
    if shared := {entry.case for entry in test} & {entry.case for entry in rest}:
        raise BadSettings(f"the case {min(shared)!r} is in both the train and the test split of the manifest")
    if not test:
        rest, test = _set_aside(rest, test_share)
    train, validation = _set_aside(rest, validation_share)
    if not train or not validation:
        raise BadSettings("too few cases: training and validation need one each, besides any for the test")
    return Splits(train, validation, test)


def _set_aside(entries: list[Entry], share: float) -> tuple[list[Entry], list[Entry]]:
    """That share of each category's cases, but never a category's last one."""
    categories = defaultdict(list)
    for case, category in {entry.case: entry.category for entry in entries}.items():
        categories[category].append(case)
    aside: set[str] = set()
    for cases in categories.values():
        count = min(len(cases) - 1, max(round(share * len(cases)), share > 0))
        aside.update(sorted(cases, key=lambda case: hashlib.sha256(case.encode(errors="replace")).digest())[:count])
    return [entry for entry in entries if entry.case not in aside], [entry for entry in entries if entry.case in aside]
