"""Straight lines across a piece, as the places where a step might run."""

import numpy as np

from slidescout.imaging.types import Mask, Points


def beyond_lines(places_mm: Points, headings: int, offsets: int) -> Mask:
    """A row for each place, and a column for each of many lines among them: whether the place is beyond the line."""
    angles = np.linspace(0, 2 * np.pi, headings, endpoint=False)
    along_mm = places_mm @ np.array([np.cos(angles), np.sin(angles)])
    shares = (np.arange(offsets) + 0.5) / offsets
    offsets_mm = along_mm.min(axis=0)[:, None] + np.ptp(along_mm, axis=0)[:, None] * shares
    return np.asarray(along_mm[:, :, None] > offsets_mm).reshape(len(places_mm), -1)
