"""Tissue that passes for an artifact."""

import cv2
import numpy as np
import pytest

from helpers import covers, discs, plan_of
from slidescout.detection import to_network_input

SECTION = discs((200, 125, 70))
CRUMB = discs((400, 60, 1))
GLASS = 224


def with_hint(mask, probability):
    return np.maximum(SECTION * np.uint8(255), mask * np.uint8(255 * probability))


def crumb_under_a_line(transmitted, probability):
    line = np.zeros_like(SECTION)
    line[59:63, 300:480] = True
    light = np.full((*SECTION.shape, 3), float(GLASS))
    light[line] *= 0.6
    light[CRUMB] *= transmitted
    darkness = to_network_input(light.astype(np.uint8), GLASS)
    return plan_of({"tissue": with_hint(CRUMB, probability), "edge": line, "darkness": darkness})


def ring_of_axes(axes_cells, probability):
    ring = cv2.ellipse(np.zeros(SECTION.shape, np.uint8), (400, 125), axes_cells, 0, 0, 360, 1, 2) > 0
    inside = cv2.ellipse(np.zeros(SECTION.shape, np.uint8), (400, 125), axes_cells, 0, 0, 360, 1, -1) > 0
    return plan_of({"tissue": with_hint(inside, probability), "bubble": ring}), inside


def test_a_pink_crumb_under_a_coverslips_edge_is_scanned():
    assert covers(crumb_under_a_line((0.9, 0.75, 0.88), 0.03), CRUMB).all()


@pytest.mark.parametrize(("transmitted", "probability"), [((0.75, 0.75, 0.75), 0.03), ((0.9, 0.75, 0.88), 0)])
def test_one_with_no_stain_or_no_hint_of_tissue_is_not(transmitted, probability):
    assert not covers(crumb_under_a_line(transmitted, probability), CRUMB).any()


def test_an_oblong_bubble_with_a_hint_of_tissue_is_scanned_whole():
    plan, inside = ring_of_axes((20, 10), 0.018)
    assert plan.verdict == "ok" and covers(plan, inside).all()


@pytest.mark.parametrize(("axes_cells", "probability"), [((16, 16), 0.018), ((20, 10), 0)])
def test_a_round_one_is_not_nor_one_with_no_hint(axes_cells, probability):
    plan, inside = ring_of_axes(axes_cells, probability)
    assert not covers(plan, inside).any()
