"""Score models side by side, through the daemon's own planner."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from slidescout import Planner
from slidescout.data import PlanOptions
from slidescout_training.data.dataset import Sample
from slidescout_training.evaluation.metrics import Scores, good_focus_points, score
from slidescout_training.overlays.augment import OverlayAugmenter
from slidescout_training.overlays.bank import OverlayBank
from slidescout_training.overlays.settings import OverlaySettings

Table = dict[str, dict[str, dict[str, Any]]]
"""Figures by category, then by model."""

ALL = "all"


def with_drawn_overlays(samples: Iterable[Sample], kinds: list[str]) -> Iterator[Sample]:
    """Three to six overlays a slide, from a seed that no preset trains on."""
    augment = OverlayAugmenter(OverlayBank.build(drawn=40, um_per_px=25, seed=2**32), OverlaySettings(count=(3, 6)))
    return (replace(sample, slide=augment(sample.slide, kinds)) for sample in samples)


def evaluate(planners: Mapping[str, Planner], samples: Iterable[Sample]) -> Table:
    """Pixel scores are taken over the images that hold tissue."""
    rows: dict[str, dict[str, list[tuple[Scores | None, list[bool]]]]] = defaultdict(lambda: defaultdict(list))
    for sample in samples:
        truth = sample.slide
        for name, planner in planners.items():
            analysis = planner.analyse(truth.image, PlanOptions(um_per_px=truth.um_per_px))
            row = (
                score(analysis.mask() > 0, truth) if truth.tissue.any() else None,
                good_focus_points(analysis.plan, truth),
            )
            for category in {sample.category, ALL}:
                rows[category][name].append(row)
    categories = sorted(rows, key=lambda category: (category == ALL, category))
    return {category: {name: _summary(results) for name, results in rows[category].items()} for category in categories}


def _summary(results: list[tuple[Scores | None, list[bool]]]) -> dict[str, Any]:
    scores = [one for one, _ in results if one]
    points = [good for _, own in results for good in own]
    summary: dict[str, Any] = {"images": len(results), "good_focus_points": sum(points), "focus_points": len(points)}
    for name, values in zip(Scores._fields, zip(*scores, strict=True), strict=False):
        summary[name] = {"mean": float(np.mean(values)), "sd": float(np.std(values))}
    return summary


def as_markdown(table: Table) -> str:
    """Mean and standard deviation over images."""
    rows = [["Category", "Model", "Sensitivity", "Precision", "F1", "IoU", "Good focus points"]]
    for category, models in table.items():
        for model, figures in models.items():
            means = [
                "{mean:.3f} ± {sd:.3f}".format(**figures[name]) if name in figures else "-" for name in Scores._fields
            ]
            rows.append(
                [
                    f"{category} ({figures['images']})",
                    model,
                    *means,
                    "{good_focus_points}/{focus_points}".format(**figures),
                ]
            )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)
