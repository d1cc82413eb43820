"""`python -m slidescout` is the `slidescout` command."""

from slidescout.cli import app

app(prog_name="slidescout")
