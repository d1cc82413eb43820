import base64

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import cells_um, covers, discs, plan_of, points_of, run, told, within
from slidescout import Client
from slidescout.data.options import PlanOptions
from slidescout.errors import BadRequest
from slidescout.files import encode_png

SECTION = discs((200, 125, 70))


def square(x, y, half):
    return [
        [x - half, y - half],
        [x + half, y - half],
        [x + half, y + half],
        [x - half, y + half],
        [x - half, y - half],
    ]


def test_corrections_add_and_exclude_as_polygons_or_as_geojson():
    def feature(name, ring):
        geometry = {"type": "Polygon", "coordinates": [np.add(ring, 0.5).tolist()]}
        return {"type": "Feature", "geometry": geometry, "properties": {"classification": {"name": name}}}

    add, drop = square(800, 100, 40), square(120, 400, 70)
    planner, picture = told({"tissue": SECTION | discs((60, 200, 20))})
    polygons = [{"action": "add", "outline_px": add}, {"action": "exclude", "outline_px": drop}]
    analysis = planner.analyse(picture, PlanOptions(um_per_px=50, corrections=polygons))
    assert covers(analysis.plan, discs((400, 50, 19))).all() and not covers(analysis.plan, discs((60, 200, 20))).any()
    assert [piece.reason for piece in analysis.plan.left_out] == ["excluded"]
    assert (analysis.mask()[100, 800], analysis.mask()[400, 120]) == (255, 0)
    geojson = {"type": "FeatureCollection", "features": [feature("Add", add), feature("Ignore*", drop)]}
    assert planner.plan(picture, 50, corrections=geojson) == analysis.plan
    with pytest.raises(BadRequest, match="Tumor"):
        planner.plan(picture, 50, corrections=[feature("Tumor", add)])


ADD = {"action": "add", "outline_px": square(800, 100, 40)}


@pytest.mark.parametrize("seen_as", ["bare glass", "dirt", "pen", "not_glass"])
def test_what_an_operator_adds_is_tissue_and_gets_focus_points(seen_as):
    seen = {} if seen_as == "bare glass" else {seen_as: discs((400, 50, 40))}
    plan = plan_of({"tissue": np.zeros_like(SECTION), **seen}, {"corrections": [ADD]})
    assert plan.verdict == "ok" and plan.tissue_mm2 == pytest.approx(16, rel=0.1)
    assert len(points_of(plan)) >= 3 and within(points_of(plan), [(40_000, 5000)], (4200, 4200)).all()


def test_focus_keeps_off_pen_that_crosses_an_added_area():
    pen = discs((380, 50, 20))
    plan = plan_of({"tissue": np.zeros_like(SECTION), "pen": pen}, {"corrections": [ADD]})
    assert len(points_of(plan)) and not within(cells_um(pen, plan), points_of(plan), (400, 400)).any()


def painted():
    """Grey, with the section black and a patch beside it white."""
    mask = np.full((500, 1000), 128, np.uint8)
    mask[:, :600] = 0
    mask[60:140, 760:840] = 255
    return mask


@pytest.mark.parametrize("form", ["grey", "colour", "transparent", "16-bit"])
def test_a_mask_adds_its_white_excludes_its_black_and_leaves_the_rest(form):
    mask = painted()
    picture = {
        "grey": mask,
        "colour": np.dstack([mask] * 3),
        "transparent": np.dstack([*[mask * (mask != 128)] * 3, (mask != 128) * np.uint8(255)]),
        "16-bit": mask.astype(np.uint16) * 257,
    }[form]
    untouched = discs((420, 200, 15))
    correction = {"mask_png": cv2.imencode(".png", picture)[1].tobytes()}
    plan = plan_of({"tissue": SECTION | untouched}, {"corrections": [correction]})
    assert covers(plan, discs((400, 50, 19)) | untouched).all() and not covers(plan, SECTION).any()
    assert [piece.reason for piece in plan.left_out] == ["excluded"]


@pytest.mark.parametrize(
    ("png", "message"), [(encode_png(painted()[:400]), "1000 x 400 pixels, but"), (b"spoilt", "not a readable PNG")]
)
def test_a_mask_that_does_not_fit_is_refused(png, message):
    with pytest.raises(BadRequest, match=message):
        plan_of({"tissue": SECTION}, {"corrections": [{"mask_png": png}]})


def test_a_mask_gives_one_plan_by_command_socket_and_planner(tmp_path, planner, served):
    picture = np.full((500, 1000, 3), 235, np.uint8)
    png = encode_png(painted())
    (tmp_path / "a.png").write_bytes(encode_png(picture))
    (tmp_path / "mine.png").write_bytes(png)
    plan = planner.plan(picture, 50, corrections=[{"mask_png": png}])
    assert plan.regions
    with Client(served.endpoint) as client:
        for sent in (png, base64.b64encode(png).decode()):
            assert client.plan(picture, 50, corrections=[{"mask_png": sent}]) == plan
    run("slidescout", "plan", "a.png", "--um-per-px", 50, "--corrections", "mine.png", "--out", "out", cwd=tmp_path)
    assert (tmp_path / "out/a.png.plan.json").read_bytes() == plan.to_json()


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.floats(-200, 1200), st.floats(-200, 700)), min_size=3, max_size=9))
def test_the_mask_holds_what_lies_inside_any_polygon(outline):
    planner, picture = told({"tissue": np.zeros_like(SECTION)})
    options = PlanOptions(um_per_px=50, corrections=[{"action": "add", "outline_px": outline}])
    mask = planner.analyse(picture, options).mask()
    for x, y in np.mgrid[5:1000:37, 5:500:37].reshape(2, -1).T.tolist():
        depth = cv2.pointPolygonTest(np.float32(outline), (x, y), True)
        assert abs(depth) < 2 or (mask[y, x] == 255) == (depth > 0)


def test_a_correction_of_the_most_points_allowed_all_crossing_each_other_is_planned():
    outline = np.random.default_rng(0).uniform((600, 100), (900, 400), (99_990, 2)).tolist()
    plan = plan_of({"tissue": SECTION}, {"corrections": [{"action": "add", "outline_px": outline}]})
    assert covers(plan, discs((375, 125, 70))).all()
