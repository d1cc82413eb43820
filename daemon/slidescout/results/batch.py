"""Plan many files, as `slidescout plan` does."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from slidescout.data.export_formats import ExportFormat
from slidescout.data.options import PlanOptions
from slidescout.data.plan import Plan
from slidescout.errors import BadRequest, SlideScoutError, describe
from slidescout.files.names import is_input
from slidescout.files.read import read_preview
from slidescout.planner import Planner
from slidescout.results import answers

_MOST_THREADS = 4  # each holds a decoded image


def find_images(inputs: Sequence[Path]) -> list[Path]:
    """Files as they are given, and the images directly inside folders."""
    found: dict[Path, Path] = {}
    for path in inputs:
        images = sorted(p for p in path.iterdir() if is_input(p.name) and not p.is_dir()) if path.is_dir() else [path]
        if not images:
            raise BadRequest(f"{path} holds no PNG, JPEG, TIFF or BMP file")
        found |= {image.absolute(): image for image in images}
    return list(found.values())


def plan_files(
    planner: Planner, images: Sequence[Path], out: Path, options: PlanOptions, formats: Sequence[ExportFormat]
) -> Iterator[tuple[Path, Plan | str]]:
    """Each image with its plan, or with why it has none."""
    first_of_name = {image.name: image for image in reversed(images)}

    def plan_one(image: Path) -> Plan | str:
        if first_of_name[image.name] != image:
            return f"its outputs would overwrite those of {first_of_name[image.name]}: give it another --out"
        try:
            try:
                analysis = planner.analyse(read_preview(image, planner.config.camera.bits), options)
            except SlideScoutError:
                answers.withdraw(out, image.name)  # an older plan is of another picture
                raise
            answers.publish(out, image.name, answers.answer_files(analysis, formats, planner.config))
        except (SlideScoutError, OSError) as error:
            return describe(error)
        return analysis.plan

    pool = ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1))
    try:
        yield from zip(images, pool.map(plan_one, images), strict=True)
    finally:
        pool.shutdown(cancel_futures=True)
