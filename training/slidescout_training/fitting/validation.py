"""The fixed slides that a run is judged on after each epoch, by the plans that the daemon's own code makes of them."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from torch import nn

from slidescout.detection import ModelInfo, network_input
from slidescout.imaging import Array
from slidescout_training.data.dataset import Sample
from slidescout_training.data.prepared import flattened, glass_alone
from slidescout_training.evaluation.metrics import score_mask
from slidescout_training.evaluation.plan_scores import PlanScores, score_plan, total
from slidescout_training.evaluation.scoring import load_finder, plan_and_mask, planner_with
from slidescout_training.evaluation.truth import Truth
from slidescout_training.fitting.judgement import Figures, Judged, Judgement, TorchNetwork
from slidescout_training.recipe import Recipe

_WORST_SHOWN = 12


class TissueValidation:
    def __init__(self, samples: list[Sample], recipe: Recipe) -> None:
        self._samples = samples
        self._recipe = recipe
        self._finder = load_finder(recipe.finder_model)

    def network_inputs(self) -> list[Array]:
        info = self._recipe.model
        inputs = []
        for sample in self._samples:
            slide = sample.slide
            if info.um_per_px:
                slide = glass_alone(slide).at_scale(info.um_per_px)
            inputs.append(network_input(flattened(slide).image, info))
        return inputs

    def judge(self, net: nn.Module, info: ModelInfo) -> Judgement:
        planner = planner_with(TorchNetwork(net, info), self._finder)
        judged = []
        plans = []
        for sample in self._samples:
            plan, found = plan_and_mask(planner, sample.slide)
            judged.append(Judged(sample, found, score_mask(found, sample.slide).iou))
            plans.append(score_plan(plan, found, Truth(sample.slide)))
        sums = total(plans)
        ious = _mean_ious(judged)
        cost = sums.mean_cost_seconds if self._recipe.choose_by == "plans" else 1 - ious["iou"]
        worst = sorted(judged, key=lambda one: one.iou)[:_WORST_SHOWN]
        return Judgement({"cost": cost, **plan_figures(sums), **ious}, worst)


def plan_figures(sums: PlanScores) -> Figures:
    return {
        "lost": sums.lost,
        "tiles": sums.tile_ratio,
        "good focus": sums.good_focus_share,
        "reviews": sums.reviews,
        "pale found": sums.pale_found_share,
    }


def _mean_ious(judged: Iterable[Judged]) -> Figures:
    ious = defaultdict(list)
    for one in judged:
        ious["iou"].append(one.iou)
        ious[f"iou {one.sample.category}"].append(one.iou)
    return {name: float(np.mean(values)) for name, values in sorted(ious.items())}
