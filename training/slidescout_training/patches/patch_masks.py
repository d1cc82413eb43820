"""The class of each pixel of a patch."""

from collections.abc import Sequence

import numpy as np

from slidescout.data import Box
from slidescout.errors import BadSettings
from slidescout.imaging import Grey, Size
from slidescout_training.patches.areas import Area
from slidescout_training.patches.raster import Grid
from slidescout_training.patches.sources import Source

UNLABELLED = 255


class MaskPainter:
    def __init__(self, source: Source, classes: Sequence[str]) -> None:
        if len(classes) > UNLABELLED:
            raise BadSettings(f"masks can tell {UNLABELLED} classes apart, not {len(classes)}: list them in classes")
        indexes = {name: index for index, name in enumerate(classes)}
        self._coats: list[tuple[Area, int]] = []
        """Each area with its value. Later ones cover earlier ones."""
        if source.backdrop:
            self._coats.append((source.backdrop, indexes.get(source.backdrop.label, UNLABELLED)))
            self._coats += [(area, UNLABELLED) for area in source.annotated]
        self._coats += [(area, indexes.get(area.label, UNLABELLED)) for area in source.areas]
        self._boxes = np.array([area.box for area, _ in self._coats]).reshape(-1, 4)

    def mask(self, box: Box, size: Size) -> Grey:
        left, top, right, bottom = box
        width, height = size
        grid = Grid((left, top), ((right - left) / width, (bottom - top) / height))
        mask = np.full((height, width), UNLABELLED, np.uint8)
        starts_before = (self._boxes[:, :2] < (right, bottom)).all(axis=1)
        ends_after = (self._boxes[:, 2:] > (left, top)).all(axis=1)
        for number in np.flatnonzero(starts_before & ends_after):
            area, value = self._coats[number]
            area.paint(mask, grid, value)
        return mask
