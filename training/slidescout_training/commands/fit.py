"""`slidescout-train fit` and `export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from slidescout.cli import complain, progress_bar, reporting_errors
from slidescout.errors import BadSettings, printable
from slidescout_training.commands.common import Scale, need_extra

if TYPE_CHECKING:
    from slidescout_training.fitting.exporting import Exported
    from slidescout_training.recipe import Recipe

RecipeFile = Annotated[Path | None, Argument(help="The run's YAML file. The options override it.")]
DataFolder = Annotated[Path | None, Option(help="A folder of labelled slides.")]
ArtifactSlides = Annotated[Path | None, Option(help="A folder of dirty slides to cut overlays from.")]
RunSeed = Annotated[int | None, Option(min=0, help="Another seed draws other scenes.", show_default="0")]

_REFUSED_STATUS = 1


@reporting_errors
def fit(
    recipe: RecipeFile = None,
    preset: Annotated[
        str | None, Option(help="fine-tune, fine-tune-finder, shipped, finder or published.", show_default="fine-tune")
    ] = None,
    data: DataFolder = None,
    out: Annotated[Path | None, Option(help="The run's folder. A run that is found there is resumed.")] = None,
    um_per_px: Scale = None,
    start_from: Annotated[str | None, Option(help="A checkpoint, in place of the preset's start.")] = None,
    finder_model: Annotated[Path | None, Option(help="A slide finder.", show_default="the shipped one")] = None,
    artifact_slides: ArtifactSlides = None,
    seed: RunSeed = None,
) -> None:
    """Train a model, and write it as OUT/model.onnx. A fine-tune that is worse than its start is refused."""
    need_extra()
    from slidescout_training.recipe import load_recipe

    given = {
        "preset": preset,
        "data": data,
        "out": out,
        "um_per_px": um_per_px,
        "start_from": start_from,
        "finder_model": finder_model,
        "artifact_slides": artifact_slides,
        "seed": seed,
    }
    train(load_recipe(recipe, given))


@reporting_errors
def export(
    run: Annotated[Path, Argument(help="A run's folder.")],
    out: Annotated[Path | None, Option(help="The ONNX file.", show_default="RUN/model.onnx")] = None,
    int8: Annotated[
        bool | None, Option(help="Quantise, which doubles the speed.", show_default="as the recipe says")
    ] = None,
) -> None:
    """Write a run's best weights as ONNX with their metadata, once they pass the same checks as at the end of fit."""
    need_extra()
    from slidescout_training.fitting.run_folder import MODEL, recipe_of

    recipe = recipe_of(run)
    if int8 is not None:
        recipe = recipe.model_copy(update={"int8": int8})
    _write_model(recipe, out or run / MODEL)


def train(recipe: "Recipe") -> None:
    """Check the data, train, and write the model."""
    from slidescout_training.fitting.run import Run, ranks
    from slidescout_training.fitting.run_folder import MODEL, split_afresh

    with ranks() as rank:
        is_first = rank == 0

        def say(line: str) -> None:
            if is_first:
                print(printable(line), flush=True)

        for note in _checked(recipe):
            say(note)
        splits = split_afresh(recipe)
        say("images: {} to train on, {} to validate, {} kept for the test".format(*map(len, splits)))
        if assumed := sum(not (entry.um_per_px or recipe.um_per_px) for entry in splits.train):
            say(f"{assumed} have no um_per_px, so their short side is taken as 25 mm")
        run = Run(recipe, splits)
        if run.epochs_done:
            say(f"resuming after epoch {run.epochs_done}")
        with progress_bar("training", run.steps, run.epochs_done * run.steps_per_epoch, is_first) as advance:
            for row in run.fit(advance):
                say(_in_a_line(row))
        say(f"best: epoch {run.best['epoch']:g}, validation cost {run.best['cost']:.4g}")
    if is_first:
        _write_model(recipe, recipe.out / MODEL)


def _checked(recipe: "Recipe") -> list[str]:
    """The notes on data that are fit to train on."""
    from slidescout.labelled import find_entries
    from slidescout_training.data.checks import check_data

    needs_labels = recipe.model.finds_slides and not recipe.unmarked_is_clean
    findings = check_data(find_entries(recipe.data), recipe.um_per_px, needs_labels)
    for fault in findings.faults:
        complain(fault)
    if findings.faults:
        raise BadSettings(f"nothing was trained: mend the slides in {recipe.data} first")
    return findings.notes


def _write_model(recipe: "Recipe", path: Path) -> None:
    from slidescout_training.fitting.exporting import export_run

    if recipe.compares:
        _write_unless_worse(recipe, path)
    else:
        _report(export_run(recipe, path))
    print(f"written to {printable(path)}")


def _write_unless_worse(recipe: "Recipe", path: Path) -> None:
    from slidescout_training.evaluation.table import masks_as_markdown, plans_as_markdown
    from slidescout_training.tuning.acceptance import REFUSED_PICTURE, Acceptance

    verdict = Acceptance(recipe).export(path)
    _report(verdict.exported)
    print(f"\n{plans_as_markdown(verdict.table)}\n\n{masks_as_markdown(verdict.table)}\n", flush=True)
    if verdict.slides_not_found and not recipe.model.finds_slides:
        print(
            f"{verdict.slides_not_found} of the held-out plans say slide_not_found. If that is common, "
            "train the slide finder first: --preset fine-tune-finder"
        )
    if not verdict.faults:
        return
    for fault in verdict.faults:
        complain(fault)
    fate = "is left as it was" if path.exists() else "was not written"
    complain(f"the new model is worse than its start, so {path} {fate}: see {recipe.out / REFUSED_PICTURE}")
    raise Exit(_REFUSED_STATUS)


def _report(exported: "Exported") -> None:
    for trial in exported.trials:
        chosen = " (chosen)" if trial is exported.trials[0] else ""
        knows = ", knows the glass" if trial.thresholds.knows_the_glass else ""
        print(f"{trial.weights}, scan threshold {trial.thresholds.scan:g}{knows}{chosen}: {_in_a_line(trial.figures)}")
    print(f"ONNX and torch differ on {exported.agreement.flipped_share:.3%} of their decisions")


def _in_a_line(figures: dict[str, float]) -> str:
    return ", ".join(f"{name} {value:.4g}" for name, value in figures.items())
