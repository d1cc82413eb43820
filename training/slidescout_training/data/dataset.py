"""Load a lab's labelled slides, and split them by case."""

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

_NO_OVERLAYS = "none"
_MOST_UNSURE_SHARE = 0.5  # of the glass, on a slide that was annotated whole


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

    @property
    def held_out(self) -> list[Entry]:
        return [*self.validation, *self.test]


def load(entry: Entry, um_per_px: float | None = None, unmarked_is_clean: bool = False) -> Sample:
    slide = read_annotation(entry.file, entry.um_per_px or um_per_px)
    if unmarked_is_clean and has_unknown_artifacts(slide):
        is_unsure = slide.tissue_labels == UNSURE_TISSUE
        slide = replace(slide, artifacts=is_unsure * np.uint8(Artifact.UNSURE))
    return Sample(entry.file.name, entry.category, slide, _overlay_kinds(entry))


def _overlay_kinds(entry: Entry) -> tuple[str, ...]:
    if entry.overlays is None:
        return tuple(KINDS)
    kinds = [word for word in re.findall(r"\w+", entry.overlays) if word != _NO_OVERLAYS]
    if unknown := set(kinds) - set(KINDS):
        raise BadSettings(f"{entry.file}: overlays may be {', '.join(KINDS)} or {_NO_OVERLAYS}, not {min(unknown)!r}")
    return tuple(kinds)


def has_unknown_artifacts(slide: Labelled) -> bool:
    return bool((slide.artifacts == Artifact.UNSURE).all())


def is_mostly_unconfirmed(slide: Labelled) -> bool:
    """As a slide from the review page may be, where an operator has vouched for a few objects alone."""
    glass = slide.artifacts != Artifact.NOT_GLASS
    unsure = glass & (slide.tissue_labels == UNSURE_TISSUE)
    return bool(np.count_nonzero(unsure) > _MOST_UNSURE_SHARE * np.count_nonzero(glass))


def no_finer_than(slide: Labelled, um_per_px: float) -> Labelled:
    return slide.at_scale(max(um_per_px, slide.um_per_px))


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
        raise BadSettings("too few cases: some category needs two, besides any for the test, to train and to validate")
    return Splits(train, validation, test)


def _set_aside(entries: list[Entry], share: float) -> tuple[list[Entry], list[Entry]]:
    """The rest; and that share of each category's cases, but never a category's last one."""
    category_of = {entry.case: entry.category for entry in entries}
    categories = defaultdict(list)
    for case, category in category_of.items():
        categories[category].append(case)
    aside: set[str] = set()
    for cases in categories.values():
        wanted = max(1, round(share * len(cases))) if share else 0
        shuffled = sorted(cases, key=_lot)
        aside.update(shuffled[: min(wanted, len(cases) - 1)])
    rest = [entry for entry in entries if entry.case not in aside]
    return rest, [entry for entry in entries if entry.case in aside]


def _lot(case: str) -> bytes:
    return hashlib.sha256(case.encode(errors="replace")).digest()
