"""What a model says about itself, in its ONNX metadata."""

from typing import Literal, Self, get_args

from pydantic import Field, PositiveInt, model_validator

from slidescout.data.artifacts import ArtifactKind
from slidescout.data.record import Record

METADATA_KEY = "slidescout"

TissueOutput = Literal["tissue"] | ArtifactKind
FinderOutput = Literal["glass", "label", "core", "bare", "glare"]
"""Of the slide finder. `glass` includes whatever lies on it, and `bare` does not. `core` is a slide less its rim."""
Output = TissueOutput | FinderOutput


class Thresholds(Record):
    """Probabilities at which the network's outputs are cut."""

    mask: float = Field(default=0.5, gt=0, lt=1)
    """Tissue, for the mask."""
    scan: float = Field(default=0.12, gt=0, lt=1)
    """Tissue, for the scan: lower, since doubt enlarges the scan."""
    firm: float = Field(default=0.9, gt=0, lt=1)
    """Tissue that can carry a focus point."""
    artifact: float = Field(default=0.5, gt=0, lt=1)
    """An artifact, for the list and the verdict."""
    avoid: float = Field(default=0.2, gt=0, lt=1)
    """An artifact, for focus points and blank fields to keep off."""
    knows_the_glass: bool = False
    """Whether it has learnt its scanner's own glass. Then colour makes no suspect, nor does what it finds bare."""


class ModelInfo(Record):
    format: Literal[1] = 1
    outputs: tuple[Output, ...]
    """The name of each output plane, in order."""
    um_per_px: float | None = Field(default=None, ge=10, le=500)
    """The scale that the network works at."""
    input_size: tuple[PositiveInt, PositiveInt] | None = None
    """Or the width and height that every preview is stretched to, long side across."""
    multiple: int = Field(default=64, ge=1, le=256)
    """The input's sides are padded to a multiple of this."""
    thresholds: Thresholds = Thresholds()

    @property
    def finds_slides(self) -> bool:
        return set(self.outputs) == set(get_args(FinderOutput))

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if "tissue" not in self.outputs and not (self.finds_slides and self.um_per_px):
            raise ValueError("outputs must include tissue, or be those of a slide finder, with its um_per_px")
        if (self.um_per_px is None) == (self.input_size is None):
            raise ValueError("give either um_per_px or input_size")
        return self
