"""The formats that a plan can be exported in."""

from typing import Literal

ExportFormat = Literal["micro-manager", "useq", "squid", "qupath"]
