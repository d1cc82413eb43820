"""Glass that a kept slide no longer shows, since a label may lie on it. What was first decided there stands."""

from typing import NamedTuple

from slidescout.imaging import Mask
from slidescout.planning.masks import SlideMasks
from slidescout.planning.suspect_records import Suspects, describe_suspects
from slidescout.planning.suspects import Suspicions


class Unseen(NamedTuple):
    """On the detection's cells."""

    glass: Mask
    scanned: Mask
    """The part of it that the first plan scanned, or a little more."""

    def settle(self, suspicions: Suspicions, scan: Mask, masks: SlideMasks) -> tuple[Mask, Suspects]:
        """The scan with no less there than at first, and the suspects elsewhere: nobody could judge one there."""
        glass, scanned = masks.grid.resample_masks([self.glass, self.scanned])
        in_sight = suspicions._replace(listed=suspicions.listed & ~glass)
        suspects = describe_suspects(in_sight, scan & ~glass, masks)
        return scan | scanned & ~masks.excluded, suspects
