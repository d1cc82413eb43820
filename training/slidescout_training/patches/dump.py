"""Write a sampler's patches out, to see what it draws."""

import csv
import io
from collections import Counter
from pathlib import Path

from slidescout.errors import printable
from slidescout.files import encode_png, write_whole
from slidescout_training.patches.sampler import MaskedPatch, PatchSampler
from slidescout_training.pictures import contact_sheet

_ON_SHEET = 64
_SHEET_COLUMNS = 8
_CELL_PX = (180, 180)
_CAPTION_LETTERS = 14
_SCORE_DIGITS = 6


def _as_text(cell: str) -> str:
    """A spreadsheet would run a name that starts like a formula."""
    cell = printable(cell)
    return "'" + cell if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def dump_patches(sampler: PatchSampler, out: Path) -> Counter[str]:
    """Gives the number of patches of each class."""
    out.mkdir(parents=True, exist_ok=True)
    index: list[list[object]] = [["slide", "class", "x", "y", "score", "file"]]
    cells = []
    drawn = Counter[str]()
    for number, patch in enumerate(sampler):
        file = out / f"patch-{number:05}.png"
        file.write_bytes(encode_png(patch.image))
        if isinstance(patch, MaskedPatch):
            file.with_suffix(".classes.png").write_bytes(encode_png(patch.mask))
        score = round(patch.score, _SCORE_DIGITS)
        index.append([_as_text(patch.slide), _as_text(patch.label), patch.x, patch.y, score, file.name])
        drawn[patch.label] += 1
        if number < _ON_SHEET:
            cells.append((patch.image, f"{printable(patch.label)[:_CAPTION_LETTERS]} {patch.score:.2f}"))
    classes: list[list[object]] = [[number, _as_text(name)] for number, name in enumerate(sampler.classes)]
    write_whole(out / "sheet.jpg", contact_sheet(cells, _CELL_PX, _SHEET_COLUMNS))
    write_whole(out / "classes.csv", _as_csv([["index", "class"], *classes]))
    write_whole(out / "index.csv", _as_csv(index))
    return drawn


def _as_csv(rows: list[list[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()
