"""What a person decided about a slide."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, StringConstraints

from slidescout.data.record import Record
from slidescout.limits import MAX_OPERATOR_LETTERS

Outcome = Literal["approved", "skipped", "new_preview", "reopened"]


def _on_one_line(name: str) -> str:
    if not name.isprintable():
        raise ValueError("a name must be one line of text, with no control codes")
    return name


Operator = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_OPERATOR_LETTERS),
    AfterValidator(_on_one_line),
]
"""A person's name."""


class Decision(Record):
    outcome: Outcome
    """`skipped` means that the slide is not to be scanned, and `reopened` takes an earlier decision back."""
    by: Operator
    at: datetime
