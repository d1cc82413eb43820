"""What can be done with a run's folder once it holds weights."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from slidescout.data import validated
from slidescout.detection import ModelInfo
from slidescout.errors import BadSettings
from slidescout.files import read_json
from slidescout.labelled import find_entries
from slidescout_training.data import dataset
from slidescout_training.export.to_onnx import Agreement, export
from slidescout_training.fitting.judgement import Figures
from slidescout_training.fitting.run import BEST, LAST, RECIPE, load_samples
from slidescout_training.fitting.tasks import task_for
from slidescout_training.model import checkpoint
from slidescout_training.recipe import Recipe


def recipe_of(run: Path) -> Recipe:
    if not (run / RECIPE).exists():
        raise BadSettings(f"{run} is not the folder of a run: it has no {RECIPE}")
    return validated(Recipe, read_json(run / RECIPE), run / RECIPE)


def splits_of(recipe: Recipe) -> dataset.Splits:
    return dataset.split(find_entries(recipe.data), recipe.test_share, recipe.validation_share)


class Trial(NamedTuple):
    weights: str
    scan_threshold: float
    figures: Figures


class Exported(NamedTuple):
    agreement: Agreement
    trials: list[Trial]
    """From the one that was exported down."""


def export_run(run: Path, path: Path, int8: bool | None = None) -> Exported:
    """The run's best weights, calibrated and checked on its validation pictures.

    Epochs are compared at one threshold, which suits some better than others. So if the recipe has thresholds to try,
    the last epoch is tried too, and the winner is also saved as a checkpoint beside the model.
    """
    recipe = recipe_of(run)
    validation = task_for(recipe).validation(load_samples(splits_of(recipe).validation, recipe))
    trials = []
    for name in (BEST, LAST) if recipe.scan_thresholds else ():
        net = checkpoint.load(run / name).net
        for scan in recipe.scan_thresholds:
            trials.append(Trial(name, scan, validation.judge(net, _with_scan(recipe.model, scan)).figures))
    trials.sort(key=lambda trial: trial.figures["cost"])
    name, scan, _ = trials[0] if trials else Trial(BEST, recipe.model.thresholds.scan, {})
    chosen = checkpoint.load(run / name)._replace(info=_with_scan(recipe.model, scan), extra={})
    agreement = export(chosen, validation.network_inputs(), path, recipe.int8 if int8 is None else int8)
    if trials:
        checkpoint.save(path.with_name(path.name + ".pt"), chosen)
    return Exported(agreement, trials)


def _with_scan(info: ModelInfo, scan: float) -> ModelInfo:
    return info.model_copy(update={"thresholds": info.thresholds.model_copy(update={"scan": scan})})


def held_out(
    source: Path, um_per_px: float | None, category: str | None
) -> tuple[Iterator[dataset.Sample], str, list[str]]:
    """The slides to score, what they are in words, and the run's own model if `source` is a run's folder."""
    if (source / RECIPE).exists():
        recipe = recipe_of(source)
        splits = splits_of(recipe)
        um_per_px = um_per_px or recipe.um_per_px
        own_model = [str(source / "model.onnx")]
        entries = splits.test or splits.validation
        about = "Validation slides, which chose the epoch"
    else:
        entries = find_entries(source)
        about = "All slides"
        own_model = []
        splits = dataset.Splits([], [], [entry for entry in entries if entry.split == "test"])
    chosen = [entry for entry in splits.test or entries if category in (None, entry.category)]
    if not chosen:
        raise BadSettings(f"{source} has no slide to score" + (f" in the category {category!r}" if category else ""))
    return (dataset.load(entry, um_per_px) for entry in chosen), "Test slides" if splits.test else about, own_model
