"""The order in which the stage visits regions, and the tiles within each."""

import numpy as np

from slidescout.imaging.geometry import nearest
from slidescout.imaging.types import Indices, Points
from slidescout.settings.scanner import Scanner


def visiting_order(centres_um: Points, places: Indices, labels: Indices, scanner: Scanner) -> list[Indices]:
    """The indices of each region's tiles. `places` are the tiles' columns and rows, and `labels` name their regions."""
    regions = _renumbered(labels)
    order = _row_by_row(centres_um, places, regions, scanner)
    ends = np.cumsum(np.bincount(regions))
    starts = np.concatenate([[0], ends[:-1]])
    tour = short_tour(centres_um[order[starts]], centres_um[order[ends - 1]])
    return [order[starts[region] : ends[region]] for region in tour]


def short_tour(entries: Points, exits: Points) -> list[int]:
    """From one end of the slide, always on to the nearest stop that is left."""
    longer_axis = np.ptp(entries, axis=0).argmax()
    stop = int(entries[:, longer_axis].argmin())
    tour = [stop]
    unvisited = entries.astype(float)
    while len(tour) < len(entries):
        unvisited[stop] = np.inf
        stop = nearest(unvisited, exits[stop])
        tour.append(stop)
    return tour


def _row_by_row(centres_um: Points, places: Indices, regions: Indices, scanner: Scanner) -> Indices:
    """The tiles sorted by region, then by row, then along the row."""
    fast_axis = scanner.fast_axis_index
    lattice_rows = places[:, 1 - fast_axis]
    # Rows are counted among those that a region has, so that the direction turns even across an empty row.
    rows = _renumbered(regions * (lattice_rows.max() + 1) + lattice_rows)
    along_um = centres_um[:, fast_axis]
    if scanner.order == "serpentine":
        first_rows = np.full(regions.max() + 1, rows.max())
        np.minimum.at(first_rows, regions, rows)
        backwards = (rows - first_rows[regions]) % 2 == 1
        along_um = np.where(backwards, -along_um, along_um)
    return np.asarray(np.lexsort((along_um, rows)))


def _renumbered(values: Indices) -> Indices:
    """Numbered from 0 with no gaps, in the same order."""
    return np.unique(values, return_inverse=True)[1]
