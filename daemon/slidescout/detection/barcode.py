"""Read the label's barcode. It can name a patient, so that is done only when asked for."""

import cv2
import numpy as np

from slidescout.data.plan import Barcode
from slidescout.detection.slide import FoundSlide
from slidescout.imaging import Rgb, dilate, pieces_of, size_of

_LABEL_MARGIN_UM = 2000


def read_barcode(rgb: Rgb, slide: FoundSlide) -> Barcode | None:
    """The first code on the largest label that has one. With several slides in view, none is this slide's."""
    import zxingcpp  # most plans never need it

    if slide.slides > 1:
        return None
    where = dilate(slide.label, _LABEL_MARGIN_UM / slide.cell_um) if slide.is_sure else np.ones_like(slide.label)
    labels = pieces_of(where)
    px_per_cell = np.tile(np.divide(size_of(rgb), size_of(where)), 2)
    for x, y, width, height in (labels.boxes[np.argsort(-labels.areas)] * px_per_cell).astype(int):
        for code in zxingcpp.read_barcodes(cv2.cvtColor(rgb[y : y + height, x : x + width], cv2.COLOR_RGB2GRAY)):
            return Barcode(format=code.format.name, text=code.text)
    return None
