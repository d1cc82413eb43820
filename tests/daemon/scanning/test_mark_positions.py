import os
import re
import sys
from dataclasses import replace

import numpy as np
import pytest

from helpers import run
from slidescout import Config
from slidescout.calibration import PixelMap, find_marks
from slidescout.calibration.save import save_calibration
from slidescout.errors import BadSettings
from slidescout.scanning import MicroscopeError, measure_marks
from slidescout_sim.scanner.rig import demo_stages_with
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


def test_it_focuses_if_no_dot_shows_at_first(marks_px):
    class Retracted(TargetMicroscope):
        is_focused = False

        def autofocus(self):
            self.is_focused = True

        def take_image(self):
            return super().take_image() if self.is_focused else np.full((175, 250), 220, np.uint8)

    assert are_exact(measured(Retracted(), marks_px, z_travel_um=(900, 1200)))


MM_CONFIG = demo_stages_with("target_cameras", um_per_px=4) + "Property,XY,Velocity,1000\n"


def test_on_a_real_core_a_drifted_calibration_is_found_and_mended_with_no_typing(tmp_path):
    (tmp_path / "rig.cfg").write_text(MM_CONFIG)
    (tmp_path / "s.yaml").write_text(f"scanner: {{field_um: {list(FIELD_UM)}}}")
    save_calibration(replace(CAMERA, middle_um=(20_300, 50_000)).calibration(), tmp_path / "s.yaml")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}

    def slidescout(line):
        return run("slidescout", *line.split(), cwd=tmp_path, env=environment, check=False)

    assert re.search(r"shift x -(29\d|30\d)", slidescout("drift --config s.yaml --mm-config rig.cfg").stdout)
    slidescout("marks --config s.yaml --mm-config rig.cfg --out points.csv")
    slidescout("calibrate points.csv --image-size 1600x620 --out s.yaml")
    points_px = CAMERA.lattice_px(3, 3)
    found_um = PixelMap.of(Config.load(tmp_path / "s.yaml").calibration).to_um(points_px)
    assert np.allclose(found_um, CAMERA.to_um(points_px), rtol=0, atol=10)
