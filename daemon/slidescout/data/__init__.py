"""Frozen records: the plan, its options, corrections and the focus surface."""

from slidescout.data.artifacts import ARTIFACT_KINDS, ARTIFACTS, Artifact, ArtifactKind, artifacts_of, traits_of
from slidescout.data.decision import Decision
from slidescout.data.geojson import is_geojson, read_shapes
from slidescout.data.lens import Lens
from slidescout.data.options import PlanOptions
from slidescout.data.plan import BlankField, FocusPoint, Plan, Region
from slidescout.data.reasons import needs_a_person
from slidescout.data.record import Box, Point, Record, merged, validated
from slidescout.data.review import KeptSlide, Review, Reviews
from slidescout.data.source import Source
from slidescout.data.surface import Height, Surface

__all__ = [
    "ARTIFACTS",
    "ARTIFACT_KINDS",
    "Artifact",
    "ArtifactKind",
    "BlankField",
    "Box",
    "Decision",
    "FocusPoint",
    "Height",
    "KeptSlide",
    "Lens",
    "Plan",
    "PlanOptions",
    "Point",
    "Record",
    "Region",
    "Review",
    "Reviews",
    "Source",
    "Surface",
    "artifacts_of",
    "is_geojson",
    "merged",
    "needs_a_person",
    "read_shapes",
    "traits_of",
    "validated",
]
