"""The file of matched points: each mark's pixel in a preview, and its position on the stage."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from slidescout.data.record import Point
from slidescout.errors import BadSettings
from slidescout.files.numbers import NumberTable
from slidescout.files.write import write_whole
from slidescout.imaging.types import Indices, Points

COLUMNS = ("x_px", "y_px", "x_um", "y_um")

MatchedPoints = dict[int, list[float]]
"""x_px, y_px, x_um and y_um by line number."""
Marks = dict[int, Point]
"""Positions by the number that is printed beside each mark."""


def read_points(path: Path) -> MatchedPoints:
    """A target has more marks than anyone need visit: one with no stage position is passed over."""
    table = NumberTable(path, COLUMNS)
    lines = [line for line, row in table.rows.items() if "mark" not in row or _is_measured(row)]
    return {line: [table.number(line, column) for column in COLUMNS] for line in lines}


def read_stage_positions(path: Path) -> Marks:
    """Of the marks in a file from `write_marks` that have been given one."""
    table = NumberTable(path, ("mark", *COLUMNS))
    marks_um: Marks = {}
    for line, row in table.rows.items():
        if not _is_measured(row):
            continue
        mark = round(table.number(line, "mark"))
        if mark in marks_um:
            raise BadSettings(f"{path}, line {line}: mark {mark} stands twice")
        marks_um[mark] = table.number(line, "x_um"), table.number(line, "y_um")
    return marks_um


def write_marks(path: Path, marks_px: Mapping[int, Point], marks_um: Mapping[int, Point]) -> None:
    lines = [",".join(["mark", *COLUMNS])]
    for mark, (x_px, y_px) in sorted(marks_px.items()):
        on_stage = "{:.1f},{:.1f}".format(*marks_um[mark]) if mark in marks_um else ","
        lines.append(f"{mark},{x_px:.2f},{y_px:.2f},{on_stage}")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, "".join(f"{line}\n" for line in lines).encode())


def matched(marks_px: Mapping[int, Point], marks_um: Mapping[int, Point]) -> MatchedPoints:
    """The marks that are in both, by their numbers."""
    return {mark: [*marks_px[mark], *marks_um[mark]] for mark in sorted(marks_px.keys() & marks_um.keys())}


def as_arrays(points: MatchedPoints) -> tuple[Indices, Points, Points]:
    """The lines, the pixels and the stage positions."""
    table = np.reshape(list(points.values()), (-1, len(COLUMNS))).astype(float)
    return np.array(list(points), np.intp), table[:, :2], table[:, 2:]


def _is_measured(row: Mapping[str, str]) -> bool:
    return bool(row["x_um"] or row["y_um"])
