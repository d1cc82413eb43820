"""`slidescout-train overlays`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from slidescout.cli import reporting_errors
from slidescout.errors import printable
from slidescout.files import write_whole
from slidescout_training.commands.common import Scale, Seed, need_extra
from slidescout_training.commands.fit import ArtifactSlides


@reporting_errors
def overlays(
    data: Annotated[Path, Argument(help="A folder of labelled slides.")],
    out: Annotated[Path, Option(help="The JPEG to write.")],
    count: Annotated[int, Option(min=1, max=400)] = 24,
    seed: Seed = 0,
    drawn: Annotated[int, Option(min=0, max=1000, help="Drawn artifacts of each kind to add to the bank.")] = 20,
    artifact_slides: ArtifactSlides = None,
    um_per_px: Scale = None,
) -> None:
    """Draw a contact sheet of training slides with overlays."""
    need_extra()
    from slidescout_training.overlays.sheet import overlay_sheet

    sheet, stock = overlay_sheet(data, artifact_slides, count, seed, drawn, um_per_px)
    out.parent.mkdir(parents=True, exist_ok=True)
    write_whole(out, sheet)
    counts = ", ".join(f"{number} {kind}" for kind, number in stock.items())
    print(f"bank: {counts}; written to {printable(out)}")
