"""The published method's table: the same network, trained without overlays and with them."""

from statistics import harmonic_mean

from slidescout_training.evaluation.table import Summary, Table, markdown


def ablation_as_markdown(table: Table) -> str:
    rows = []
    for category, models in table.items():
        images = max(summary.plans.images for summary in models.values())
        cells = {model: _cell(summary) for model, summary in models.items()}
        rows.append({"Slides": f"{category} ({images})"} | cells)
    return markdown(rows)


def _cell(summary: Summary) -> str:
    """As published, the F1 is that of the two means, and not the mean of each slide's."""
    if not summary.masks:
        return "-"
    sensitivity = summary.masks["sensitivity"]
    precision = summary.masks["precision"]
    return f"{sensitivity} / {precision} / {harmonic_mean([sensitivity.mean, precision.mean]):.3f}"
