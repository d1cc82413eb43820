"""Read the matched points that a user typed."""

import re
from pathlib import Path

from slidescout.errors import BadSettings
from slidescout.files.text import read_table

COLUMNS = ("x_px", "y_px", "x_um", "y_um")

_GROUPED_BY_COMMAS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_GROUPING_SPACE = re.compile(r"(?<=\d)\s(?=\d{3}\b)")


def read_points(path: Path) -> dict[int, list[float]]:
    """x_px, y_px, x_um and y_um by line number."""
    rows = read_table(path, COLUMNS)
    decimal_mark = _decimal_mark([row[column] for row in rows.values() for column in COLUMNS])
    points = {}
    for line, row in rows.items():
        points[line] = [_number(row[column], decimal_mark, f"{path}, line {line}: {column}") for column in COLUMNS]
    return points


def _decimal_mark(cells: list[str]) -> str:
    """`12,500` is 12.5 or 12500. The comma is a decimal mark only if some number can be read no other way."""
    with_comma = [cell for cell in cells if "," in cell]
    return "." if all(_GROUPED_BY_COMMAS.fullmatch(cell) for cell in with_comma) else ","


def _number(cell: str, decimal_mark: str, where: str) -> float:
    cell = _GROUPING_SPACE.sub("", cell)
    cell = cell.replace("\N{MINUS SIGN}", "-")
    mark = re.escape(decimal_mark)
    if not re.fullmatch(rf"[-+]?(\d+({mark}\d*)?|{mark}\d+)([eE][-+]?\d\d?)?", cell):
        advice = "write plain numbers, with one kind of decimal mark and no thousands separator"
        raise BadSettings(f"{where} is {cell!r}; {advice}")
    return float(cell.replace(decimal_mark, "."))
