"""Each overlay transform's settings. The defaults are the published ranges; `null` turns a transform off."""

from typing import Annotated

from pydantic import AfterValidator, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat

from slidescout.data import Record


def _ordered(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] > pair[1]:
        raise ValueError("a range is [lowest, highest]")
    return pair


Share = Annotated[float, Field(ge=0, le=1)]
Hue = Annotated[int, Field(ge=0, le=180)]
Shares = Annotated[tuple[Share, Share], AfterValidator(_ordered)]
Counts = Annotated[tuple[NonNegativeInt, NonNegativeInt], AfterValidator(_ordered)]


class Scratch(Record):
    lines: Counts = (0, 12)
    factor: Shares = (0.0, 0.2)
    """What a line leaves of the ink."""


class PerlinFade(Record):
    strength: NonNegativeFloat = 0.4
    """The share of the ink that is taken away where the noise is 1."""
    periods: float = Field(default=3, gt=0, le=6)
    """Waves of noise across the overlay."""
    threshold: float | None = None
    """Noise below this takes nothing away."""
    normalise: bool = True
    """Stretch the noise to fill 0 to 1, before the threshold."""


class OverlaySettings(Record):
    probability: Share = 1.0
    """That a sample gets any overlay."""
    count: Counts = (1, 3)
    scale: Annotated[tuple[PositiveFloat, PositiveFloat], AfterValidator(_ordered)] | None = (0.75, 1.25)
    rotate_degrees: Counts | None = (0, 359)
    mirror: bool = True
    hue: Annotated[tuple[Hue, Hue], AfterValidator(_ordered)] | None = (0, 180)
    scratch: Scratch | None = Scratch()
    perlin_fade: PerlinFade | None = PerlinFade()
    intensity: Shares | None = (0.3, 0.7)
    """Ink is multiplied by the square root of a number from this range."""
    alpha: Shares | None = (0.7, 1.0)
    chance: Share = 0.5
    """That each of hue, scratch, Perlin fade, intensity and alpha is applied, independently."""
