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
    out: Annotated[Path, Option(help="Folder for the drafts. An annotation that is there is never replaced.")],
    model: Annotated[Path | None, Option(help="An ONNX file.", show_default="the shipped model")] = None,
    um_per_px: Scale = None,
    artifacts: Annotated[bool, Option("--artifacts", help="Add a layer for each kind of artifact.")] = False,
) -> None:
    """Write each preview with the model's mask as NAME.ora, to correct in Krita."""
    need_extra()
    from slidescout import Config, Planner
    from slidescout.files import read_preview, write_whole
    from slidescout.results import find_images
    from slidescout_training.data.annotation import annotated_files
    from slidescout_training.data.draft import DRAFT_SUFFIX, draft

    planner = Planner(Config(model=model))
    failed = False
    out.mkdir(parents=True, exist_ok=True)
    for image in find_images(images):
        file = out / (image.stem + DRAFT_SUFFIX)
        try:
            if existing := annotated_files(file):
                raise BadSettings(f"{existing[0]} is annotated already, and may hold corrections, so it was left alone")
            write_whole(file, draft(planner, read_preview(image), um_per_px, artifacts))
            print(printable(file))
        except (SlideScoutError, OSError) as error:
            failed = True
            complain(f"{image}: {error}")
    raise Exit(failed)
