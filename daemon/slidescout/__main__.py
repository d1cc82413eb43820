"""`python -m slidescout` is the `slidescout` command."""

from slidescout.cli.commands import app

app(prog_name="slidescout")
