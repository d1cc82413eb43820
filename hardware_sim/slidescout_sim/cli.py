"""The `slidescout-sim` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from slidescout.cli import make_app, progress_bar, reporting_errors
from slidescout.errors import BadSettings, printable
from slidescout_sim.scanner.faults import Fault

if TYPE_CHECKING:
    from slidescout_sim.scanner.rack import Rack

app = make_app("A simulated slide scanner, for building and judging scan-control software without one.")

Out = Annotated[Path, Option(help="Folder to write to.")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same rack.")]
Tissue = Annotated[Path | None, Option(help="A folder of real sections with masks, in place of drawn tissue.")]
Split = Annotated[str | None, Option(help="Take only this split of that folder's manifest.")]
Category = Annotated[str | None, Option(help="Take only this category of that folder's manifest.")]


def _rack(seed: int, tissue: Path | None, split: str | None, category: str | None) -> "Rack":
    from slidescout_sim.scanner.rack import Rack, real_tissue

    return Rack(seed, real_tissue(tissue, split, category) if tissue else None)


@app.command()
@reporting_errors
def render(
    out: Out,
    slides: Annotated[int, Option(min=1)] = 10,
    seed: Seed = 0,
    tissue: Tissue = None,
    split: Split = None,
    category: Category = None,
) -> None:
    """Write previews to OUT, and their masks and a manifest with them, ready to plan or to train on."""
    from slidescout.files import write_whole
    from slidescout.labelled import MANIFEST

    header = "file,category,um_per_px,look"
    if (out / MANIFEST).exists() and not (out / MANIFEST).read_bytes().startswith(header.encode()):
        raise BadSettings(f"{out} holds a {MANIFEST} that the simulator did not write: choose another folder")
    rack, rows = _rack(seed, tissue, split, category), [header]
    out.mkdir(parents=True, exist_ok=True)
    with progress_bar("rendering", slides) as advance:
        for slide in map(rack.slide, range(slides)):
            slide.truth.save(out / f"{slide.name}.png")
            rows.append(f"{slide.name}.png,{slide.specimen},{slide.truth.um_per_px},{slide.look}")
            advance()
    write_whole(out / MANIFEST, "\n".join([*rows, ""]).encode())
    print(f"{slides} slides are in {printable(out)}")


@app.command()
@reporting_errors
def run(
    out: Out,
    slides: Annotated[int, Option(min=0, help="0 runs without end.")] = 10,
    seed: Seed = 0,
    connect: Annotated[str | None, Option(help="A running daemon. Without it, the simulator starts its own.")] = None,
    key: Annotated[Path | None, Option(help="A client's key file, if that daemon has keys.")] = None,
    by_folder: Annotated[bool, Option("--by-folder", help="Hand previews over through the watched folder.")] = False,
    daemon_folders: Annotated[tuple[Path, Path] | None, Option(help="That daemon's --watch and --out.")] = None,
    fault: Annotated[list[Fault] | None, Option(help="Strikes every second slide; may be repeated.")] = None,
    pace: Annotated[bool, Option("--pace", help="Take as long over each slide as the scanner would.")] = False,
    focus_seconds: Annotated[float, Option(min=0, help="For a focus point.")] = 1.0,
    tile_seconds: Annotated[float, Option(min=0, help="For a tile.")] = 0.1,
    tissue: Tissue = None,
    split: Split = None,
    category: Category = None,
) -> None:
    """Scan a rack by SlideScout's plans and by a conventional planner's, and write report.html and report.json."""
    import signal
    import sys
    from contextlib import closing

    from slidescout.data import validated
    from slidescout.settings import Scanner
    from slidescout_sim.run import Run
    from slidescout_sim.scoring.page import ROWS

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # unwinds, which writes the report and stops the daemon
    scanner = validated(Scanner, {"focus_seconds": focus_seconds, "tile_seconds": tile_seconds}, "options")
    rack, source = _rack(seed, tissue, split, category), printable(tissue.resolve().name) if tissue else "drawn"
    job = Run(rack, slides, out, scanner, source, connect, key, by_folder, daemon_folders, fault or (), pace)
    with closing(job.outcomes()) as outcomes, progress_bar("scanning", slides or None) as advance:
        for outcome, tally in outcomes:  # noqa: B007 - the last tally is printed
            print(f"{outcome.name} ({outcome.specimen}): {'; '.join([*outcome.events, outcome.verdict])}", flush=True)
            advance()
    strategies = tally.report().strategies
    print(f"\n{'Simulated':<26}" + "".join(f"{name:>12}" for name in strategies))
    for title, show in ROWS.items():
        print(f"{title:<26}" + "".join(f"{show(totals):>12}" for totals in strategies.values()))
    print(f"\nThe report is {printable((out / 'report.html').resolve())}")
