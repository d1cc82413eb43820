"""Frozen records: the plan, its options, corrections and the focus surface."""

from slidescout.data.geojson import read_shapes
from slidescout.data.options import PlanOptions
from slidescout.data.plan import BlankField, FocusPoint, Plan, Region
from slidescout.data.record import Box, Point, Record, merged, validated
from slidescout.data.source import Source
from slidescout.data.surface import Height, Surface

__all__ = [
    "BlankField",
    "Box",
    "FocusPoint",
    "Height",
    "Plan",
    "PlanOptions",
    "Point",
    "Record",
    "Region",
    "Source",
    "Surface",
    "merged",
    "read_shapes",
    "validated",
]
