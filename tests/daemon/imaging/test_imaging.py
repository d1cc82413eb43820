"""The array helpers, against slow and obvious ways to do the same."""

import math

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from slidescout.imaging import affine_scale, compose, distances, pieces_of, transform
from slidescout.imaging.boxes import Spans, count_in_boxes, cover_boxes
from slidescout.imaging.masks import enclosed, positions

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)

SIDE = 12
masks = arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=SIDE), fill=st.nothing())
ranges = st.tuples(st.integers(0, SIDE), st.integers(0, SIDE)).map(sorted)
boxes = st.lists(st.tuples(ranges, ranges), max_size=6)
numbers = st.floats(-100, 100)
affines = arrays(float, (2, 3), elements=numbers)
points = arrays(float, (5, 2), elements=numbers)


def spans_of(some_boxes):
    left, right, top, bottom = np.array(some_boxes, int).reshape(-1, 4).T
    return Spans(left, right), Spans(top, bottom)


@quick
@given(masks, st.sampled_from([4, 8]))
def test_pieces_agree_with_opencv(mask, connectivity):
    _, _, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=connectivity)
    pieces = pieces_of(mask, connectivity)
    assert np.array_equal(np.column_stack([pieces.boxes, pieces.areas]), stats[1:])


@quick
@given(masks)
def test_positions_are_x_then_y(mask):
    assert np.array_equal(positions(mask), np.argwhere(mask)[:, ::-1])


@quick
@given(boxes)
def test_boxes_cover_what_drawing_each_would(some_boxes):
    drawn = np.zeros((SIDE, SIDE), bool)
    for (left, right), (top, bottom) in some_boxes:
        drawn[top:bottom, left:right] = True
    assert np.array_equal(cover_boxes(drawn.shape, *spans_of(some_boxes)), drawn)


@quick
@given(arrays(bool, (SIDE, SIDE)), boxes)
def test_counts_in_boxes_are_those_of_slices(mask, some_boxes):
    expected = [mask[top:bottom, left:right].sum() for (left, right), (top, bottom) in some_boxes]
    assert count_in_boxes(cv2.integral(mask.view(np.uint8)), *spans_of(some_boxes)).tolist() == expected


@quick
@given(points)
def test_distances_are_euclidean_whatever_the_arrays_layout(rows):
    swapped = rows[:, ::-1]
    assert distances(swapped, swapped[0]) == pytest.approx([math.dist(row, rows[0]) for row in rows])


@quick
@given(affines, affines, points)
def test_composed_affines_apply_the_second_argument_first(second, first, rows):
    in_turn = transform(second, transform(first, rows))
    assert np.allclose(transform(compose(second, first), rows), in_turn, atol=1e-6)


@quick
@given(st.floats(0, 360), st.floats(0.1, 100), st.sampled_from([1, -1]))
def test_an_affines_scale_ignores_turning_and_mirroring(degrees, scale, mirror):
    affine = cv2.getRotationMatrix2D((3, 4), degrees, scale) * (mirror, 1, 1)
    assert affine_scale(affine) == pytest.approx(scale)


@pytest.mark.parametrize(("gap_px", "is_enclosed"), [(10, True), (50, False)])
def test_a_ring_encloses_its_middle_only_if_its_gap_is_within_reach(gap_px, is_enclosed):
    ring = cv2.circle(np.zeros((200, 200), np.uint8), (100, 100), 60, 1, 3).view(bool)
    ring[:100, 100 - gap_px // 2 : 100 + gap_px // 2] = False
    assert enclosed(ring, reach_px=12)[100, 100] == is_enclosed
