"""The `slidescout-sim` command. Each command imports what it needs, so that `--help` is quick."""

import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from slidescout.cli import make_app, progress_bar, reporting_errors
from slidescout.errors import BadSettings, printable
from slidescout_sim.scanner.faults import Fault

if TYPE_CHECKING:
    from slidescout_sim.run import Run
    from slidescout_sim.scanner.rack import Rack
    from slidescout_sim.scoring.report import Outcome, Report

_MANIFEST_HEADER = "file,category,um_per_px,look"
_TITLE_LETTERS = 26
_CELL_LETTERS = 16
_MOST_SLOTS = 6
_DEMO_SCANS = "simulated-scans"
_DEMO_REVIEW = "simulated-review"

app = make_app("A simulated slide scanner, for building and judging scan-control software without one.")

Out = Annotated[Path, Option(help="Folder to write to.")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same rack.")]
Slots = Annotated[int, Option(min=1, max=_MOST_SLOTS, help="Slides in the holder.")]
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

    manifest = out / MANIFEST
    if manifest.exists() and not manifest.read_bytes().startswith(_MANIFEST_HEADER.encode()):
        raise BadSettings(f"{out} holds a {MANIFEST} that the simulator did not write: choose another folder")
    rack = _rack(seed, tissue, split, category)
    out.mkdir(parents=True, exist_ok=True)
    lines = [_MANIFEST_HEADER]
    with progress_bar("rendering", slides) as advance:
        for index in range(slides):
            slide = rack.slide(index)
            file_name = f"{slide.name}.png"
            slide.truth.save(out / file_name)
            lines.append(f"{file_name},{slide.specimen},{slide.truth.um_per_px},{slide.look}")
            advance()
    write_whole(manifest, "".join(f"{line}\n" for line in lines).encode())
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
    fault: Annotated[list[Fault] | None, Option(help="Strikes every second load; may be repeated.")] = None,
    pace: Annotated[bool, Option("--pace", help="Take as long over each slide as the scanner would.")] = False,
    focus_seconds: Annotated[float, Option(min=0, help="For a focus point.")] = 1.0,
    tile_seconds: Annotated[float, Option(min=0, help="For a tile.")] = 0.1,
    tissue: Tissue = None,
    split: Split = None,
    category: Category = None,
    slots: Slots = 1,
    pictures: Annotated[int | None, Option(min=0, help="Only so many slides get pictures, which is quicker.")] = None,
) -> None:
    """Scan a rack by SlideScout's plans and by its rivals', and write report.html and report.json."""
    from slidescout.data import validated
    from slidescout.settings import Scanner
    from slidescout_sim.run import Run

    timings = {"focus_seconds": focus_seconds, "tile_seconds": tile_seconds}
    job = Run(
        rack=_rack(seed, tissue, split, category),
        slides=slides,
        out=out,
        scanner=validated(Scanner, timings, "options"),
        tissue=printable(tissue.resolve().name) if tissue else "drawn",
        connect=connect,
        key=key,
        by_folder=by_folder,
        folders=daemon_folders,
        faults=fault or (),
        pace=pace,
        slots=slots,
        pictured=sys.maxsize if pictures is None else pictures,
    )
    _carry_out(job)


@app.command()
@reporting_errors
def demo(out: Out, seed: Seed = 0) -> None:
    """Scan a lab's ordinary tray, with one filthy slide. Write the report, and the tiles as 'slidescout scan' would."""
    import shutil

    from slidescout.settings import Scanner
    from slidescout_sim.run import Run
    from slidescout_sim.scanner.rack import DEMO_SLOTS, DemoRack

    scans = out / _DEMO_SCANS
    if scans.exists():  # or the scan would take up where the last demo ended
        shutil.rmtree(scans)
    _carry_out(Run(DemoRack(seed), DEMO_SLOTS, out, Scanner(), tissue="drawn, for show", slots=DEMO_SLOTS, scans=scans))
    print(f"The tiles are in {printable(scans.resolve())}")


@app.command()
@reporting_errors
def rig(out: Out, seed: Seed = 0, slots: Slots = 1) -> None:
    """Write the simulated scanner's settings, and a Micro-Manager configuration whose cameras show its first tray."""
    from slidescout_sim.scanner.rig import MM_CONFIG, SETTINGS, write_rig

    write_rig(out, seed, slots)
    print(f"{SETTINGS} and {MM_CONFIG} are in {printable(out)}")


@app.command()
@reporting_errors
def review(
    out: Out,
    bind: Annotated[str, Option(metavar="HOST:PORT", help="Where to serve the page.")] = "127.0.0.1:5600",
    slides: Annotated[int, Option(min=1)] = 20,
    seed: Seed = 0,
) -> None:
    """Show the review page on a rack of simulated slides, until Ctrl+C. It needs the review extra."""
    import shutil
    from contextlib import suppress

    from slidescout_sim.review_demo import load_slides, page_of, reviewing_daemon

    folder = out / _DEMO_REVIEW
    if folder.exists():  # or the slides would come with the last demo's decisions
        shutil.rmtree(folder)
    _unwind_on_sigterm()
    with suppress(KeyboardInterrupt), reviewing_daemon(folder, bind) as daemon:
        print(f"Open {page_of(daemon)} in a browser. Ctrl+C stops it.", flush=True)
        for name in load_slides(daemon, slides, seed):
            print(f"previewed {name}", flush=True)
        print(f"The plans of the slides that came as files are in {printable(daemon.out.resolve())}", flush=True)
        daemon.process.wait()


def _unwind_on_sigterm() -> None:
    """Which writes any report, and stops the daemon."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))


def _carry_out(job: "Run") -> None:
    from slidescout_sim.run import PAGE

    _unwind_on_sigterm()
    with progress_bar("scanning", job.slides or None) as advance:

        def show(outcome: "Outcome") -> None:
            story = "; ".join([*outcome.events, outcome.verdict])
            print(f"{outcome.name} ({outcome.specimen}): {story}", flush=True)
            advance()

        report = job.carry_out(show)
    _print_totals(report)
    print(f"\nThe report is {printable((job.out / PAGE).resolve())}")


def _print_totals(report: "Report") -> None:
    rows = {"Simulated": list(report.strategies), **report.table()}
    print()
    for title, cells in rows.items():
        print(title.ljust(_TITLE_LETTERS) + "".join(cell.rjust(_CELL_LETTERS) for cell in cells))
