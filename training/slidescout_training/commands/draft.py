"""`slidescout-train draft`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from slidescout.cli import complain, reporting_errors
from slidescout.errors import BadSettings, SlideScoutError, printable
from slidescout_training.commands.common import Scale, need_extra


@reporting_errors
def draft(
    images: Annotated[list[Path], Argument(metavar="IMAGE_OR_FOLDER...")],
    out: Annotated[Path, Option(help="Folder for the TIFFs. One that is already there is never replaced.")],
    model: Annotated[Path | None, Option(help="An ONNX file.", show_default="the shipped model")] = None,
    um_per_px: Scale = None,
    artifacts: Annotated[bool, Option("--artifacts", help="Add a layer for each kind of artifact.")] = False,
) -> None:
    """Write each preview with the model's mask as a layered TIFF, to correct in Krita."""
    need_extra()
    from slidescout import Config, Planner
    from slidescout.files import read_preview, write_whole
    from slidescout.results import find_images
    from slidescout_training.data.draft import draft

    planner = Planner(Config(model=model))
    failed = False
    out.mkdir(parents=True, exist_ok=True)
    for image in find_images(images):
        try:
            if (tiff := out / f"{image.stem}.tif").exists():
                raise BadSettings(f"{tiff} exists, and may hold corrections, so it was left alone")
            write_whole(tiff, draft(planner, read_preview(image), um_per_px, artifacts))
            print(printable(tiff))
        except (SlideScoutError, OSError) as error:
            failed = True
            complain(f"{image}: {error}")
    raise Exit(failed)
