"""Which slides to score, given a folder of slides or of a run."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from slidescout.errors import BadSettings
from slidescout.labelled import Entry, find_entries
from slidescout_training.data.dataset import Sample
from slidescout_training.fitting.run_folder import MODEL, REFUSED, is_run, recipe_of, splits_of
from slidescout_training.overlays.augment import OverlayAugmenter
from slidescout_training.overlays.bank import OverlayBank
from slidescout_training.overlays.settings import OverlaySettings

_TEST = "Test slides"
_OVERLAY_SEED = 2**32  # no preset trains on it


class ToScore(NamedTuple):
    entries: list[Entry]
    title: str
    models: tuple[Path, ...] = ()
    """The run's own, with the two settings that it was made with."""
    finder_model: Path | None = None
    um_per_px: float | None = None


def slides_to_score(source: Path) -> ToScore:
    if is_run(source):
        return _held_out_by(source)
    entries = find_entries(source)
    if test := [entry for entry in entries if entry.split == "test"]:
        return ToScore(test, _TEST)
    return ToScore(entries, "All slides")


def _held_out_by(run: Path) -> ToScore:
    recipe = recipe_of(run)
    splits = splits_of(recipe)
    models = tuple(run / name for name in (MODEL, REFUSED) if (run / name).exists())
    if not models:
        raise BadSettings(f"{run} holds no model yet: finish the run, or export it")
    title = _TEST if splits.test else "Validation slides, which chose the epoch"
    return ToScore(splits.test or splits.validation, title, models, recipe.finder_model, recipe.um_per_px)


def with_drawn_overlays(samples: Iterable[Sample], kinds: list[str]) -> Iterator[Sample]:
    """Three to six overlays a slide."""
    bank = OverlayBank.build(drawn=40, um_per_px=25, seed=_OVERLAY_SEED)
    augment = OverlayAugmenter(bank, OverlaySettings(count=(3, 6)))
    return (replace(sample, slide=augment(sample.slide, kinds)) for sample in samples)
