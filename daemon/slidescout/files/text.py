"""Read the text files that users type."""

import csv
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from slidescout.errors import BadSettings

_DELIMITERS = ",;\t"


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise BadSettings(f"{path} is not UTF-8 text: save it as UTF-8 (in a spreadsheet, as 'CSV UTF-8')") from None


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise BadSettings(f"{path} is not valid JSON: {error}") from None


def read_table(path: Path, columns: tuple[str, ...]) -> dict[int, dict[str, str]]:
    """The rows of a CSV file by line number. The header is the first line that names all of `columns`."""
    text = read_text(path)
    for delimiter in _DELIMITERS:
        lines = _filled_lines(text, delimiter)
        try:
            for _, cells in lines:
                header = [cell.lower().replace(" ", "_") for cell in cells]
                if set(columns) <= set(header):
                    return {line: _by_column(row, header, f"{path}, line {line}") for line, row in lines}
        except csv.Error as error:
            raise BadSettings(f"{path} is not valid CSV: {error}") from None
    raise BadSettings(f"{path} needs a header line with the columns {', '.join(columns)}")


def _filled_lines(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The number and the cells of each line that is not empty."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        cells = [cell.strip() for cell in row]
        if any(cells):
            yield reader.line_num, cells


def _by_column(row: list[str], header: list[str], where: str) -> dict[str, str]:
    if any(row[len(header) :]):
        raise BadSettings(f"{where} has more cells than the header: quote cells that hold the separator")
    empty = dict.fromkeys(header, "")
    return empty | dict(zip(header, row, strict=False))
