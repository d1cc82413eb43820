"""Read, plan and answer one preview. The socket, the watched folder and `slidescout plan` all come through here."""

from collections.abc import Sequence
from typing import NamedTuple

from slidescout.data.export_formats import ExportFormat
from slidescout.data.options import PlanOptions
from slidescout.data.plan import Plan
from slidescout.data.raw import RawFormat
from slidescout.data.source import Source
from slidescout.files.decode import decode
from slidescout.files.raw import unpack
from slidescout.imaging.types import Rgb
from slidescout.planner import Analysis, Planner
from slidescout.results import answers


class PlannedFile(NamedTuple):
    analyses: list[Analysis]
    """One for each slot."""
    files: answers.Files
    """Ready for `answers.publish`."""

    @property
    def plans(self) -> list[Plan]:
        return [analysis.plan for analysis in self.analyses]


def read_pixels(planner: Planner, image: bytes | memoryview, raw: RawFormat | None = None) -> Rgb:
    """A file's bytes or a raw frame, read as the planner's settings say."""
    bits = planner.config.camera.bits
    return unpack(image, raw, bits) if raw else decode(image, bits)


def plan_file(
    planner: Planner,
    content: bytes,
    options: PlanOptions,
    formats: Sequence[ExportFormat],
    source: Source | None = None,
) -> PlannedFile:
    analyses = planner.analyse_tray(read_pixels(planner, content), options)
    files = answers.tray_files(analyses, formats, planner.config, source)
    return PlannedFile(analyses, files)
