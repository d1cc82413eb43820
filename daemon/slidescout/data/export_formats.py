"""The formats that a plan can be exported in."""

from enum import StrEnum


class ExportFormat(StrEnum):
    MICRO_MANAGER = "micro-manager"
    USEQ = "useq"
    SQUID = "squid"
    QUPATH = "qupath"
