"""The adapter, on the real core with its demo devices."""

from pathlib import Path

import mm_test_adapters
import numpy as np
import pytest

from slidescout import Config
from slidescout.errors import BadSettings
from slidescout.scanning import MicroscopeError, OutOfLimits, open_micro_manager
from slidescout.scanning.camera_frame import CameraMounting

DEMO = Path(mm_test_adapters.device_adapter_path()) / "MMConfig_demo.cfg"
SCANNER = {"field_um": (500, 400), "travel_um": (0, 0, 5000, 5000), "z_travel_um": (-20, 40)}


def demo(microscope=None, **scanner):
    return open_micro_manager(DEMO, Config(scanner=SCANNER | scanner, microscope=microscope))


def test_the_stage_goes_where_it_is_sent():
    with demo() as microscope:
        microscope.move_to(600, 450)
        assert microscope.position_um() == pytest.approx((600, 450), abs=0.1)


def test_a_move_beyond_the_travel_is_refused():
    with demo() as microscope, pytest.raises(OutOfLimits, match="travel_um"):
        microscope.move_to(4900, 450)


def test_an_image_is_cropped_to_the_field():
    with demo() as microscope:
        assert microscope.take_image().shape == (400, 500)


def test_a_field_that_is_larger_than_the_cameras_is_refused():
    with demo(field_um=(800, 800)) as microscope, pytest.raises(BadSettings, match="sees 512 x 512 um"):
        microscope.take_image()


def test_the_autofocus_device_starts_in_the_middle_of_the_travel():
    with demo({"autofocus": "device"}) as microscope:
        assert microscope.autofocus() == pytest.approx(10)  # the demo device leaves the drive where it is


def test_one_camera_takes_the_preview_under_a_preset_and_then_goes_back():
    presets = {"preview_preset": ("Camera", "LowRes"), "scan_preset": ("Camera", "HighRes")}
    with demo(presets) as microscope:
        assert [microscope.take_preview().shape, microscope.take_image().shape] == [(128, 128), (400, 500)]


def test_a_rig_with_no_preview_camera_says_what_to_set():
    with demo() as microscope, pytest.raises(BadSettings, match="preview_camera"):
        microscope.take_preview()


def test_a_stage_that_the_rig_lacks_is_named():
    with pytest.raises(BadSettings, match="'Ludl'"), demo(xy_device="Ludl"):
        pass


def test_a_failing_device_is_an_error_of_ours():
    with demo(z_travel_um=(0, 9000)) as microscope, pytest.raises(MicroscopeError, match="focus drive"):
        microscope.focus_to(8000)


def test_a_bad_configuration_is_named(tmp_path):
    path = tmp_path / "rig.cfg"
    path.write_text("Device,XY,NoSuchAdapter,Stage\n")
    with pytest.raises(BadSettings, match=r"rig\.cfg.*NoSuchAdapter"), open_micro_manager(path, Config()):
        pass


@pytest.mark.parametrize("mirror", [1, -1])
@pytest.mark.parametrize("degrees", [2, 91, 178, 269])
def test_however_the_camera_is_mounted_a_field_lies_along_the_stage(degrees, mirror):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    px_to_um = np.array([[cos, -sin], [sin, cos]]) * (mirror, 1)
    pixels = np.dstack(np.meshgrid(np.arange(60), np.arange(40))) - (29.5, 19.5)
    field = CameraMounting.of(1, px_to_um).to_field(pixels @ px_to_um.T, (30, 20))  # each pixel holds its own place
    assert np.allclose([field[0, 0], field[0, -1]], [(-14.5, -9.5), (14.5, -9.5)], atol=1)
