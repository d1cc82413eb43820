"""`slidescout-train ablate`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from slidescout.cli import reporting_errors
from slidescout.errors import BadSettings
from slidescout.files import write_whole
from slidescout_training.commands.common import Scale, need_extra
from slidescout_training.commands.evaluate import write_figures
from slidescout_training.commands.fit import ArtifactSlides, DataFolder, RecipeFile, RunSeed, train

_TITLE = "Mean sensitivity / mean precision / the F1 of those two, on the test slides:"


@reporting_errors
def ablate(
    recipe: RecipeFile = None,
    data: DataFolder = None,
    artifact_slides: ArtifactSlides = None,
    out: Annotated[Path | None, Option(help="Folder for the two runs and the table. Runs there are resumed.")] = None,
    um_per_px: Scale = None,
    seed: RunSeed = None,
) -> None:
    """Train the published network with overlays and without, and score both on the test split."""
    need_extra()
    from slidescout.detection import Network
    from slidescout_training.data.dataset import load
    from slidescout_training.evaluation.ablation import ablation_as_markdown
    from slidescout_training.evaluation.scoring import load_finder, planner_with, score_slides
    from slidescout_training.evaluation.table import by_category
    from slidescout_training.fitting.run_folder import MODEL, split_afresh
    from slidescout_training.recipe import load_recipe

    given = {"data": data, "artifact_slides": artifact_slides, "out": out, "um_per_px": um_per_px, "seed": seed}
    settings = load_recipe(recipe, given, default_preset="published")
    if not settings.overlays:
        raise BadSettings("the recipe has no overlays, so there is nothing to compare")
    test = split_afresh(settings).test
    if not test:
        raise BadSettings("there is no test slide to score on: raise test_share, or give the manifest a test split")
    plain = settings.model_copy(update={"out": settings.out / "plain", "overlays": None})
    overlaid = settings.model_copy(update={"out": settings.out / "overlays"})
    for arm in (overlaid, plain):  # an empty bank is then found at once
        print(f"training {arm.out.name}", flush=True)
        train(arm)

    finder = load_finder(settings.finder_model)
    planners = {
        "Ordinary augmentation": planner_with(Network(plain.out / MODEL), finder),
        "With overlays": planner_with(Network(overlaid.out / MODEL), finder),
    }
    table = by_category(score_slides(planners, (load(entry, settings.um_per_px) for entry in test)))
    text = f"{_TITLE}\n\n{ablation_as_markdown(table)}\n"
    print(f"\n{text}")
    write_whole(settings.out / "table.md", text.encode())
    write_figures(table, settings.out / "table.json")
