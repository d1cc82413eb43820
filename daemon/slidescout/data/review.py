"""The slides that the daemon keeps for review, and what people have done with them."""

from datetime import datetime
from typing import Literal

from slidescout.data.corrections import AnyCorrection
from slidescout.data.decision import Decision, Operator
from slidescout.data.reasons import Verdict
from slidescout.data.record import Record

Interface = Literal["socket", "folder"]
SlideState = Literal["waiting", "planned", "approved", "skipped", "new_preview", "replaced"]


class KeptSlide(Record):
    """One line of the queue."""

    id: str
    revision: int
    """It rises with every change to any slide, and this is its value at this slide's last."""
    state: SlideState
    """`planned` needs nobody. `replaced` is for a file whose name another image has since taken."""
    interface: Interface
    name: str | None
    """The file's name, or the request's id. With a holder it names the tray."""
    slot: str | None
    image: str
    """Its plan's `hashes.image`."""
    arrived: datetime
    verdict: Verdict
    reasons: list[str]
    """With `verdict`, those of its first plan. Only the codes that led to the verdict are here."""
    decision: Decision | None = None
    """The latest."""
    changed_by: Operator | None = None


class Step(Record):
    """One change to a slide's plan, which one undo takes back."""

    by: Operator
    at: datetime
    corrections: list[AnyCorrection]
    profile: str | None


class Review(Record):
    slide: KeptSlide
    steps: list[Step]
    decisions: list[Decision]
    """Oldest first."""


class Reviews(Record):
    revision: int
    """Ask for what comes after this next time."""
    count: int
    """Of all the slides that are kept."""
    slides: list[KeptSlide]
    """In the order of their last changes."""
