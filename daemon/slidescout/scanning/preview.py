"""The scan loop's first steps: take the preview, and plan from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from slidescout.data.plan import Plan
from slidescout.errors import BadImage
from slidescout.imaging.types import Array
from slidescout.scanning.microscope import Microscope


class HasPlan(Protocol):
    """Such as a planner's analysis, or a client's answer."""

    @property
    def plan(self) -> Plan: ...


Planned = TypeVar("Planned", bound=HasPlan)


@dataclass(frozen=True)
class Previewed(Generic[Planned]):
    pixels: Array
    slides: Sequence[Planned]
    retaken_because: str | None = None


def preview_and_plan(microscope: Microscope, plan_tray: Callable[[Array], Sequence[Planned]]) -> Previewed[Planned]:
    """A bad preview is taken once more: the lamp may have been late, or the frame cut short."""
    pixels = microscope.take_preview()
    try:
        slides = plan_tray(pixels)
    except BadImage as error:
        fault = f"bad_image: {error}"
    else:
        bad = [slide.plan for slide in slides if slide.plan.verdict == "bad_preview"]
        if not bad:
            return Previewed(pixels, slides)
        fault = f"bad_preview: {bad[0].reasons[0].message}"
    pixels = microscope.take_preview()
    return Previewed(pixels, plan_tray(pixels), fault)
