"""What a slide's masks say of any plan for it. Positions are in the preview's pixels."""

from functools import cached_property

import cv2
import numpy as np

from slidescout.data import Artifact
from slidescout.detection import FLAT_GLASS
from slidescout.imaging import Mask, Points, Window, erode, pieces_of, size_of
from slidescout.labelled import UNSURE_TISSUE, Labelled
from slidescout_sim.scoring.scan import LEAST_SCANNED_SHARE, SMALLEST_PIECE_MM2
from slidescout_training.data.dataset import is_mostly_unconfirmed
from slidescout_training.data.prepared import PALE_LIGHT, flattened

FOCUS_CLEARANCE_UM = 150

_PALE_SMOOTHING_UM = 250
_TISSUE_RIM_UM = 150  # any tissue is pale at its blurred edge
_LEAST_SHARE_ON_GLASS = 0.4
_ROOM_FIELDS = 3  # a blank field has room where clean glass reaches so far on every side


def window(centre_px: Points, size_px: Points | float) -> Window:
    """The pixels whose centres lie in a box."""
    left, top = np.ceil(centre_px - size_px / 2).astype(int).clip(0)
    right, bottom = (np.floor(centre_px + size_px / 2).astype(int) + 1).clip(0)
    return slice(top, bottom), slice(left, right)


class Truth:
    """One slide. What is costly to work out is kept for the next plan."""

    def __init__(self, slide: Labelled) -> None:
        self.slide = slide
        self.tissue = slide.tissue
        self.pixel_mm2 = (slide.um_per_px / 1000) ** 2
        self._marked = slide.marked
        self._spoilt = self._marked | self.tissue
        self._pieces = pieces_of(self.tissue)
        self._is_counted = self._pieces.areas * self.pixel_mm2 >= SMALLEST_PIECE_MM2
        self._is_mostly_unconfirmed = is_mostly_unconfirmed(slide)

    @property
    def piece_count(self) -> int:
        return int(np.count_nonzero(self._is_counted))

    @cached_property
    def pale(self) -> Mask:
        """Tissue that passes nearly as much light as the glass does, such as fat."""
        um_per_px = self.slide.um_per_px
        flat = flattened(self.slide).image
        side_px = max(1, round(_PALE_SMOOTHING_UM / um_per_px))
        green = cv2.blur(flat[..., 1], (side_px, side_px))
        return np.asarray(erode(self.tissue, _TISSUE_RIM_UM / um_per_px) & (green > PALE_LIGHT * FLAT_GLASS))

    @cached_property
    def _widest_clearing_px(self) -> float:
        free = ~self._marked & (self.slide.tissue_labels == 0)
        return float(cv2.distanceTransform(np.pad(free, 1).view(np.uint8), cv2.DIST_L2, 3).max())

    def lost_pieces(self, scanned: Mask) -> Mask:
        """A flag for each piece: whether it is large enough to count, and too much of it is outside the scan."""
        is_cut = self._pieces.count_in(scanned) < LEAST_SCANNED_SHARE * self._pieces.areas
        return np.asarray(self._is_counted & is_cut)

    def lost_tissue(self, scanned: Mask) -> Mask:
        return self._pieces.select(self.lost_pieces(scanned))

    def judged(self, centres_px: Points, size_px: Points | float) -> Points:
        """The boxes that the masks can judge: all, unless the slide is mostly unconfirmed."""
        if not self._is_mostly_unconfirmed:
            return centres_px
        labels = self.slide.tissue_labels
        meets_confirmed = [(labels[window(centre_px, size_px)] != UNSURE_TISSUE).any() for centre_px in centres_px]
        return np.asarray(centres_px[np.array(meets_confirmed, bool)])

    def tiles_needed(self, step_px: Points) -> int:
        """The fields of a fixed grid that the specimen touches."""
        if not self.tissue.any():
            return 0
        specimen = self.tissue if self._is_mostly_unconfirmed else self.slide.tissue_labels > 0
        rows, columns = np.nonzero(specimen)
        grid_rows = np.floor(rows / step_px[1]).astype(int)
        grid_columns = np.floor(columns / step_px[0]).astype(int)
        cells = grid_rows * (grid_columns.max() + 1) + grid_columns
        return int(np.count_nonzero(np.bincount(cells)))

    def is_good_focus(self, point_px: Points, clearance_px: float) -> bool:
        is_on_tissue = self.slide.tissue_labels[window(point_px, 1)].any()
        return bool(is_on_tissue and not self._marked[window(point_px, 2 * clearance_px)].any())

    def is_blank(self, centre_px: Points, field_px: Points) -> bool:
        starts_inside = (centre_px - field_px / 2 >= -1).all()
        ends_inside = (centre_px + field_px / 2 <= size_of(self.tissue)).all()
        return bool(starts_inside and ends_inside and not self._spoilt[window(centre_px, field_px)].any())

    def is_stray(self, centre_px: Points, field_px: Points) -> bool:
        """Mostly off the glass or the picture, with no tissue within a field."""
        on_glass = np.count_nonzero(self.slide.artifacts[window(centre_px, field_px)] != Artifact.NOT_GLASS)
        if on_glass >= _LEAST_SHARE_ON_GLASS * field_px.prod():
            return False
        return not self.slide.tissue_labels[window(centre_px, 3 * field_px)].any()

    def has_room_for_a_blank(self, field_px: Points) -> bool:
        return bool(self._widest_clearing_px >= _ROOM_FIELDS * field_px.max())
