"""Plan many files, as `slidescout plan` does."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from slidescout.data.export_formats import ExportFormat
from slidescout.data.options import PlanOptions
from slidescout.data.plan import Plan
from slidescout.errors import SlideScoutError, describe
from slidescout.files.read import read_encoded
from slidescout.planner import Planner
from slidescout.results import answers
from slidescout.service.slides import plan_file

_MOST_THREADS = 4  # each holds a decoded image


@dataclass(frozen=True)
class Batch:
    planner: Planner
    options: PlanOptions
    formats: Sequence[ExportFormat]
    out: Path

    def outcomes(self, images: Sequence[Path]) -> Iterator[tuple[Path, list[Plan] | str]]:
        """Each image with its plans, or with why it has none."""
        first_of_name = {_output_name(image): image for image in reversed(images)}

        def outcome(image: Path) -> list[Plan] | str:
            first = first_of_name[_output_name(image)]
            if first is not image:
                return f"its outputs would overwrite those of {first}: give it another --out"
            try:
                return self._answer(image)
            except (SlideScoutError, OSError) as error:
                return describe(error)

        pool = ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1))
        try:
            yield from zip(images, pool.map(outcome, images), strict=True)
        finally:
            pool.shutdown(cancel_futures=True)

    def _answer(self, image: Path) -> list[Plan]:
        image.stat()  # a mistyped path ends here, and costs no earlier answer
        try:
            planned = plan_file(self.planner, read_encoded(image), self.options, self.formats)
        except (SlideScoutError, OSError):
            answers.withdraw(self.out, image.name)  # an older plan may be of another picture
            raise
        if self.options.slot is None:
            answers.publish(self.out, image.name, planned.files)
        else:
            answers.publish_slot(self.out, image.name, planned.plans[0], planned.files)
        return planned.plans


def _output_name(image: Path) -> str:
    """On Windows, names that differ only in case are one file."""
    return os.path.normcase(image.name)
