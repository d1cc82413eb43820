"""audit.csv and audit.html. Both are written as their rows are read, so neither is ever in memory."""

import base64
import csv
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import jinja2

from slidescout.audit.ledger import PICTURES, Entry
from slidescout.errors import printable
from slidescout.files.write import writing_text

TABLE = "audit.csv"
PAGE = "audit.html"
EMBEDDED_SLIDES = 300
"""The page holds the pictures of so many, about 15 MB. It loads the others' from beside it, as their page is shown."""

_COLUMNS = ("file", "verdict", "tissue_mm2", "missed_mm2", "missed_pieces", "note")
_FORMULA_STARTS = ("=", "+", "-", "@", " ")

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("slidescout.audit", "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["printable"] = printable
_TEMPLATES.filters["embedded"] = lambda path: "data:image/jpeg;base64," + base64.b64encode(path.read_bytes()).decode()
_TEMPLATES.filters["linked"] = lambda path: f"{PICTURES}/{path.name}"


def write_table(out: Path, entries: Iterable[Entry]) -> None:
    with writing_text(out / TABLE) as stream:
        table = csv.writer(stream, lineterminator="\n")
        # A spreadsheet that splits at semicolons would find a formula in the middle of a name with no quotes.
        name_cell = csv.writer(stream, quoting=csv.QUOTE_ALL, lineterminator=",")
        table.writerow(_COLUMNS)
        for path, audit, _ in entries:
            name_cell.writerow([_as_text(path)])
            pieces = None if audit.verdict == "unknown" else len(audit.pieces)
            table.writerow([audit.verdict, audit.tissue_mm2, audit.missed_mm2, pieces, _as_one_cell(audit.note)])


def write_page(out: Path, entries: Iterable[Entry], verdicts: Counter[str]) -> None:
    template = _TEMPLATES.get_template("audit.html.j2")
    with writing_text(out / PAGE) as stream:
        stream.writelines(template.generate(entries=entries, verdicts=verdicts, embedded_slides=EMBEDDED_SLIDES))


def _as_text(path: Path) -> str:
    """`./=name` is the same file, and no formula."""
    name = printable(path)
    return f"./{name}" if name.startswith(_FORMULA_STARTS) else name


def _as_one_cell(note: str) -> str:
    """It can quote what a damaged file holds."""
    return printable(note).replace(";", ",")
