import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slidescout.scanning.focus_sweep import find_focus

TRAVEL_UM = (900, 1200)
quick = settings(max_examples=100, derandomize=True, deadline=None, database=None)


def section_at(focus_um, tried=None):
    def sharpness_at(z_um):
        if tried is not None:
            tried.append(z_um)
        return 0.01 + 1 / (1 + ((z_um - focus_um) / 2) ** 2)

    return sharpness_at


@quick
@given(focus_um=st.floats(901, 1199), expected_um=st.floats(*TRAVEL_UM))
def test_the_focus_is_found_wherever_it_was_expected(focus_um, expected_um):
    assert find_focus(section_at(focus_um), TRAVEL_UM, expected_um) == pytest.approx(focus_um, abs=0.25)


@quick
@given(focus_um=st.floats(800, 1300), expected_um=st.floats(*TRAVEL_UM))
def test_no_height_outside_the_travel_is_tried(focus_um, expected_um):
    tried = []
    find_focus(section_at(focus_um, tried), TRAVEL_UM, expected_um)
    assert min(tried) >= 900 and max(tried) <= 1200


def test_a_focus_beyond_the_travel_is_not_taken_to_be_at_its_end():
    assert find_focus(section_at(1203), TRAVEL_UM, 1190) is None


def test_bare_glass_has_no_focus():
    assert find_focus(lambda z_um: 1 + 0.1 * (z_um % 7 > 3), TRAVEL_UM, 1000) is None


def test_a_focus_near_the_expected_one_takes_few_images():
    tried = []
    find_focus(section_at(1010, tried), TRAVEL_UM, 1000)
    assert len(tried) < 20
