import pytest

from slidescout_training.evaluation.comparison import faults
from slidescout_training.evaluation.plan_scores import PlanScores
from slidescout_training.evaluation.scoring import SlideScores

START = dict.fromkeys(PlanScores._fields, 0) | {
    "images": 1,
    "images_with_tissue": 1,
    "pieces": 10,
    "lost": 1,
    "covered": 0.999,
    "focus_points": 100,
    "good_focus_points": 95,
    "pale_mm2": 50,
    "pale_scanned_mm2": 50,
    "cost_seconds": 300,
}


def faults_of(changes, is_own=True):
    start = SlideScores("all", None, PlanScores(**START))
    return faults([start], [start._replace(plan=PlanScores(**START | changes))], is_own)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"lost": 2, "cost_seconds": 0}, "loses 2 of 10 pieces, against 1"),
        ({"covered": 0.98}, "98.0% of the tissue"),
        ({"pale_scanned_mm2": 40}, "80.0% of the pale tissue"),
        ({"good_focus_points": 80}, "20.0% of its focus points"),
        ({"cost_seconds": 500}, "waste 500 s"),
    ],
)
def test_each_way_of_being_worse_is_named(changes, words):
    (fault,) = faults_of(changes)
    assert words in fault


def test_chance_differences_are_no_fault():
    assert not faults_of({"covered": 0.997, "pale_scanned_mm2": 49.5, "good_focus_points": 93, "cost_seconds": 360})


def test_two_bad_focus_points_among_a_few_are_no_fault():
    assert not faults_of({"focus_points": 10, "good_focus_points": 8})


def test_rendered_slides_may_cost_more_time():
    assert not faults_of({"cost_seconds": 5000}, is_own=False)
