"""The base of all settings and messages, and how one is checked."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from slidescout.errors import BadSettings

Point = tuple[float, float]
Box = tuple[float, float, float, float]
"""x0, y0, x1, y1."""
AffineRows = tuple[tuple[float, float, float], tuple[float, float, float]]

# A message stays short, whatever a request holds.
_MOST_PROBLEMS = 5
_LONGEST_KEY = 100
_LONGEST_CAUSE = 300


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
    problems = error.errors(include_input=False)[:_MOST_PROBLEMS]
    return "; ".join(_explained(problem) for problem in problems)


def _explained(problem: ErrorDetails) -> str:
    key = ".".join(str(part) for part in problem["loc"])[:_LONGEST_KEY]
    if problem["type"] == "extra_forbidden":
        cause = "unknown key"
    else:
        cause = problem["msg"].removeprefix("Value error, ")[:_LONGEST_CAUSE]
    return f"{key}: {cause}" if key else cause


def validated(kind: type[R], data: object, source: object, failure: type[Exception] = BadSettings) -> R:
    """`data` as a record, or else a `failure` that names the source and each bad key."""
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
