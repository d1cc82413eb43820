"""Read the YAML, JSON and CSV files that users type."""

import csv
import io
import json
from pathlib import Path
from typing import Any

import yaml

from slidescout.errors import BadSettings


class _UniqueKeyLoader(yaml.SafeLoader):
    """Plain YAML keeps the last of two equal keys, which would silently drop a section of settings."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        names = [key.value for key, _ in node.value]
        for index, (key, _) in enumerate(node.value):
            if key.value in names[:index]:
                raise yaml.MarkedYAMLError(problem=f"the key {key.value!r} stands twice", problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise BadSettings(f"{path} is not UTF-8 text: save it as UTF-8 (in a spreadsheet, as 'CSV UTF-8')") from None


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        data = yaml.load(read_text(path), _UniqueKeyLoader)
    except yaml.YAMLError as error:
        raise BadSettings(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(data, dict | None):
        raise BadSettings(f"{path} must hold 'key: value' lines")
    return data or {}


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise BadSettings(f"{path} is not valid JSON: {error}") from None


def read_table(path: Path, columns: tuple[str, ...]) -> dict[int, dict[str, str]]:
    """The rows of a CSV file by line number. The header is the first line that names all of `columns`."""
    text = read_text(path)
    for delimiter in ",;\t":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        for cells in reader:
            header = [cell.strip().lower().replace(" ", "_") for cell in cells]
            if set(columns) <= set(header):
                filled = ((reader.line_num, [cell.strip() for cell in row]) for row in reader if "".join(row).strip())
                return {line: _named(row, header, f"{path}, line {line}") for line, row in filled}
    raise BadSettings(f"{path} needs a header line with the columns {', '.join(columns)}")


def _named(row: list[str], header: list[str], where: str) -> dict[str, str]:
    if any(row[len(header) :]):
        raise BadSettings(f"{where} has more cells than the header: quote cells that hold the separator")
    return dict.fromkeys(header, "") | dict(zip(header, row, strict=False))
