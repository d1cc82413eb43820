"""Read a table of numbers that a user typed, or that a spreadsheet saved."""

import re
from collections.abc import Iterable
from pathlib import Path

from slidescout.errors import BadSettings
from slidescout.files.text import read_table

_GROUPED_BY_COMMAS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_GROUPING_SPACE = re.compile(r"(?<=\d)\s(?=\d{3}\b)")


class NumberTable:
    """A CSV file that has at least these columns of numbers."""

    def __init__(self, path: Path, columns: tuple[str, ...]) -> None:
        self.rows = read_table(path, columns)
        """The text of each cell, by line number and column."""
        self._path = path
        self._decimal_mark = _decimal_mark(row[column] for row in self.rows.values() for column in columns)

    def number(self, line: int, column: str) -> float:
        cell = _GROUPING_SPACE.sub("", self.rows[line][column])
        cell = cell.replace("\N{MINUS SIGN}", "-")
        mark = re.escape(self._decimal_mark)
        if not re.fullmatch(rf"[-+]?(\d+({mark}\d*)?|{mark}\d+)([eE][-+]?\d\d?)?", cell):
            advice = "write plain numbers, with one kind of decimal mark and no thousands separator"
            raise BadSettings(f"{self._path}, line {line}: {column} is {cell!r}; {advice}")
        return float(cell.replace(self._decimal_mark, "."))


def _decimal_mark(cells: Iterable[str]) -> str:
    """`12,500` is 12.5 or 12500. The comma is a decimal mark only if some number can be read no other way."""
    with_comma = [cell for cell in cells if "," in cell]
    return "." if all(_GROUPED_BY_COMMAS.fullmatch(cell) for cell in with_comma) else ","
