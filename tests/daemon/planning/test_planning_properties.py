"""What must hold for any masks, camera, field and limits."""

from typing import NamedTuple

import cv2
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import blanks_of, cells_um, codes, discs, plan_of, points_of, tiles_of, within
from slidescout import Plan
from slidescout.imaging import transform

ROWS = 150
COLUMNS = 260
IMAGE_SIZE = (2 * COLUMNS, 2 * ROWS)
UM_PER_PX = 50
RIM_CELLS = 2  # what lies wholly on the rim of the glass is taken for its fringe

quick = settings(max_examples=30, derandomize=True, deadline=None, database=None)


class Case(NamedTuple):
    masks: dict
    scanner: dict
    plan: Plan

    def cells_um(self, *kinds):
        return np.vstack([cells_um(self.masks[kind], self.plan) for kind in kinds])

    def missed_um(self):
        tissue_um = self.cells_um("tissue")
        return tissue_um[~within(tissue_um, tiles_of(self.plan), self.plan.field_um)]


def pairs(low, high):
    return st.tuples(st.floats(low, high), st.floats(low, high))


def blobs(most, largest_radius, least=0):
    x = st.integers(RIM_CELLS, COLUMNS - 1 - RIM_CELLS)
    y = st.integers(RIM_CELLS, ROWS - 1 - RIM_CELLS)
    circle = st.tuples(x, y, st.integers(0, largest_radius))
    return st.lists(circle, min_size=least, max_size=most).map(lambda circles: discs(*circles, shape=(ROWS, COLUMNS)))


@st.composite
def cameras(draw):
    """Affines from pixels to the stage: turned, mirrored and sheared, or none of those."""
    turn = cv2.getRotationMatrix2D((0, 0), draw(st.just(0) | st.floats(0, 360)), UM_PER_PX)[:, :2]
    mirror = draw(st.sampled_from([1, -1]))
    shear = draw(st.just(0) | st.floats(-0.1, 0.1))
    return np.column_stack([turn @ [[mirror, shear], [0, 1]], draw(pairs(-5e4, 5e4))])


@st.composite
def stage_limits(draw, middle_um):
    limits = {}
    if draw(st.booleans()):
        limits["travel_um"] = [*(middle_um - draw(pairs(2000, 12000))), *(middle_um + draw(pairs(2000, 12000)))]
    if draw(st.booleans()):
        corner_um = middle_um + draw(pairs(-6000, 3000))
        limits["keep_out_um"] = [[*corner_um, *(corner_um + draw(pairs(200, 6000)))]]
    return limits


@st.composite
def cases(draw, pattern="tiles", limited=True):
    masks = {"tissue": draw(blobs(5, 45, least=1)) | draw(blobs(8, 6)), "pen": draw(blobs(2, 9))}
    masks["dirt"] = draw(blobs(15, 2))
    px_to_um = draw(cameras())
    scanner = {
        "field_um": draw(pairs(300, 1800)),
        "overlap": draw(st.just((0, 0)) | pairs(0, 0.4)),
        "fast_axis": draw(st.sampled_from("xy")),
        "pattern": pattern,
    }
    if limited:
        scanner |= draw(stage_limits(transform(px_to_um, np.divide(IMAGE_SIZE, 2))))
    plan = plan_of(
        masks,
        calibration={"px_to_um": px_to_um.tolist(), "image_size": IMAGE_SIZE},
        scanner=scanner,
        profiles={"default": {"merge_um": draw(st.sampled_from([800, 4000]))}},
    )
    return Case(masks, scanner, plan)


any_pattern = cases() | cases("boxes")


def fits(centres_um, scanner):
    half_um = np.divide(scanner["field_um"], 2)
    low_um = centres_um - half_um
    high_um = centres_um + half_um
    ok = np.ones(len(centres_um), bool)
    if box := scanner.get("travel_um"):
        ok &= ((low_um + 1e-6 >= box[:2]) & (high_um - 1e-6 <= box[2:])).all(axis=1)
    for box in scanner.get("keep_out_um", []):
        ok &= ((high_um - 1e-6 <= box[:2]) | (low_um + 1e-6 >= box[2:])).any(axis=1)
    return ok


