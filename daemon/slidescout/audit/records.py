"""What an audit says of one file."""

from typing import Literal

from pydantic import Field

from slidescout.data.record import Box, Record

AuditVerdict = Literal["missed", "unknown", "complete"]
Where = Literal["outside", "skipped", "unplaced"]


class MissedPiece(Record):
    """A piece of tissue that the scan lacks, wholly or in part."""

    missed_mm2: float
    piece_mm2: float
    where: Where
    """Outside the scanned box; in tiles inside it that were skipped; or too large for a scan that has no place."""
    probability: float
    """That what is missed is tissue."""
    bounds_px: Box
    """Round what is missed, on the macro."""


class SlideAudit(Record):
    verdict: AuditVerdict
    tissue_mm2: float | None = None
    """On the macro. Null if it could not be read."""
    missed_mm2: float | None = None
    """Null if the verdict is `unknown`."""
    pieces: list[MissedPiece] = Field(default_factory=list)
    """The largest first."""
    doubts: list[MissedPiece] = Field(default_factory=list)
    """What was left out too, and may or may not be tissue. A `complete` scan lists none."""
    macro_um_per_px: float | None = None
    """As the placed scan gives it."""
    note: str = ""
    """Why the verdict is `unknown`, or what limits it."""
