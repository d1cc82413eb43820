"""Choose a run's weights and scan threshold, and write them as the daemon's model."""

from pathlib import Path
from typing import NamedTuple

import torch

from slidescout.detection import ModelInfo, Thresholds
from slidescout_training.export.to_onnx import Agreement, export
from slidescout_training.fitting.judgement import Figures
from slidescout_training.fitting.run_folder import BEST, LAST, splits_of
from slidescout_training.fitting.tasks import task_for
from slidescout_training.model import checkpoint
from slidescout_training.model.checkpoint import Checkpoint
from slidescout_training.recipe import Recipe


class Trial(NamedTuple):
    weights: str
    thresholds: Thresholds
    figures: Figures


class Exported(NamedTuple):
    agreement: Agreement
    trials: list[Trial]
    """From the one that was exported down."""


def export_run(recipe: Recipe, path: Path) -> Exported:
    """The run's best weights, calibrated and checked on its validation pictures."""
    validation = task_for(recipe, splits_of(recipe)).validation()
    weights = candidates(recipe)
    trials = []
    for name, saved in weights.items():
        for scan in recipe.scan_thresholds:
            thresholds = saved.info.thresholds.model_copy(update={"scan": scan})
            judgement = validation.judge(saved.net, with_thresholds(saved.info, thresholds))
            trials.append(Trial(name, thresholds, judgement.figures))
    trials.sort(key=lambda trial: trial.figures["cost"])
    chosen = chosen_by(trials[0], weights) if trials else next(iter(weights.values()))
    agreement = export(chosen, validation.network_inputs(), path, recipe.int8)
    if trials:
        save_beside(path, chosen)
    return Exported(agreement, trials)


def candidates(recipe: Recipe) -> dict[str, Checkpoint]:
    """Epochs are compared at one threshold, which suits some better than others.

    So if the recipe has thresholds to try, the last epoch is tried too, unless it is the best.
    """

    def load(name: str) -> Checkpoint:
        return checkpoint.load(recipe.out / name)._replace(info=recipe.model, extra={})

    if recipe.export_last:
        return {LAST: load(LAST)}
    best = load(BEST)
    if not recipe.scan_thresholds:
        return {BEST: best}
    last = load(LAST)
    is_one_epoch = all(map(torch.equal, best.net.parameters(), last.net.parameters()))
    return {BEST: best} if is_one_epoch else {BEST: best, LAST: last}


def chosen_by(trial: Trial, weights: dict[str, Checkpoint]) -> Checkpoint:
    saved = weights[trial.weights]
    return saved._replace(info=with_thresholds(saved.info, trial.thresholds))


def with_thresholds(info: ModelInfo, thresholds: Thresholds) -> ModelInfo:
    return info.model_copy(update={"thresholds": thresholds})


def save_beside(model: Path, chosen: Checkpoint) -> None:
    """The model's own checkpoint, for a later run to start from."""
    checkpoint.save(model.with_name(model.name + ".pt"), chosen)
