import pytest

import hard_slides
from slidescout_sim.render.tissue import DrawnTissue


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("kind", hard_slides.KINDS)
def test_no_piece_is_lost_and_an_ok_plan_is_narrow(planner, kind, seed):
    hard_slides.check(planner, hard_slides.draw(kind, DrawnTissue(), seed))


def test_turning_or_mirroring_changes_little(planner, slide):
    hard_slides.check_turned_and_mirrored(planner, slide.truth)
