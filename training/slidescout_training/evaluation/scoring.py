"""Score models side by side, through the daemon's own planner."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple, TypeVar

from slidescout import Planner
from slidescout.data import Plan, PlanOptions
from slidescout.detection import SHIPPED_FINDER, SHIPPED_MODEL, Detector, Model, Network
from slidescout.errors import BadSettings
from slidescout.imaging import Mask
from slidescout.labelled import Labelled
from slidescout_training.data.dataset import Sample
from slidescout_training.evaluation.metrics import MaskScores, score_mask
from slidescout_training.evaluation.plan_scores import PlanScores, score_plan
from slidescout_training.evaluation.truth import Truth

Name = TypeVar("Name")


class SlideScores(NamedTuple):
    category: str
    mask: MaskScores
    plan: PlanScores


def load_finder(path: Path | None, threads: int | None = None) -> Network:
    finder = Network(path or SHIPPED_FINDER, threads)
    if not finder.info.finds_slides:
        raise BadSettings(f"{path} is no slide finder")
    return finder


def planner_with(model: Model, finder: Model) -> Planner:
    """A planner with the default settings. If `model` is itself a slide finder, it takes that one's place."""
    if model.info.finds_slides:
        return Planner(detector=Detector(Network(SHIPPED_MODEL), model))
    return Planner(detector=Detector(model, finder))


def plan_and_mask(planner: Planner, slide: Labelled) -> tuple[Plan, Mask]:
    analysis = planner.analyse(slide.image, PlanOptions(um_per_px=slide.um_per_px))
    return analysis.plan, analysis.mask() > 0


def score_slides(planners: Mapping[Name, Planner], samples: Iterable[Sample]) -> dict[Name, list[SlideScores]]:
    """Only one slide is held at a time."""
    scores: dict[Name, list[SlideScores]] = {name: [] for name in planners}
    for sample in samples:
        truth = Truth(sample.slide)
        for name, planner in planners.items():
            plan, found = plan_and_mask(planner, sample.slide)
            mask_scores = score_mask(found, sample.slide)
            scores[name].append(SlideScores(sample.category, mask_scores, score_plan(plan, found, truth)))
    return scores
