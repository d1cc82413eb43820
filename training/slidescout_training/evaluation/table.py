"""Scores summed up by category, as Markdown and as plain data."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from slidescout_training.evaluation.metrics import MaskScores
from slidescout_training.evaluation.plan_scores import PlanScores, total
from slidescout_training.evaluation.scoring import SlideScores

ALL = "all"


class Spread(NamedTuple):
    mean: float
    sd: float

    def __str__(self) -> str:
        return f"{self.mean:.3f} ± {self.sd:.3f}"


class Summary(NamedTuple):
    plans: PlanScores
    masks: dict[str, Spread]
    """Each of `MaskScores`, over the images that hold tissue; empty if none does."""


Table = dict[str, dict[str, Summary]]
"""By category, then by model."""


def summarise(slides: Sequence[SlideScores]) -> Summary:
    with_tissue = np.array([slide.mask for slide in slides if slide.plan.images_with_tissue])
    masks = {}
    for name, values in zip(MaskScores._fields, with_tissue.T, strict=False):
        masks[name] = Spread(float(values.mean()), float(values.std()))
    return Summary(total(slide.plan for slide in slides), masks)


def by_category(scores: Mapping[str, Sequence[SlideScores]]) -> Table:
    categories = {slide.category for slides in scores.values() for slide in slides}
    table: Table = {}
    for category in [*sorted(categories - {ALL}), ALL]:
        table[category] = {}
        for model, slides in scores.items():
            table[category][model] = summarise([slide for slide in slides if category in (slide.category, ALL)])
    return table


def as_data(table: Table) -> dict[str, dict[str, Any]]:
    return {
        category: {model: _figures(summary) for model, summary in models.items()} for category, models in table.items()
    }


def _figures(summary: Summary) -> dict[str, Any]:
    means = {"covered": summary.plans.mean_covered, "reach": summary.plans.mean_reach}
    spreads = {name: spread._asdict() for name, spread in summary.masks.items()}
    return summary.plans._asdict() | means | spreads


def plans_as_markdown(table: Table) -> str:
    rows = []
    for category, models in table.items():
        for model, summary in models.items():
            rows.append(_heading(category, model, summary) | _plan_cells(summary.plans))
    return markdown(rows)


def masks_as_markdown(table: Table) -> str:
    rows = []
    for category, models in table.items():
        for model, summary in models.items():
            rows.append(_heading(category, model, summary) | _mask_cells(summary))
    return markdown(rows)


def _heading(category: str, model: str, summary: Summary) -> dict[str, str]:
    return {"Slides": f"{category} ({summary.plans.images})", "Model": model}


def _plan_cells(plans: PlanScores) -> dict[str, str]:
    return {
        "Pieces lost": f"{plans.lost}/{plans.pieces}",
        "Silent": str(plans.silent),
        "Covered": f"{plans.mean_covered:.4f}",
        "Pale scanned": f"{plans.pale_scanned_share:.3f}" if plans.pale_mm2 else "-",
        "Tiles": f"{plans.tile_ratio:.2f}x" if plans.tiles_needed else "-",
        "Stray": str(plans.stray_tiles),
        "Good focus": f"{plans.good_focus_points}/{plans.focus_points}",
        "Reach": f"{plans.mean_reach:.3f}",
        "Clean blanks": f"{plans.clean_blank_fields}/{plans.blank_fields}",
        "Unserved": str(plans.unserved),
        "Review": str(plans.reviews),
    }


def _mask_cells(summary: Summary) -> dict[str, str]:
    titles = {"sensitivity": "Sensitivity", "precision": "Precision", "f1": "F1", "iou": "IoU"}
    cells = {title: str(summary.masks.get(name, "-")) for name, title in titles.items()}
    return cells | {"Pale found": f"{summary.plans.pale_found_share:.3f}" if summary.plans.pale_mm2 else "-"}


def markdown(rows: Sequence[Mapping[str, str]]) -> str:
    """Each row gives its cells by their columns' titles."""
    lines = [list(rows[0]), *(list(row.values()) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    padded = [map(str.ljust, line, widths) for line in lines]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in padded)
