"""`slidescout-train evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from slidescout.cli import reporting_errors
from slidescout.errors import BadSettings, printable
from slidescout_training.commands.common import Scale, need_extra

if TYPE_CHECKING:
    from slidescout_training.evaluation.table import Table

_SHIPPED = "shipped"

JsonFile = Annotated[Path | None, Option(help="Also write the figures here.")]


@reporting_errors
def evaluate(
    source: Annotated[
        Path, Argument(help="A folder of labelled slides; or a run's folder, for the slides it held out.")
    ],
    model: Annotated[list[str] | None, Option(help="An ONNX file, or 'shipped'; repeat it to compare.")] = None,
    finder_model: Annotated[Path | None, Option(help="A slide finder.", show_default="the run's, or shipped")] = None,
    um_per_px: Scale = None,
    overlay: Annotated[
        list[str] | None, Option(help="First lay drawn pen, bubble, dirt or brand overlays on each slide.")
    ] = None,
    category: Annotated[str | None, Option(help="Score only this category.")] = None,
    json: JsonFile = None,
) -> None:
    """Score plans and masks by category. A test split is used if there is one."""
    need_extra()
    from slidescout.detection import SHIPPED_MODEL, Network
    from slidescout_training.data.dataset import load
    from slidescout_training.evaluation.scoring import load_finder, planner_with, score_slides
    from slidescout_training.evaluation.sources import slides_to_score, with_drawn_overlays
    from slidescout_training.evaluation.table import by_category, masks_as_markdown, plans_as_markdown

    chosen = slides_to_score(source)
    entries = [entry for entry in chosen.entries if category in (None, entry.category)]
    if not entries:
        raise BadSettings(f"{source} has no slide to score" + (f" in the category {category!r}" if category else ""))
    finder = load_finder(finder_model or chosen.finder_model)
    planners = {}
    for name in model or [_SHIPPED, *map(str, chosen.models)]:
        network = Network(SHIPPED_MODEL if name == _SHIPPED else Path(name))
        planners[printable(name)] = planner_with(network, finder)
    samples = (load(entry, um_per_px or chosen.um_per_px) for entry in entries)
    table = by_category(score_slides(planners, with_drawn_overlays(samples, overlay) if overlay else samples))
    title = f"{chosen.title}, with synthetic overlays" if overlay else chosen.title
    print(f"{title}:\n\n{plans_as_markdown(table)}\n\n{masks_as_markdown(table)}")
    write_figures(table, json)


def write_figures(table: "Table", path: Path | None) -> None:
    from slidescout_training.evaluation.table import as_data
    from slidescout_training.fitting.run_folder import write_json

    if path:
        write_json(path, as_data(table))
