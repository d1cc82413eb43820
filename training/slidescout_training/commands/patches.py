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
    out: Annotated[Path, Option(help="Folder for the patches, index.csv, classes.csv and sheet.jpg.")],
    count: Annotated[int, Option(min=1)] = 64,
    size: Annotated[int, Option(min=1, max=8192, help="In the patch's own pixels.")] = 256,
    min_score: Annotated[float, Option(min=0, max=1, help="The least share of a patch inside its annotation.")] = 0.5,
    seed: Seed = 0,
    level: Annotated[int, Option(min=0, max=20)] = 0,
    um_per_px: Annotated[float | None, Option(help="The patches' scale, in place of a level.")] = None,
    slide_um_per_px: Annotated[float | None, Option(help="The scale of slides that do not state theirs.")] = None,
    classes: Annotated[
        list[str] | None,
        Option("--class", metavar="NAME[=LABEL,...]", help="A class, and labels to merge into it. Repeat, in order."),
    ] = None,
    masks: Annotated[bool, Option("--masks", help="Also write each pixel's class index.")] = False,
    annotations: Annotated[Path | None, Option(help="Their folder.", show_default="each slide's own")] = None,
    qupath_origin: Annotated[bool, Option(help="GeoJSON counts from the scanned part's corner.")] = True,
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

    sampler = PatchSampler(
        slides,
        size,
        epoch_size=count,
        min_score=min_score,
        seed=seed,
        level=level,
        um_per_px=um_per_px,
        slide_um_per_px=slide_um_per_px,
        classes=_merged_labels(classes) if classes else None,
        weights=_weights(weight) if weight else None,
        masks=masks,
        annotations=annotations,
        qupath_origin=qupath_origin,
        exclude_glass=not keep_glass,
        background=background,
    )
    drawn = dump_patches(sampler, out)
    counts = ", ".join(f"{number} {label}" for label, number in drawn.items())
    print(printable(f"{counts}; written to {out}"))


def _merged_labels(options: list[str]) -> dict[str, list[str]]:
    classes: dict[str, list[str]] = {}
    for option in options:
        name, _, labels = option.partition("=")
        classes.setdefault(name, []).extend(labels.split(",") if labels else [])
    return classes


def _weights(options: list[str]) -> dict[str, float]:
    weights = {}
    for option in options:
        try:
            name, weight = option.rsplit("=", 1)
            weights[name] = float(weight)
        except ValueError:
            raise BadSettings("--weight must look like Tumor=2") from None
    return weights
