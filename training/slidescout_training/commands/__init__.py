"""Subcommands of `slidescout-train`. Each imports what it needs, so `--help` works without the extra."""
