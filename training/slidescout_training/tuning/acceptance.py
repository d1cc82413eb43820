"""The end of a fine-tune: choose its model by the plans, and write it only if it is no worse than its start."""

import copy
import tempfile
from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import NamedTuple

from slidescout import Planner
from slidescout.detection import SHIPPED_FINDER, SHIPPED_MODEL, Model, Network, Thresholds
from slidescout.files import write_whole
from slidescout.imaging import Array
from slidescout.labelled import Entry
from slidescout_training.data import dataset
from slidescout_training.evaluation import comparison
from slidescout_training.evaluation.plan_scores import total
from slidescout_training.evaluation.rendered import rendered_slides
from slidescout_training.evaluation.scoring import Name, SlideScores, load_finder, planner_with, score_slides
from slidescout_training.evaluation.table import Table, summarise
from slidescout_training.export.to_onnx import export
from slidescout_training.fitting.exporting import Exported, Trial, candidates, chosen_by, save_beside, with_thresholds
from slidescout_training.fitting.judgement import TorchNetwork
from slidescout_training.fitting.run_folder import MODEL, REFUSED, START, splits_of, write_json
from slidescout_training.fitting.tasks import task_for
from slidescout_training.fitting.validation import plan_figures
from slidescout_training.model import checkpoint
from slidescout_training.model.checkpoint import Checkpoint
from slidescout_training.recipe import Recipe
from slidescout_training.tuning.regressions import regression_sheet

REFUSED_PICTURE = "refused.jpg"
REFUSED_NAMES = "refused.json"

_MOST_CALIBRATION_IMAGES = 24
_MOST_SHOWN = 6  # of each set of slides
_WORTH_OF_CAUTION_SECONDS = 10  # a slide: the rules that back the network up are given up only for more


class Verdict(NamedTuple):
    exported: Exported
    table: Table
    """Both models, on the lab's held-out slides and on the rendered ones."""
    faults: list[str]
    """If there is any, the model was refused."""
    slides_not_found: int
    """Of the lab's held-out slides, with the new model."""


class _Scored(NamedTuple):
    own: list[SlideScores]
    rendered: list[SlideScores]

    def faults_against(self, start: "_Scored") -> list[str]:
        own = comparison.faults(start.own, self.own, is_own=True)
        rendered = comparison.faults(start.rendered, self.rendered, is_own=False)
        faults = [f"on the held-out slides {fault}" for fault in own]
        return faults + [f"on the rendered slides {fault}" for fault in rendered]


class Acceptance:
    """Every figure is of an ONNX file as the daemon will run it, on pictures at their own resolution."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe
        self._splits = splits_of(recipe)
        self._finder = load_finder(recipe.finder_model)
        self._start = planner_with(self._start_model(), self._finder)

    def _start_model(self) -> Model:
        if self._recipe.start_from == "shipped":
            return Network(SHIPPED_FINDER if self._recipe.model.finds_slides else SHIPPED_MODEL)
        start = checkpoint.load(self._recipe.out / START)
        return TorchNetwork(start.net, start.info)

    def export(self, path: Path) -> Verdict:
        """`path` is left as it was if the model is refused."""
        recipe = self._recipe
        weights = candidates(recipe)
        images = task_for(recipe, self._splits).validation().network_inputs()[:_MOST_CALIBRATION_IMAGES]
        with tempfile.TemporaryDirectory() as folder:
            scratch = Path(folder) / MODEL
            trials = self._trials(weights, images, scratch)
            chosen = chosen_by(trials[0], weights)
            agreement = export(chosen, images, scratch, recipe.int8)
            new = planner_with(Network(scratch), self._finder)
            model = scratch.read_bytes()

        scored = self._score({"start": self._start, "new": new}, self._splits.held_out)
        faults = scored["new"].faults_against(scored["start"])
        for name in (REFUSED, REFUSED_PICTURE, REFUSED_NAMES):
            (recipe.out / name).unlink(missing_ok=True)
        if faults:
            write_whole(recipe.out / REFUSED, model)
            self._show_why(new, scored["start"], scored["new"])
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(path, model)
            save_beside(path, chosen)
        table = {
            "held out": {name: summarise(scores.own) for name, scores in scored.items()},
            "rendered": {name: summarise(scores.rendered) for name, scores in scored.items()},
        }
        return Verdict(Exported(agreement, trials), table, faults, table["held out"]["new"].plans.slides_not_found)

    def _trials(self, weights: dict[str, Checkpoint], images: list[Array], scratch: Path) -> list[Trial]:
        """From the best down: those that would be accepted come first. The test split has no say in this."""
        recipe = self._recipe
        planners = {}
        for name, saved in weights.items():
            export(saved, images, scratch, recipe.int8)
            network = Network(scratch)
            for thresholds in _thresholds_to_try(recipe):
                variant = copy.copy(network)
                variant.info = with_thresholds(network.info, thresholds)
                planners[name, thresholds] = planner_with(variant, self._finder)
        the_start = (START, recipe.model.thresholds)
        scored = self._score({the_start: self._start} | planners, self._splits.validation)
        start = scored.pop(the_start)

        trials = []
        for (name, thresholds), scores in scored.items():
            own = total(slide.plan for slide in scores.own)
            rendered = total(slide.plan for slide in scores.rendered)
            figures = {
                "cost": (own.mean_cost_seconds + rendered.mean_cost_seconds) / 2,
                "faults": len(scores.faults_against(start)),
                **plan_figures(own),
                "lost rendered": rendered.lost,
            }
            trials.append(Trial(name, thresholds, figures))
        return sorted(trials, key=_rank)

    def _score(self, planners: Mapping[Name, Planner], entries: list[Entry]) -> dict[Name, _Scored]:
        own = score_slides(planners, (dataset.load(entry, self._recipe.um_per_px) for entry in entries))
        rendered = score_slides(planners, rendered_slides(self._recipe.compare_on))
        return {name: _Scored(own[name], rendered[name]) for name in planners}

    def _show_why(self, planner: Planner, start: _Scored, new: _Scored) -> None:
        """The slides that have suffered most. Their names can be case numbers, so they stand beside the picture."""
        recipe = self._recipe
        samples = []
        if comparison.faults(start.own, new.own, is_own=True):
            entries = self._splits.held_out
            worst = comparison.most_harmed(start.own, new.own)[:_MOST_SHOWN]
            samples += [dataset.load(entries[index], recipe.um_per_px) for index in worst]
        if comparison.faults(start.rendered, new.rendered, is_own=False):
            worst = comparison.most_harmed(start.rendered, new.rendered)[:_MOST_SHOWN]
            samples += [rendered_slides(recipe.compare_on)[index] for index in worst]
        write_whole(recipe.out / REFUSED_PICTURE, regression_sheet(samples, self._start, planner))
        write_json(recipe.out / REFUSED_NAMES, [sample.name for sample in samples])


def _thresholds_to_try(recipe: Recipe) -> list[Thresholds]:
    given = recipe.model.thresholds
    if recipe.model.finds_slides:
        return [given]
    pairs = product(recipe.scan_thresholds or [given.scan], (False, True))
    return [given.model_copy(update={"scan": scan, "knows_the_glass": knows}) for scan, knows in pairs]


def _rank(trial: Trial) -> tuple[float, float]:
    cost_seconds = trial.figures["cost"] + _WORTH_OF_CAUTION_SECONDS * trial.thresholds.knows_the_glass
    return trial.figures["faults"], cost_seconds
