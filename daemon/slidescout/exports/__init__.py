"""A plan in the formats that scan-control software reads."""

from slidescout.exports.formats import SUFFIXES, check_exports, export

__all__ = ["SUFFIXES", "check_exports", "export"]
