"""What the three commands share. It imports little, so that `--help` is quick."""

import functools
import io
import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import ParamSpec

import typer

from slidescout.errors import SlideScoutError, describe, printable

P = ParamSpec("P")


def make_app(summary: str) -> typer.Typer:
    # Typer's own tracebacks can print local variables, and with them a barcode.
    return typer.Typer(help=summary, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def complain(message: object) -> None:
    print(f"error: {printable(message)}", file=sys.stderr)


def reporting_errors(command: Callable[P, None]) -> Callable[P, None]:
    """An error that the user can mend is one line and exit status 2, not a traceback."""

    @functools.wraps(command)
    def run(*args: P.args, **kwargs: P.kwargs) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # a file name must not end a batch
        logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # a damaged file is reported once, by us
        try:
            command(*args, **kwargs)
        except (SlideScoutError, OSError) as error:
            complain(describe(error))
            raise typer.Exit(2) from None

    return run


@contextmanager
def progress_bar(title: str, total: int | None, done: int = 0, shown: bool = True) -> Iterator[Callable[[], None]]:
    """Gives a function that counts one step. The bar shows only on a terminal; printed lines appear above it."""
    if not (shown and sys.stderr.isatty()):
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console = Console(stderr=True, soft_wrap=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as progress:
        task = progress.add_task(title, total=total, completed=done)
        yield lambda: progress.advance(task)
