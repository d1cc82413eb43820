"""Read the matched points that a user typed."""

import re
from pathlib import Path

from slidescout.errors import BadSettings
from slidescout.files.text import read_table

COLUMNS = ("x_px", "y_px", "x_um", "y_um")


def read_points(path: Path) -> dict[int, list[float]]:
    """x_px, y_px, x_um and y_um by line number."""
    rows = read_table(path, COLUMNS)
    cells = [row[column] for row in rows.values() for column in COLUMNS]
    # "12,500" is 12.5 or 12500. It is a decimal comma only if some other number can be read no other way.
    decimal_comma = any("," in cell and not re.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?", cell) for cell in cells)

    def number(line: int, column: str) -> float:
        cell = re.sub(r"(?<=\d)\s(?=\d{3}\b)", "", rows[line][column]).replace("\N{MINUS SIGN}", "-")
        mark = "," if decimal_comma else r"\."
        if not re.fullmatch(rf"[-+]?(\d+({mark}\d*)?|{mark}\d+)([eE][-+]?\d\d?)?", cell):
            advice = "write plain numbers, with one kind of decimal mark and no thousands separator"
            raise BadSettings(f"{path}, line {line}: {column} is {cell!r}; {advice}")
        return float(cell.replace(",", "."))

    return {line: [number(line, column) for column in COLUMNS] for line in rows}
