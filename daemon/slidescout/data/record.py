"""The base of all settings and messages, and how one is checked."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from slidescout.errors import BadSettings

Point = tuple[float, float]
Box = tuple[float, float, float, float]
AffineRows = tuple[tuple[float, float, float], tuple[float, float, float]]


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
