"""Read the focus heights that were measured on a slide."""

from pathlib import Path

from slidescout.data.record import validated
from slidescout.data.surface import Height
from slidescout.files.numbers import NumberTable

_NO_VALUE = ("", "nan", "na", "n/a", "#n/a", "null", "none", "-")  # as programs and spreadsheets write one


def read_heights(path: Path) -> list[Height]:
    """A CSV file of x_um, y_um and z_um. The last has no value where autofocus failed."""
    table = NumberTable(path, ("x_um", "y_um", "z_um"))
    heights = []
    for line, row in table.rows.items():
        has_failed = row["z_um"].lower() in _NO_VALUE
        height = {
            "x_um": table.number(line, "x_um"),
            "y_um": table.number(line, "y_um"),
            "z_um": None if has_failed else table.number(line, "z_um"),
        }
        heights.append(validated(Height, height, f"{path}, line {line}"))
    return heights
