"""Read the matched points that a user typed."""

from pathlib import Path

from slidescout.files.numbers import NumberTable

COLUMNS = ("x_px", "y_px", "x_um", "y_um")


def read_points(path: Path) -> dict[int, list[float]]:
    """x_px, y_px, x_um and y_um by line number."""
    table = NumberTable(path, COLUMNS)
    return {line: [table.number(line, column) for column in COLUMNS] for line in table.rows}
