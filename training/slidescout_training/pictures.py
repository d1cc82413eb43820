"""Contact sheets and curves."""

import io
import math
from collections.abc import Sequence

import cv2
import numpy as np
from matplotlib.figure import Figure

from slidescout.data import Artifact
from slidescout.files import encode_jpeg
from slidescout.imaging import Array, Mask, Rgb, dilate, rescale, scaled_size, size_of
from slidescout.labelled import Labelled
from slidescout_training.fitting.judgement import Judged

Colour = tuple[int, int, int]
RED = (255, 0, 0)
BLUE = (0, 90, 255)
SLIDE_CELL_PX = (640, 230)

_WHITE = (255, 255, 255)
_BACKGROUND_GREY = 40
_BORDER_PX = 3
_CAPTION_PX = 24
_SHOWN_ROUND_TISSUE_MM = 2
_BLUR_MM = 6
_HIDDEN_GREY = 90


def contact_sheet(cells: Sequence[tuple[Array, str]], cell_px: tuple[int, int], columns: int) -> bytes:
    """A JPEG of pictures, each with a caption."""
    width = cell_px[0] + 2 * _BORDER_PX
    height = cell_px[1] + _CAPTION_PX
    rows = max(1, math.ceil(len(cells) / columns))
    sheet = np.full((rows * height, columns * width, 3), _BACKGROUND_GREY, np.uint8)
    for index, (picture, caption) in enumerate(cells):
        row, column = divmod(index, columns)
        cell = sheet[row * height : (row + 1) * height, column * width : (column + 1) * width]
        factor = min(np.divide(cell_px, size_of(picture)))
        small = rescale(picture, scaled_size(picture, factor))
        cell[_BORDER_PX : _BORDER_PX + small.shape[0], _BORDER_PX : _BORDER_PX + small.shape[1]] = small
        origin = (_BORDER_PX, height - 2 * _BORDER_PX)
        cv2.putText(cell, caption, origin, cv2.FONT_HERSHEY_SIMPLEX, 0.45, _WHITE, 1, cv2.LINE_AA)
    return encode_jpeg(sheet)


def anonymous(slide: Labelled) -> Array:
    """The picture with no readable label, since a label can name a patient.

    A marked label is painted out. Wherever one could lie unmarked, all but the tissue's surroundings is blurred.
    """
    picture = slide.image.copy()
    mm = 1000 / slide.um_per_px
    off_glass = slide.artifacts == Artifact.NOT_GLASS
    unknown = slide.artifacts == Artifact.UNSURE if off_glass.any() else ~slide.marked
    unknown &= ~dilate(slide.tissue, _SHOWN_ROUND_TISSUE_MM * mm)
    blur_px = int(_BLUR_MM * mm) + 1
    picture[unknown] = cv2.blur(picture, (blur_px, blur_px))[unknown]
    picture[off_glass] = _HIDDEN_GREY
    return picture


def tint(picture: Rgb, where: Mask, colour: Colour) -> None:
    picture[where] = picture[where] // 3 + np.array(colour) * 2 // 3


def worst_cases(judged: list[Judged]) -> bytes:
    """Missed tissue is red, and false tissue blue."""
    cells = []
    for sample, found, iou in judged:
        truth = sample.slide
        picture = anonymous(truth)
        tint(picture, truth.tissue & ~found, RED)
        tint(picture, found & (truth.tissue_labels == 0), BLUE)
        cells.append((picture, f"{sample.category}  IoU {iou:.3f}"))
    return contact_sheet(cells, SLIDE_CELL_PX, columns=3)


def curves(history: list[dict[str, float]]) -> bytes:
    """A PNG of the loss, and the validation cost and IoU, by epoch."""
    figure = Figure(figsize=(14, 4), layout="constrained")
    for axes, wanted in zip(figure.subplots(1, 3), ("loss", "cost", "iou"), strict=True):
        for name in (name for name in history[-1] if name.startswith(wanted)):
            rows = [row for row in history if name in row]
            axes.plot([row["epoch"] for row in rows], [row[name] for row in rows], marker=".", label=name)
            axes.legend()
        axes.set_xlabel("epoch")
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png")
    return buffer.getvalue()
