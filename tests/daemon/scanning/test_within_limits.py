from itertools import pairwise

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from slidescout import Config
from slidescout.planning.stage_limits import allowed
from slidescout.scanning import OutOfLimits
from slidescout.scanning.within_limits import WithinLimits

TRAVEL_UM = (0, 0, 50_000, 50_000)


class Stages:
    def __init__(self, at_um=(1000, 1000)):
        self.path_um = [at_um]
        self.z_um = None

    def position_um(self):
        return self.path_um[-1]

    def move_to(self, x_um, y_um):
        self.path_um.append((x_um, y_um))

    def focus_to(self, z_um):
        self.z_um = z_um

    def autofocus(self):
        self.z_um = 850
        return self.z_um

    def take_preview(self):
        return self.path_um[-1]


def config_with(*keep_outs_um, **microscope):
    scanner = {"travel_um": TRAVEL_UM, "z_travel_um": (900, 1200), "keep_out_um": keep_outs_um}
    return Config(scanner=scanner, microscope=microscope)


places = st.tuples(st.integers(400, 49_600), st.integers(400, 49_600))
boxes = st.tuples(st.integers(2000, 35_000), st.integers(2000, 35_000), st.integers(1, 12_000), st.integers(1, 12_000))


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(start_um=places, end_um=places, boxes=st.lists(boxes, min_size=1, max_size=3))
def test_however_the_axes_run_no_move_takes_the_field_through_a_keep_out(start_um, end_um, boxes):
    config = config_with(*[(x, y, x + width, y + height) for x, y, width, height in boxes])
    assume(allowed(np.array([start_um, end_um]), config.scanner).all())
    stages = Stages(start_um)
    WithinLimits(stages, config).move_to(*end_um)
    assert stages.position_um() == end_um
    for (x0, y0), (x1, y1) in pairwise(stages.path_um):
        swept_um = np.dstack(np.meshgrid(np.linspace(x0, x1, 80), np.linspace(y0, y1, 80))).reshape(-1, 2)
        assert allowed(swept_um, config.scanner).all()


def test_a_place_that_is_walled_off_is_refused_before_the_stage_moves():
    stages = Stages()
    with pytest.raises(OutOfLimits, match="no way"):
        WithinLimits(stages, config_with((20_000, 0, 21_000, 50_000))).move_to(40_000, 1000)
    assert len(stages.path_um) == 1


def test_the_stage_may_leave_a_keep_out_that_it_was_parked_in():
    stages = Stages()
    WithinLimits(stages, config_with((0, 0, 5000, 50_000))).move_to(40_000, 1000)
    assert stages.position_um() == (40_000, 1000)


@pytest.mark.parametrize("z_um", [899, 1201, float("nan")])
def test_a_height_beyond_the_travel_is_refused(z_um):
    with pytest.raises(OutOfLimits, match="z_travel_um"):
        WithinLimits(Stages(), config_with()).focus_to(z_um)


def test_an_autofocus_that_ends_beyond_the_travel_is_drawn_back():
    stages = Stages()
    assert (WithinLimits(stages, config_with()).autofocus(), stages.z_um) == (850, 1200)


def test_the_preview_is_taken_where_the_settings_say():
    assert WithinLimits(Stages(), config_with(preview_at_um=(-9000, 500))).take_preview() == (-9000, 500)
