import csv
import json

import numpy as np
import pytest
import shapely
import useq

from helpers import blanks_of, discs, plan_of, points_of, tiles_of
from slidescout import Config
from slidescout.data import Decision
from slidescout.data.export_formats import ExportFormat
from slidescout.errors import BadRequest, BadSettings
from slidescout.exports import SUFFIXES, export

SETTINGS = {
    "calibration": {"px_to_um": [[1.7, 50, -300], [50, -1.7, 900]], "image_size": [1000, 500]},
    "scanner": {"xy_device": "TIXYDrive"},
}
TISSUE = discs((120, 125, 30), (350, 125, 20))


def from_useq(data):
    return [(event.x_pos, event.y_pos) for event in useq.MDASequence.model_validate_json(data)]


def from_squid(data):
    return [
        (1000 * float(row["x (mm)"]), 1000 * float(row["y (mm)"])) for row in csv.DictReader(data.decode().splitlines())
    ]


def from_micro_manager(data):
    document = json.loads(data)
    assert (document["format"], document["major_version"]) == ("Micro-Manager Property Map", 2)
    devices = [position["DevicePositions"]["array"] for position in document["map"]["StagePositions"]["array"]]
    assert all([device["Device"]["scalar"] for device in own] == ["TIXYDrive"] for own in devices)
    return [own[0]["Position_um"]["array"] for own in devices]


@pytest.mark.parametrize(
    ("name", "read"), [("useq", from_useq), ("squid", from_squid), ("micro-manager", from_micro_manager)]
)
def test_tiles_focus_points_and_blank_fields_are_kept_apart_and_in_order(name, read):
    plan = plan_of({"tissue": TISSUE}, **SETTINGS)
    files = export(plan, name, Config(**SETTINGS)).values()
    for data, expected in zip(files, (tiles_of(plan), points_of(plan), blanks_of(plan)), strict=True):
        assert np.allclose(read(data), expected, rtol=0, atol=0.011)


def test_an_empty_plan_gives_no_acquisition():
    assert ".useq.json" not in export(plan_of({"tissue": TISSUE & False}, **SETTINGS), "useq", Config(**SETTINGS))


@pytest.mark.parametrize("name", ["useq", "squid", "micro-manager"])
@pytest.mark.parametrize("settings", [{}, SETTINGS])
def test_a_stage_is_never_driven_by_preview_coordinates(name, settings):
    with pytest.raises(BadSettings, match="calibrat"):
        export(plan_of({"tissue": TISSUE}), name, Config(**settings))


@pytest.mark.parametrize("name", ExportFormat)
def test_every_format_writes_files_that_a_later_answer_withdraws(name):
    suffixes = export(plan_of({"tissue": TISSUE}, **SETTINGS), name, Config(**SETTINGS)).keys()
    assert suffixes and suffixes <= set(SUFFIXES)


def test_a_plan_that_a_person_skipped_drives_no_stage():
    skipped = Decision(outcome="skipped", by="Bench 1", at="2027-01-02T15:04:05Z")
    plan = plan_of({"tissue": TISSUE}, **SETTINGS).model_copy(update={"review": skipped})
    with pytest.raises(BadRequest, match="not to be scanned"):
        export(plan, "useq", Config(**SETTINGS))


def test_an_unknown_format_is_named():
    with pytest.raises(BadRequest, match=r"'sqid'.*squid"):
        export(plan_of({"tissue": TISSUE}, **SETTINGS), "sqid", Config(**SETTINGS))


def test_qupath_gets_valid_shapes_in_pixels_and_they_can_come_back_with_corrections():
    plan = plan_of({"tissue": TISSUE}, **SETTINGS)
    document = json.loads(export(plan, "qupath", Config(**SETTINGS))[".qupath.geojson"])
    shapes = {f["properties"]["name"]: shapely.from_geojson(json.dumps(f["geometry"])) for f in document["features"]}
    assert all(shape.is_valid for shape in shapes.values())
    assert (shapes["R0"] | shapes["R1"]).contains(shapely.MultiPoint([(240, 250), (700, 250)]).buffer(38))
    assert plan_of({"tissue": TISSUE}, {"corrections": document}, **SETTINGS) == plan
