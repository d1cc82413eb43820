"""`slidescout-train patches`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from slidescout.cli import reporting_errors
from slidescout.errors import BadSettings, printable
from slidescout_training.commands.common import Seed, need_extra


@reporting_errors
def patches(
    slides: Annotated[list[Path], Argument(metavar="SLIDE...", help="Annotations are found beside each.")],
    out: Annotated[Path, Option(help="Folder for the patches, index.csv and sheet.jpg.")],
    count: Annotated[int, Option(min=1)] = 64,
    size: Annotated[int, Option(min=1, max=8192, help="In pixels of the level that is read.")] = 256,
    min_score: Annotated[float, Option(min=0, max=1, help="The least share of a patch inside its annotation.")] = 0.5,
    seed: Seed = 0,
    level: Annotated[int, Option(min=0, max=20)] = 0,
    weight: Annotated[
        list[str] | None, Option(metavar="CLASS=N", help="Draw only the classes named, by weight.")
    ] = None,
    background: Annotated[bool, Option("--background", help="Add a class for unannotated tissue.")] = False,
    keep_glass: Annotated[bool, Option("--keep-glass", help="Do without the k-means background mask.")] = False,
) -> None:
    """Write the patches that PatchSampler draws."""
    need_extra()
    from slidescout_training.patches.dump import dump_patches
    from slidescout_training.patches.sampler import PatchSampler

    try:
        weights = {name: float(value) for name, value in (one.rsplit("=", 1) for one in weight)} if weight else None
    except ValueError:
        raise BadSettings("--weight must look like Tumor=2") from None
    sampler = PatchSampler(
        slides,
        size,
        epoch_size=count,
        min_score=min_score,
        seed=seed,
        level=level,
        weights=weights,
        exclude_glass=not keep_glass,
        background=background,
    )
    drawn = dump_patches(sampler, out)
    print(printable(f"{', '.join(f'{number} {label}' for label, number in drawn.items())}; written to {out}"))
