"""The base of all settings and messages, and how they are read from the files that users type."""

import csv
import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from slidescout.errors import BadSettings

Point = tuple[float, float]
Box = tuple[float, float, float, float]
Affine = tuple[tuple[float, float, float], tuple[float, float, float]]


class Record(BaseModel):
    """Frozen plain data in which an unknown key is an error, so that a typo cannot vanish."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        serialize_by_alias=True,
        defer_build=True,
    )


R = TypeVar("R", bound=BaseModel)


def explain(error: ValidationError) -> str:
    """One line that names each bad key."""
    problems = []
    for problem in error.errors(include_input=False)[:5]:
        key = ".".join(map(str, problem["loc"]))[:100]
        cause = "unknown key" if problem["type"] == "extra_forbidden" else problem["msg"].removeprefix("Value error, ")
        problems.append(f"{key}: {cause[:300]}" if key else cause[:300])
    return "; ".join(problems)


def validated(kind: type[R], data: object, source: object, failure: type[Exception] = BadSettings) -> R:
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        raise failure(f"{source}: {explain(error)}") from None


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes` laid over it, section by section."""
    result = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
        result[key] = merged(result[key], value) if nested else value
    return result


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
