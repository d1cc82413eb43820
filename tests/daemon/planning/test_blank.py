from itertools import combinations

import numpy as np

from helpers import blanks_of, codes, discs, plan_of, told

SECTION = discs((200, 125, 70))


def test_blank_fields_are_apart_near_the_tissue_and_under_the_coverslip():
    edge = np.zeros_like(SECTION)
    edge[:, 280] = True
    blanks = blanks_of(plan_of({"tissue": SECTION, "edge": edge}))
    assert len(blanks) == 5 and (blanks[:, 0] < 27_600).all()
    assert all(np.linalg.norm(a - b) >= 2000 for a, b in combinations(blanks, 2))
    assert (np.linalg.norm(blanks - (20_000, 12_500), axis=1) < 12_000).all()


def test_with_no_room_there_is_no_blank_field_but_a_reason():
    plan = plan_of({"tissue": np.ones_like(SECTION)})
    assert plan.compensation == [] and "no_blank_field" in codes(plan) and plan.verdict == "ok"


def test_a_speck_too_small_for_the_network_demotes_its_blank_field():
    planner, picture = told({"tissue": SECTION})
    first = planner.plan(picture, 50).compensation[0]
    picture[round(first.y_um / 50), round(first.x_um / 50)] -= 12
    assert first not in planner.plan(picture, 50).compensation
