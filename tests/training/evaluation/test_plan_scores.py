import numpy as np
import pytest

from helpers import discs, plan_of
from slidescout.data import Artifact
from slidescout.labelled import TISSUE, UNSURE_TISSUE, Labelled
from slidescout_training.evaluation.plan_scores import score_plan
from slidescout_training.evaluation.truth import Truth

SECTION = discs((150, 120, 40))
CRUMB = discs((400, 60, 3))
NOWHERE = np.zeros_like(SECTION)


def doubled(cells):
    return cells.repeat(2, axis=0).repeat(2, axis=1)


def scores(found, tissue, pale=NOWHERE, pen=NOWHERE, unsure=NOWHERE):
    """Of the plan for what was `found`. The masks are in cells, which are two pixels wide."""
    image = np.full((*doubled(tissue).shape, 3), 235, np.uint8)
    image[doubled(tissue)] = (200, 110, 180)
    image[doubled(pale)] = (230, 222, 228)
    labels = np.where(tissue, TISSUE, unsure * UNSURE_TISSUE).astype(np.uint8)
    truth = Truth(Labelled(image, doubled(labels), doubled(pen * np.uint8(Artifact.PEN)), 50))
    return score_plan(plan_of({"tissue": found}), doubled(found), truth)


def test_a_right_plan_loses_and_wastes_nothing():
    right = scores(SECTION | CRUMB, SECTION | CRUMB)
    assert (right.pieces, right.lost, right.covered, right.reviews, right.stray_tiles) == (2, 0, 1, 0, 0)
    assert right.good_focus_points == right.focus_points > 0 and right.clean_blank_fields == right.blank_fields > 0
    assert right.tile_ratio == pytest.approx(1, abs=0.2)


def test_a_crumb_outside_the_tiles_is_lost_silently():
    missed = scores(SECTION, SECTION | CRUMB)
    assert (missed.lost, missed.silent) == (1, 1)


def test_a_speck_is_no_piece():
    assert scores(SECTION, SECTION | discs((400, 60, 0))).pieces == 1


def test_focus_points_and_blank_fields_on_pen_are_bad():
    inked = scores(SECTION, SECTION, pen=~NOWHERE)
    assert inked.focus_points and inked.blank_fields and not (inked.good_focus_points or inked.clean_blank_fields)


def test_pale_tissue_is_scored_apart():
    fat = discs((350, 120, 30))
    missed = scores(SECTION, SECTION | fat, pale=fat)
    assert missed.pale_mm2 == pytest.approx(fat.sum() / 100, rel=0.15)
    assert missed.pale_found_share == missed.pale_scanned_share == 0


def test_a_mostly_unconfirmed_slide_is_judged_only_where_it_is_confirmed():
    judged = scores(SECTION | CRUMB, CRUMB, unsure=~CRUMB)
    assert judged.tiles <= 4 and judged.tiles_needed <= 4 and judged.focus_points <= 1 and not judged.blank_fields


def test_tiles_on_what_an_operator_dismissed_are_needless():
    assert scores(SECTION | CRUMB, CRUMB, unsure=~CRUMB & ~SECTION).tile_ratio > 10
