"""What became of one slide."""

from typing import Literal

from slidescout.data.plan import BlankField
from slidescout.data.reasons import Reason, Verdict
from slidescout.data.record import Record

ScanReasonCode = Literal["not_scanned", "tiles_missing", "no_flat_field"]


class ScanResult(Record):
    slot: str | None
    verdict: Verdict
    """The plan's, or `review` if the focus surface or the scan gave cause."""
    reasons: list[Reason]
    """Those of the plan, of the surface and of the scan."""
    tiles_planned: int
    tiles_taken: int
    focus_points: int = 0
    blank_field: BlankField | None = None
    """The one that the tiles are corrected by."""

    def summary(self) -> str:
        """One line for a log."""
        line = f"{self.verdict}, {self.tiles_taken} of {self.tiles_planned} tiles"
        if codes := ", ".join(dict.fromkeys(reason.code for reason in self.reasons if reason.code != self.verdict)):
            line += f" [{codes}]"
        return f"slot {self.slot}: {line}" if self.slot else line


def because(code: ScanReasonCode, message: str) -> Reason:
    return Reason(code=code, message=message)