@settings(quick, max_examples=90)
@given(cases())
def test_tissue_is_missed_only_where_no_field_can_reach_it(case):
    missed_um = case.missed_um()
    for share in np.mgrid[-0.49:0.49:5j, -0.49:0.49:5j].reshape(2, -1).T:
        assert not fits(missed_um + share * case.plan.field_um, case.scanner).any()


@settings(quick, max_examples=60)
@given(any_pattern)
def test_missed_tissue_is_listed_and_sends_the_slide_to_review(case):
    missed_um = case.missed_um()[:, None]
    listed = [piece.bounds_um for piece in case.plan.left_out if piece.reason == "out_of_reach"]
    boxes_um = np.reshape(listed, (-1, 4))
    in_box = ((missed_um >= boxes_um[:, :2] - 1) & (missed_um <= boxes_um[:, 2:] + 1)).all(axis=2)
    assert in_box.any(axis=1).all()
    if len(missed_um):
        assert case.plan.verdict == "review"
        assert "out_of_reach" in codes(case.plan)


@settings(quick, max_examples=60)
@given(any_pattern)
def test_every_field_is_within_the_stages_limits(case):
    fields_um = np.vstack([tiles_of(case.plan), points_of(case.plan), blanks_of(case.plan)])
    assert fits(fields_um, case.scanner).all()


@quick
@given(any_pattern)
def test_no_tile_is_taken_twice(case):
    tiles_um = tiles_of(case.plan)
    assert len(np.unique(tiles_um, axis=0)) == len(tiles_um)


@quick
@given(cases())
def test_focus_points_lie_on_scanned_tissue(case):
    points_um = points_of(case.plan)
    assert within(points_um, case.cells_um("tissue"), (150, 150)).all()
    assert within(points_um, tiles_of(case.plan), case.plan.field_um).all()


@quick
@given(cases())
def test_focus_points_are_clear_of_artifacts(case):
    assert not within(case.cells_um("pen", "dirt"), points_of(case.plan), (400, 400)).any()


@quick
@given(cases())
def test_blank_fields_show_nothing(case):
    things_um = case.cells_um("tissue", "pen", "dirt")
    assert not within(things_um, blanks_of(case.plan), np.add(case.plan.field_um, 100)).any()


@quick
@given(cases())
def test_a_regions_outline_goes_round_its_tiles(case):
    for region in case.plan.regions:
        outline_um = np.array(region.outline_um, np.float32)
        assert all(cv2.pointPolygonTest(outline_um, tile_um, False) > 0 for tile_um in region.tiles_um)


@quick
@given(cases(limited=False))
def test_tiles_lie_on_one_lattice(case):
    tiles_um = tiles_of(case.plan)
    step_um = np.multiply(case.scanner["field_um"], np.subtract(1, case.scanner["overlap"]))
    steps = (tiles_um - tiles_um[:1]) / step_um
    assert np.allclose(steps, steps.round(), rtol=0, atol=1e-3)


@quick
@given(cases("boxes"))
def test_boxes_are_whole_rectangles(case):
    for region in case.plan.regions:
        columns_um, rows_um = map(set, zip(*region.tiles_um, strict=True))
        assert len(columns_um) * len(rows_um) == len(region.tiles_um)
        assert len(region.outline_um) == 4


def test_boxes_nearer_than_the_merging_distance_become_one():
    tissue = discs((100, 100, 20), (190, 120, 20), (400, 100, 20))
    plan = plan_of({"tissue": tissue}, scanner={"pattern": "boxes"}, profiles={"default": {"merge_um": 6000}})
    assert len(plan.regions) == 2


@quick
@given(cases("stripes"))
def test_stripes_run_along_the_fast_axis(case):
    slow_axis = "yx".index(case.scanner["fast_axis"])
    for region in case.plan.regions:
        ends_um = np.reshape(region.stripes_um, (-1, 2, 2))
        assert np.array_equal(ends_um[:, 0, slow_axis], ends_um[:, 1, slow_axis])


@quick
@given(cases("stripes"))
def test_stripes_cover_what_the_tiles_do(case):
    for region in case.plan.regions:
        covered = np.zeros(len(region.tiles_um), bool)
        for start_um, end_um in np.reshape(region.stripes_um, (-1, 2, 2)):
            covered |= within(np.array(region.tiles_um), [(start_um + end_um) / 2], np.abs(end_um - start_um))
        assert covered.all()
