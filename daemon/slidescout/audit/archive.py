"""Audit many files into one folder, taking up where an earlier run stopped."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing
from pathlib import Path

from slidescout import __version__
from slidescout.audit.ledger import Ledger
from slidescout.audit.report import write_page, write_table
from slidescout.audit.walk import find_slides
from slidescout.audit.workers import audit_all
from slidescout.detection import load_detector
from slidescout.errors import BadRequest, SlideScoutError
from slidescout.files.slide_file import import_openslide
from slidescout.settings.config import Config

Progress = Callable[[str, int, int], AbstractContextManager[Callable[[], None]]]
"""Given a title, the number of files and how many are done, it gives a function that counts one more."""


def audit_archive(inputs: Sequence[Path], out: Path, config: Config, jobs: int, progress: Progress) -> Counter[str]:
    """Gives how many files have each verdict. Of `config`, only the models count: the macros are of other cameras."""
    import_openslide()
    models = Config(model=config.model, finder_model=config.finder_model)
    detector = load_detector(models)
    method = f"{__version__} {detector.network.sha256} {detector.finder.sha256}"
    try:
        with closing(Ledger(out, method)) as ledger:
            ledger.enter(find_slides(inputs))
            total = ledger.count()
            if not total:
                raise BadRequest(f"there is no whole-slide file in {', '.join(map(str, inputs))}")
            outcomes = audit_all(ledger.due(), models, jobs)
            with progress("auditing", total, total - ledger.count_due()) as advance, closing(outcomes):
                for path, outcome in outcomes:
                    ledger.record(path, outcome)
                    advance()
            verdicts = ledger.verdicts()
            write_table(out, ledger.worst_first())
            write_page(out, ledger.worst_first(), verdicts)
            return verdicts
    except sqlite3.Error as error:  # such as a full disk
        raise SlideScoutError(f"the verdicts cannot be kept in {out}: {error}") from None
