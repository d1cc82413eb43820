"""How generous a plan is. Every threshold is in physical units."""

from typing import Any

from pydantic import Field

from slidescout.data.record import Record
from slidescout.limits import MAX_FOCUS_POINTS


class Profile(Record):
    scan_all: bool = False
    """Scan all the glass, whatever is seen on it."""
    sensitivity: float = Field(default=1, ge=0.2, le=20)
    """Divides the model's scan threshold: higher takes in fainter tissue."""
    margin_um: float = Field(default=100, ge=0, le=5000)
    """Scanned round all tissue, for mask edges that are good to about one 100 um cell. Suspects get 70 um less."""
    merge_um: float = Field(default=800, ge=0, le=100_000)
    """Pieces closer than this share a region."""
    fill_hole_mm2: float = Field(default=3, ge=0)
    """A hole up to this size is scanned: it may be fat, and costs a few tiles."""
    min_piece_mm2: float = Field(default=0.01, ge=0)
    """Smaller pieces are listed, and not scanned."""
    speck_mm2: float = Field(default=0.05, ge=0)
    """A smaller piece that is nowhere plainly tissue, and far from any, is listed and not scanned."""

    focus_spacing_um: float = Field(default=3000, ge=300, le=100_000)
    """Sections rise by several um per mm, against a depth of field of about 1 um."""
    focus_clearance_um: float = Field(default=300, ge=0, le=5000)
    """From any artifact: half an autofocus window, and the mask's own error."""
    max_focus_points: int = Field(default=250, ge=1, le=MAX_FOCUS_POINTS)
    """The time allowed. Beyond it the smallest pieces, or cores, borrow their focus."""

    blank_fields: int = Field(default=5, ge=1, le=20)
    blank_clearance_um: float = Field(default=600, ge=0, le=5000)
    """From tissue, since unseen fat is most often at its rim."""
    blank_separation_um: float = Field(default=2000, ge=0, le=20_000)
    """So that one smudge cannot spoil them all."""

    doubt_margin_um: float = Field(default=400, ge=0, le=5000)
    """Added to the margin round a broad, faint suspect."""
    uncertain_mm2: float = Field(default=3, ge=0)
    uncertain_share: float = Field(default=0.15, ge=0)
    """Review if what may or may not be tissue exceeds both that area and this share of the tissue."""
    dirt_share: float = Field(default=0.04, ge=0, le=1)
    """Review if dirt covers more of the glass, and many crumbs of it are not scanned."""
    pen_share: float = Field(default=0.3, ge=0, le=1)
    """Review if pen covers more of the tissue."""
    ring_mm2: float = Field(default=10, ge=0)
    """A pen loop round this much glass marks something; smaller ones are letters and emblems."""
    stain_mm2: float = Field(default=0.15, ge=0)
    """A patch of stain this large is scanned, even if it was not taken for tissue."""


BUILT_IN: dict[str, dict[str, Any]] = {
    "default": {},
    "pale": {
        "sensitivity": 5,
        "speck_mm2": 0,
        "margin_um": 600,
        "merge_um": 2000,
        "fill_hole_mm2": 200,
        "blank_clearance_um": 1500,
    },
    "fast": {
        "margin_um": 50,
        "fill_hole_mm2": 0,
        "min_piece_mm2": 0.03,
        "focus_spacing_um": 5000,
        "max_focus_points": 40,
        "blank_fields": 3,
    },
    "everything": {"scan_all": True},
}
