"""The `slidescout` command."""

from slidescout.cli.commands import app
from slidescout.cli.terminal import complain, make_app, progress_bar, reporting_errors

__all__ = ["app", "complain", "make_app", "progress_bar", "reporting_errors"]
