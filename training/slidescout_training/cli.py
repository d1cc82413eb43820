"""The `slidescout-train` command. Each command imports what it needs, so `--help` works without the extra."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from slidescout.cli import make_app, progress_bar, reporting_errors
from slidescout.errors import printable
from slidescout_training.commands.common import Scale, Seed, need_extra
from slidescout_training.commands.draft import draft
from slidescout_training.commands.patches import patches

app = make_app("Train SlideScout on a lab's own slides.")

Data = Annotated[Path, Argument(help="A folder of labelled slides.")]


def _in_a_line(figures: dict[str, float]) -> str:
    return ", ".join(f"{printable(name)} {value:.4g}" for name, value in figures.items())


@app.command()
@reporting_errors
def fit(
    recipe: Annotated[Path | None, Argument(help="The run's YAML file. The options override it.")] = None,
    preset: Annotated[
        str | None, Option(help="fine-tune, shipped, finder or published.", show_default="fine-tune")
    ] = None,
    data: Annotated[Path | None, Option(help="A folder of labelled slides.")] = None,
    out: Annotated[Path | None, Option(help="The run's folder. A run that is found there is resumed.")] = None,
    um_per_px: Scale = None,
    start_from: Annotated[str | None, Option(help="A checkpoint, in place of the preset's start.")] = None,
    seed: Annotated[int | None, Option(min=0, help="Another seed draws other scenes.", show_default="0")] = None,
) -> None:
    """Train a model, and export the best epoch as OUT/model.onnx."""
    need_extra()
    from slidescout_training.fitting.run import Run, ranks
    from slidescout_training.recipe import load_recipe

    given = {"preset": preset, "data": data, "out": out, "um_per_px": um_per_px, "start_from": start_from}
    settings = load_recipe(recipe, given | {"seed": seed})
    with ranks():
        run = Run(settings)
        say = print if run.rank == 0 else lambda *_, **__: None
        say("images: {} to train on, {} to validate, {} kept for the test".format(*map(len, run.splits)))
        if assumed := sum(not (entry.um_per_px or settings.um_per_px) for entry in run.splits.train):
            say(f"{assumed} have no um_per_px, so their short side is taken as 25 mm")
        if run.epochs_done:
            say(f"resuming after epoch {run.epochs_done}")
        with progress_bar("training", run.steps, run.epochs_done * run.steps_per_epoch, run.rank == 0) as advance:
            for row in run.fit(advance):
                say(_in_a_line(row), flush=True)
    if run.rank == 0:
        print(f"best: epoch {run.best['epoch']:g}, validation cost {run.best['cost']:.4g}")
        export(settings.out)


@app.command()
@reporting_errors
def export(
    run: Annotated[Path, Argument(help="A run's folder.")],
    out: Annotated[Path | None, Option(help="The ONNX file.", show_default="RUN/model.onnx")] = None,
    int8: Annotated[
        bool | None, Option(help="Quantise, which doubles the speed.", show_default="as the recipe says")
    ] = None,
) -> None:
    """Write a run's best weights as ONNX with their metadata, once it agrees with torch."""
    need_extra()
    from slidescout_training.fitting.run_folder import export_run

    out = out or run / "model.onnx"
    agreement, trials = export_run(run, out, int8)
    for trial in trials:
        chosen = " (chosen)" * (trial is trials[0])
        print(f"{trial.weights}, scan threshold {trial.scan_threshold:g}{chosen}: {_in_a_line(trial.figures)}")
    print(f"ONNX and torch differ on {agreement.flipped_share:.3%} of their decisions; written to {printable(out)}")


@app.command()
@reporting_errors
def evaluate(
    source: Annotated[
        Path, Argument(help="A folder of labelled slides; or a run's folder, for the slides it held out.")
    ],
    model: Annotated[list[str] | None, Option(help="An ONNX file, or 'shipped'; repeat it to compare.")] = None,
    um_per_px: Scale = None,
    overlay: Annotated[
        list[str] | None, Option(help="First lay drawn pen, bubble, dirt or brand overlays on each slide.")
    ] = None,
    category: Annotated[str | None, Option(help="Score only this category.")] = None,
    json: Annotated[Path | None, Option(help="Also write the figures here.")] = None,
) -> None:
    """Print sensitivity, precision, F1, IoU and good focus points by category. A test split is used if there is one."""
    need_extra()
    from pydantic_core import to_json

    from slidescout import Config, Planner
    from slidescout.files import write_whole
    from slidescout_training.evaluation.table import as_markdown, evaluate, with_drawn_overlays
    from slidescout_training.fitting.run_folder import held_out

    samples, about, own_model = held_out(source, um_per_px, category)
    planners = {
        name: Planner(Config(model=None if name == "shipped" else Path(name)))
        for name in model or ["shipped", *own_model]
    }
    table = evaluate(planners, with_drawn_overlays(samples, overlay) if overlay else samples)
    print(f"{about}{', with synthetic overlays' * bool(overlay)}:\n\n{as_markdown(table)}")
    if json:
        write_whole(json, to_json(table, indent=1))


@app.command()
@reporting_errors
def overlays(
    data: Data,
    out: Annotated[Path, Option(help="The JPEG to write.")],
    count: Annotated[int, Option(min=1, max=400)] = 24,
    seed: Seed = 0,
    drawn: Annotated[int, Option(min=0, max=1000, help="Drawn artifacts of each kind to add to the bank.")] = 20,
    um_per_px: Scale = None,
) -> None:
    """Draw a contact sheet of training slides with overlays cut from the same folder."""
    need_extra()
    from slidescout.files import write_whole
    from slidescout_training.overlays.sheet import overlay_sheet

    sheet, stock = overlay_sheet(data, count, seed, drawn, um_per_px)
    out.parent.mkdir(parents=True, exist_ok=True)
    write_whole(out, sheet)
    print(f"bank: {', '.join(f'{number} {kind}' for kind, number in stock.items())}; written to {printable(out)}")


app.command()(draft)
app.command()(patches)
