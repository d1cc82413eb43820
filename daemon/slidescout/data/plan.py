"""The scan plan: plain, frozen data. Every position is in micrometres, in the plan's `frame`."""

from typing import Literal

from pydantic import ConfigDict, Field

from slidescout.data.artifacts import ArtifactKind
from slidescout.data.decision import Decision
from slidescout.data.lens import Lens
from slidescout.data.reasons import Reason, ReasonCode, Verdict
from slidescout.data.record import AffineRows, Box, Point, Record
from slidescout.data.source import Source

Specimen = Literal["section", "biopsy", "tma", "smear", "none"]
LooksLike = Literal["tissue", "stain", "empty_ring", "glare"] | ArtifactKind
LeftOutReason = Literal["too_small", "speck", "excluded", "out_of_reach"]
FocusSpot = tuple[float, float, int, float, float]
"""x_um, y_um, piece, tissue_mm2 and quality. A plan has hundreds, so they are rows."""


class FocusPoint(Record):
    x_um: float
    y_um: float
    piece: int
    """The separate piece of tissue that it lies on."""
    quality: float
    """From 0 to 1: how firm, textured and clear of artifacts the spot is."""


class Region(Record):
    id: int
    outline_um: list[Point]
    bounds_um: Box
    tiles_um: list[Point]
    """Field centres, in visiting order."""
    tile_indices: list[tuple[int, int]] = Field(default_factory=list)
    """For each tile, its column and row on the slide's one lattice. They rise with x and y."""
    tile_pieces: list[int | None]
    """For each tile, the piece of tissue that it mainly shows."""
    stripes_um: list[Box] = Field(default_factory=list)
    """For line scanners: the centres of each stripe's first and last field."""
    focus_points: list[FocusPoint]
    """Most useful first."""
    spare_focus_points: list[FocusPoint]
    borrow_focus_from: int | None = None
    """If the region has no safe focus point, the nearest region that has one."""


class BlankField(Record):
    x_um: float
    y_um: float
    tissue_distance_um: float | None


class FoundArtifact(Record):
    kind: ArtifactKind
    bounds_um: Box
    area_mm2: float


class Suspect(Record):
    """Something on the glass that may be tissue, and is not plainly so."""

    id: int
    outline_um: list[Point]
    holes_um: list[list[Point]]
    area_mm2: float
    looks_like: LooksLike
    tissue_probability: float
    decision: Literal["scanned", "listed"]


class LeftOut(Record):
    reason: LeftOutReason
    bounds_um: Box
    area_mm2: float


class Barcode(Record):
    format: str
    text: str = Field(repr=False)  # a plan that is logged must not name the patient


class Estimate(Record):
    tiles: int
    focus_points: int
    scan_seconds: float


class Hashes(Record):
    image: str
    model: str
    settings: str


class Plan(Record):
    model_config = ConfigDict(validate_by_name=True)

    schema_version: Literal[1] = Field(default=1, alias="schema")
    slot: str | None = Field(default=None, exclude_if=lambda slot: slot is None)
    """Which of the holder's slots this is the plan of. With no holder there is no such key."""
    verdict: Verdict
    reasons: list[Reason]
    frame: Literal["stage", "preview"]
    px_to_um: AffineRows
    """With a `lens`, the best affine approximation."""
    lens: Lens | None = Field(default=None, exclude_if=lambda lens: lens is None)
    scale_assumed: bool
    image_size: tuple[int, int]
    field_um: Point
    overlap: tuple[float, float] | None = None
    """The share of a field that its neighbour on the lattice repeats, along x and y."""
    objective: str | None = Field(default=None, exclude_if=lambda objective: objective is None)
    profile: str
    specimen: Specimen
    tissue_mm2: float
    regions: list[Region]
    focus_spots: list[FocusSpot] = Field(default_factory=list)
    """The tissue in small squares, each with its best spot for autofocus. The focus surface chooses among them."""
    compensation: list[BlankField]
    """Best first."""
    artifacts: list[FoundArtifact] | None
    """Null if the model does not look for them."""
    suspects: list[Suspect] = Field(default_factory=list)
    left_out: list[LeftOut]
    barcode: Barcode | None
    estimate: Estimate
    hashes: Hashes
    source: Source | None = Field(default=None, exclude_if=lambda source: source is None)
    """The file that this answers. Only the watched folder's plans have the key."""
    review: Decision | None = Field(default=None, exclude_if=lambda review: review is None)
    """What a person last decided. Only a plan that was reviewed has the key."""

    @property
    def is_empty_slot(self) -> bool:
        return ReasonCode.EMPTY_SLOT.is_among(self.reasons)

    @property
    def is_held_back(self) -> bool:
        """Whether a person's last word on it is anything but an approval."""
        return self.review is not None and self.review.outcome != "approved"

    def to_json(self) -> bytes:
        return self.model_dump_json().encode()

    def summary(self) -> str:
        """One line for a log. It never holds the barcode."""
        counts = f"regions {len(self.regions)}, tiles {self.estimate.tiles}, focus points {self.estimate.focus_points}"
        codes = ", ".join(dict.fromkeys(reason.code for reason in self.reasons if reason.code != self.verdict))
        line = f"{self.verdict} ({self.specimen}) {counts}, about {self.estimate.scan_seconds:.0f} s"
        if codes:
            line += f" [{codes}]"
        return f"slot {self.slot}: {line}" if self.slot else line
