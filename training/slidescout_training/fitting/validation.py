"""The fixed slides that a run is judged on after each epoch, by the plans that the daemon's own code makes of them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from torch import nn

from slidescout import Planner
from slidescout.data import PlanOptions
from slidescout.detection import SHIPPED_FINDER, Detector, ModelInfo, Network, network_input
from slidescout.imaging import Array
from slidescout_training.data.dataset import Sample
from slidescout_training.data.prepared import flattened, glass_alone
from slidescout_training.data.scenes import SceneMaker
from slidescout_training.evaluation.metrics import score
from slidescout_training.evaluation.plan_scores import PlanScores, score_plan, total
from slidescout_training.fitting.judgement import Figures, Judged, Judgement, TorchNetwork
from slidescout_training.overlays.augment import OverlayAugmenter
from slidescout_training.recipe import Recipe

_WORST_SHOWN = 12
_RENDERED_FOR_EACH_IMAGE = 8  # at a rendered share of 1
_MOST_RENDERED = 150


class TissueValidation:
    """The held-out slides, with overlays as in training, and slides rendered from their tissue."""

    def __init__(self, samples: list[Sample], recipe: Recipe, overlays: OverlayAugmenter | None) -> None:
        self._recipe = recipe
        self._finder = Network(SHIPPED_FINDER)
        rng = np.random.default_rng(0)
        maker = SceneMaker(samples, recipe)
        if overlays:
            samples = [replace(one, slide=overlays(one.slide, one.overlay_kinds, rng)) for one in samples]
        count = min(_MOST_RENDERED, round(_RENDERED_FOR_EACH_IMAGE * len(samples) * recipe.rendered_share))
        self._samples = [*samples, *(maker.rendered(rng) for _ in range(count))]

    def network_inputs(self) -> list[Array]:
        info = self._recipe.model
        slides = (sample.slide for sample in self._samples)
        if info.um_per_px:
            slides = (glass_alone(slide).at_scale(info.um_per_px) for slide in slides)
        return [network_input(flattened(slide).image, info) for slide in slides]

    def judge(self, net: nn.Module, info: ModelInfo) -> Judgement:
        planner = Planner(detector=Detector(TorchNetwork(net, info), self._finder))
        judged = []
        plans = []
        for sample in self._samples:
            truth = sample.slide
            analysis = planner.analyse(truth.image, PlanOptions(um_per_px=truth.um_per_px))
            found = analysis.mask() > 0
            judged.append(Judged(sample, found, score(found, truth).iou))
            plans.append(score_plan(analysis.plan, truth, planner.config.scanner))
        sums = total(plans)
        ious = _mean_ious(judged)
        cost = sums.cost_seconds / sums.slides if self._recipe.choose_by == "plans" else 1 - ious["iou"]
        worst = sorted(judged, key=lambda one: one.iou)[:_WORST_SHOWN]
        return Judgement({"cost": cost, **_plan_figures(sums), **ious}, worst)


def _plan_figures(sums: PlanScores) -> Figures:
    return {
        "lost": sums.lost,
        "tiles": sums.tiles / max(sums.tiles_needed, 1),
        "good focus": sums.good_focus_points / max(sums.focus_points, 1),
        "reviews": sums.reviews,
    }


def _mean_ious(judged: Iterable[Judged]) -> Figures:
    ious = defaultdict(list)
    for one in judged:
        ious["iou"].append(one.iou)
        ious[f"iou {one.sample.category}"].append(one.iou)
    return {name: float(np.mean(values)) for name, values in sorted(ious.items())}
