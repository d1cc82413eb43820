import pytest

from slidescout.data.geojson import corrections_from

TRIANGLE = {"type": "Polygon", "coordinates": [[[0, 0], [10, 0], [0, 10], [0, 0]]]}


def feature(geometry=TRIANGLE, **properties):
    return {"type": "Feature", "geometry": geometry, "properties": properties}


@pytest.mark.parametrize(
    ("properties", "action"),
    [
        ({}, "add"),
        ({"name": "missed fragment"}, "add"),
        ({"name": "missed fragment", "classification": None}, "add"),
        ({"name": "Exclude"}, "exclude"),
        ({"name": "Exclude", "classification": {"name": "Tissue"}}, "add"),
        ({"name": "control", "classification": {"name": "Ignore*"}}, "exclude"),
    ],
)
def test_the_class_decides_and_a_name_is_free_text(properties, action):
    assert [correction["action"] for correction in corrections_from(feature(**properties))] == [action]


def test_positions_count_from_the_first_pixels_centre():
    (correction,) = corrections_from(feature())
    assert correction["outline_px"][:2] == [(-0.5, -0.5), (9.5, -0.5)]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (feature(classification={"name": "Tumor"}), "'Tumor' is neither"),
        (feature({"type": "Point", "coordinates": [1, 2]}), "Point has no area"),
        (feature({"type": "Polygon", "coordinates": []}), "not GeoJSON"),
        (feature({"type": "MultiPolygon", "coordinates": [[[[1]]]]}), "not GeoJSON"),
    ],
)
def test_what_is_no_correction_is_refused(data, cause):
    with pytest.raises(ValueError, match=cause):
        corrections_from(data)
