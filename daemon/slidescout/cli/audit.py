"""`slidescout audit`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from slidescout.cli.terminal import progress_bar, reporting_errors
from slidescout.errors import printable

_SOME_MISSED = 1
_SOME_UNKNOWN = 3  # 2 is any command's for an error of use
_INTERRUPTED = 130


@reporting_errors
def audit(
    inputs: Annotated[list[Path], Argument(metavar="SLIDE_OR_FOLDER...", help="Whole-slide files, in subfolders too.")],
    out: Annotated[Path, Option(help="Gets audit.csv and audit.html. An audit that was stopped there is taken up.")],
    config: Annotated[Path | None, Option(help="Settings, in YAML, that name other models.")] = None,
    jobs: Annotated[int | None, Option(min=1, help="Slides at a time.", show_default="one for each core")] = None,
) -> None:
    """Find the tissue that finished scans left out. Exits with 1 if any did, or else with 3 if any is unknown."""
    from slidescout.audit.archive import audit_archive
    from slidescout.audit.report import PAGE
    from slidescout.audit.workers import usable_cores
    from slidescout.settings.config import Config

    try:
        verdicts = audit_archive(inputs, out, Config.load(config), jobs or usable_cores(), progress_bar)
    except KeyboardInterrupt:
        print("stopped: the same command goes on from here", file=sys.stderr)
        raise Exit(_INTERRUPTED) from None
    counts = ", ".join(f"{verdicts[verdict]:,} {verdict}" for verdict in ("missed", "unknown", "complete"))
    print(f"{counts}: see {printable(out / PAGE)}")
    if verdicts["missed"]:
        raise Exit(_SOME_MISSED)
    if verdicts["unknown"]:
        raise Exit(_SOME_UNKNOWN)
