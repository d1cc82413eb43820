from dataclasses import replace

import numpy as np
import pytest

from slidescout import Config
from slidescout.calibration import find_marks
from slidescout.errors import BadSettings
from slidescout.scanning import MicroscopeError, measure_marks
from targets import CAMERA, DOTS_UM, FIELD_UM, TargetMicroscope, target_preview

ROUGH_UM = {0: DOTS_UM[0] + (400, -300), 5: DOTS_UM[5] + (-200, 400), 12: DOTS_UM[12] + (300, 300)}


@pytest.fixture(scope="module")
def marks_px():
    return find_marks(target_preview())


def measured(microscope, marks_px, rough_um=ROUGH_UM, calibration=None, **scanner):
    config = Config(calibration=calibration, scanner={"field_um": FIELD_UM, **scanner})
    return dict(measure_marks(microscope, marks_px, config, rough_um))


def are_exact(marks_um):
    return np.allclose([marks_um[number] for number in DOTS_UM], list(DOTS_UM.values()), rtol=0, atol=3)


def test_three_rough_positions_lead_to_every_mark(marks_px):
    assert are_exact(measured(TargetMicroscope(), marks_px))


def test_so_does_a_calibration_that_has_drifted(marks_px):
    drifted = replace(CAMERA, middle_um=(20_700, 49_400)).calibration()
    assert are_exact(measured(TargetMicroscope(), marks_px, {}, drifted))


def test_the_stage_stays_in_its_travel_and_marks_beyond_are_passed_over(marks_px):
    microscope = TargetMicroscope()
    marks_um = measured(microscope, marks_px, travel_um=(0, 0, 40_000, 80_000))
    assert {number for number, place_um in marks_um.items() if place_um is None} == {5, 11, 17}
    assert np.max(microscope.visited_um, axis=0)[1] <= 80_000 - FIELD_UM[1] / 2


def test_with_no_dot_in_sight_it_soon_gives_up(marks_px):
    with pytest.raises(MicroscopeError, match="no dot shows"):
        measured(TargetMicroscope(), marks_px, {number: place_um + 4000 for number, place_um in ROUGH_UM.items()})


def test_a_camera_that_is_turned_the_wrong_way_gives_no_positions(marks_px):
    class Turned(TargetMicroscope):
        def take_image(self):
            return super().take_image()[::-1, ::-1]

    with pytest.raises(MicroscopeError, match="camera is turned"):
        measured(Turned(), marks_px)


def test_with_nothing_to_start_from_it_says_what_to_type(marks_px):
    with pytest.raises(BadSettings, match="three marks"):
        measured(TargetMicroscope(), marks_px, {})
