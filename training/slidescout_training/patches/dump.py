"""Write a sampler's patches out, to see what it draws."""

import csv
import io
from collections import Counter
from pathlib import Path

from slidescout.errors import printable
from slidescout.files import encode_png, write_whole
from slidescout_training.patches.sampler import PatchSampler
from slidescout_training.pictures import contact_sheet

_ON_SHEET = 64


def _as_text(cell: str) -> str:
    """A spreadsheet would run a name that starts like a formula."""
    cell = printable(cell)
    return "'" + cell if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def dump_patches(sampler: PatchSampler, out: Path) -> Counter[str]:
    """Gives the number of patches of each class."""
    out.mkdir(parents=True, exist_ok=True)
    index = io.StringIO()
    cells = []
    drawn = Counter[str]()
    writer = csv.writer(index)
    writer.writerow(["slide", "class", "x", "y", "score", "file"])
    for number, patch in enumerate(sampler):
        name = f"patch-{number:05}.png"
        (out / name).write_bytes(encode_png(patch.image))
        writer.writerow([_as_text(patch.slide), _as_text(patch.label), patch.x, patch.y, round(patch.score, 6), name])
        drawn[patch.label] += 1
        if number < _ON_SHEET:
            cells.append((patch.image, f"{printable(patch.label)[:14]} {patch.score:.2f}"))
    write_whole(out / "sheet.jpg", contact_sheet(cells, (180, 180), 8))
    write_whole(out / "index.csv", index.getvalue().encode())
    return drawn
