"""How long a scan will take."""

import math

import numpy as np

from slidescout.data.plan import Estimate
from slidescout.planning.focus import Focus
from slidescout.planning.tiles import Tiles
from slidescout.settings.scanner import Scanner


def estimate(tiles: Tiles, focus: Focus, scanner: Scanner) -> Estimate:
    """Focus at every point, take one blank field, then take every tile. A step to a neighbour is in `tile_seconds`."""
    tile_count = len(tiles.centres_um)
    picture_count = tile_count + 1 if tile_count else 0
    moves_um = np.linalg.norm(np.diff(tiles.centres_um, axis=0), axis=1)
    long_moves_um = moves_um[moves_um > math.hypot(*scanner.field_um)]

    seconds = picture_count * scanner.tile_seconds
    seconds += len(focus.points) * scanner.focus_seconds
    seconds += long_moves_um.sum() / scanner.speed_um_per_s
    return Estimate(tiles=tile_count, focus_points=len(focus.points), scan_seconds=round(seconds, 1))
