"""A run's folder: its files, and what it says of the run."""

import json
from dataclasses import replace
from pathlib import Path

from slidescout.data import validated
from slidescout.errors import BadSettings
from slidescout.files import read_json, write_whole
from slidescout.labelled import Entry, find_entries
from slidescout_training.data import dataset
from slidescout_training.data.dataset import Sample, Splits
from slidescout_training.model import checkpoint
from slidescout_training.recipe import Recipe

START = "start.pt"
LAST = "last.pt"
BEST = "best.pt"
MODEL = "model.onnx"
REFUSED = "refused.onnx"
RECIPE = "recipe.json"
SPLIT = "split.json"
TRAINING_IMAGES = "training images"
"""The key under which the last checkpoint names them."""

_LARGEST_ZOOM = 1.5
_USUAL_UM_PER_PX = 50
_COARSEST_SCENE_UM_PER_PX = 150


def write_json(path: Path, data: object) -> None:
    write_whole(path, json.dumps(data, indent=1).encode())


def is_run(folder: Path) -> bool:
    return (folder / RECIPE).exists()


def recipe_of(run: Path) -> Recipe:
    """With `out` set to where the folder is now."""
    if not is_run(run):
        raise BadSettings(f"{run} is not the folder of a run: it has no {RECIPE}")
    return validated(Recipe, read_json(run / RECIPE), run / RECIPE).model_copy(update={"out": run})


def store(recipe: Recipe, splits: Splits) -> None:
    """The recipe's paths are made absolute. The split's are relative to its data, so that those can move."""
    paths = {key: value.resolve() for key, value in recipe if isinstance(value, Path)}
    write_whole(recipe.out / RECIPE, recipe.model_copy(update=paths).model_dump_json(indent=1).encode())
    write_json(recipe.out / SPLIT, _as_data(splits, recipe.data))


def _as_data(splits: Splits, data: Path) -> dict[str, list[dict[str, object]]]:
    def row(entry: Entry) -> dict[str, object]:
        file = entry.file.relative_to(data) if entry.file.is_relative_to(data) else entry.file
        return entry.model_dump(exclude_defaults=True) | {"file": file.as_posix()}

    return {name: [row(entry) for entry in entries] for name, entries in splits._asdict().items()}


def split_afresh(recipe: Recipe) -> Splits:
    return dataset.split(find_entries(recipe.data), recipe.test_share, recipe.validation_share)


def splits_of(recipe: Recipe) -> Splits:
    """The slides as the run divided them, whatever has been added to its data since."""
    path = recipe.out / SPLIT
    if not path.exists():
        return _recovered_splits(recipe)
    stored = read_json(path)
    if not isinstance(stored, dict) or set(stored) != set(Splits._fields):
        raise BadSettings(f"{path} must list the slides of {', '.join(Splits._fields)}")

    def entry_of(row: object) -> Entry:
        entry = validated(Entry, row, path)
        return entry.model_copy(update={"file": recipe.data / entry.file})

    return Splits(**{name: [entry_of(row) for row in rows] for name, rows in stored.items()})


def _recovered_splits(recipe: Recipe) -> Splits:
    """Version 0.1 stored no split, but its last checkpoint names what it trained on. No such case is held out."""
    fresh = split_afresh(recipe)
    if not (recipe.out / LAST).exists():
        return fresh
    names = checkpoint.load(recipe.out / LAST).extra["recipe"][TRAINING_IMAGES]
    entries = [*fresh.train, *fresh.held_out]
    trained = {entry.case for entry in entries if entry.file.name in names}
    test = [entry for entry in fresh.test if entry.case not in trained]
    validation = [entry for entry in fresh.train + fresh.validation if entry.case not in trained]
    return Splits([entry for entry in entries if entry.case in trained], validation, test)


def finest_um_per_px(recipe: Recipe) -> float:
    """Slides are held no finer than the largest zoom needs, so that a thousand 4 MP previews fit in memory."""
    return min(recipe.model.um_per_px or _USUAL_UM_PER_PX, _COARSEST_SCENE_UM_PER_PX) / _LARGEST_ZOOM


def load_samples(entries: list[Entry], recipe: Recipe) -> list[Sample]:
    samples = (dataset.load(entry, recipe.um_per_px, recipe.unmarked_is_clean) for entry in entries)
    return [replace(sample, slide=dataset.no_finer_than(sample.slide, finest_um_per_px(recipe))) for sample in samples]
