"""The file of the people who may log in, with a salted scrypt hash of each password."""

import json
from pathlib import Path

from werkzeug.security import generate_password_hash

from slidescout.data.decision import Operator
from slidescout.data.record import Record, validated
from slidescout.errors import BadRequest, BadSettings
from slidescout.files.text import read_json
from slidescout.files.write import rewrite_whole

_LEAST_PASSWORD_LETTERS = 8
_OWNER_ONLY = 0o600


class _Operators(Record):
    operators: dict[Operator, str]


def read_operators(path: Path) -> dict[str, str]:
    """Each name, with its hash."""
    if not path.exists():
        raise BadSettings(f"there is no file {path} (review.operators): make it with 'slidescout operator'")
    return validated(_Operators, read_json(path), path).operators


def set_password(path: Path, name: str, password: str) -> None:
    if len(password) < _LEAST_PASSWORD_LETTERS:
        raise BadRequest(f"a password needs at least {_LEAST_PASSWORD_LETTERS} characters")
    operators = read_operators(path) if path.exists() else {}
    _write(path, operators | {name: generate_password_hash(password)})


def remove_operator(path: Path, name: str) -> None:
    operators = read_operators(path)
    if operators.pop(name, None) is None:
        raise BadRequest(f"{path} has no operator {name!r}")
    _write(path, operators)


def _write(path: Path, operators: dict[str, str]) -> None:
    checked = validated(_Operators, {"operators": operators}, path, BadRequest)
    path.touch(_OWNER_ONLY)
    rewrite_whole(path, json.dumps(checked.model_dump(), indent=2).encode())
