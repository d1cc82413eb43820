"""Why a plan has its verdict. docs/plan.md explains each code."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Literal

from pydantic import Field

from slidescout.data.record import Record

Verdict = Literal["ok", "review", "no_tissue", "bad_preview"]


class Reason(Record):
    code: str
    """A `ReasonCode`; a later version may have more."""
    message: str
    suspects: list[int] = Field(default_factory=list)
    """The ids of the suspects that it is about."""


class ReasonCode(StrEnum):
    """Each code, with the verdict that it leads to. Those with `ok` only inform."""

    verdict: Verdict

    TOO_DARK = "too_dark", "bad_preview"
    DARK_FIELD = "dark_field", "bad_preview"
    BLOWN_OUT = "blown_out", "bad_preview"
    SEVERAL_SLIDES = "several_slides", "bad_preview"

    OVEREXPOSED = "overexposed", "review"
    GLARE = "glare", "review"
    BLURRED = "blurred", "review"
    SLIDE_NOT_FOUND = "slide_not_found", "review"
    SCALE_DOUBTFUL = "scale_doubtful", "review"

    UNCERTAIN_TISSUE = "uncertain_tissue", "review"
    BUBBLE_OR_TISSUE = "bubble_or_tissue", "review"
    NO_BARE_GLASS = "no_bare_glass", "review"
    HEAVY_DIRT = "heavy_dirt", "review"
    TISSUE_UNDER_PEN = "tissue_under_pen", "review"
    EMPTY_PEN_RING = "empty_pen_ring", "review"
    STAIN_LEFT_OUT = "stain_left_out", "review"

    OUT_OF_REACH = "out_of_reach", "review"
    SLOT_CUTS_TISSUE = "slot_cuts_tissue", "review"
    ALL_LEFT_OUT = "all_left_out", "review"
    NO_FOCUS_POINT = "no_focus_point", "review"

    NO_TISSUE = "no_tissue", "no_tissue"
    EMPTY_SLOT = "empty_slot", "no_tissue"

    FOCUS_BORROWED = "focus_borrowed", "ok"
    FOCUS_POINT_REFUSED = "focus_point_refused", "ok"
    NO_BLANK_FIELD = "no_blank_field", "ok"
    SCALE_ASSUMED = "scale_assumed", "ok"
    NO_BARCODE = "no_barcode", "ok"
    ARTIFACTS_NOT_CHECKED = "artifacts_not_checked", "ok"

    def __new__(cls, code: str, verdict: Verdict = "ok") -> "ReasonCode":
        member = str.__new__(cls, code)
        member._value_ = code
        member.verdict = verdict
        return member

    def because(self, message: str, suspects: Iterable[int] = ()) -> Reason:
        return Reason(code=self.value, message=message, suspects=list(suspects))

    def is_among(self, reasons: Iterable[Reason]) -> bool:
        return any(reason.code == self for reason in reasons)


_GRAVEST_FIRST: tuple[Verdict, ...] = ("bad_preview", "review", "no_tissue", "ok")


def verdict_of(reasons: Iterable[Reason]) -> Verdict:
    verdicts = {ReasonCode(reason.code).verdict for reason in reasons}
    return next((verdict for verdict in _GRAVEST_FIRST if verdict in verdicts), "ok")


def summed_up(reasons: list[Reason]) -> list[Reason]:
    """The reasons for the gravest verdict, then those that only inform. A bad preview makes all else moot."""
    verdict = verdict_of(reasons)
    deciding = [reason for reason in reasons if ReasonCode(reason.code).verdict == verdict]
    if verdict in ("bad_preview", "ok"):
        return deciding
    return deciding + [reason for reason in reasons if ReasonCode(reason.code).verdict == "ok"]


def needs_a_person(verdict: Verdict) -> bool:
    return verdict in ("review", "bad_preview")
