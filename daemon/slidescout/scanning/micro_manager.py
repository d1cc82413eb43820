"""A `Microscope` on a Micro-Manager core, through pymmcore-plus."""

import statistics
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from slidescout.data.record import Point
from slidescout.errors import BadSettings, missing_extra
from slidescout.imaging.types import Array
from slidescout.limits import MAX_FRAME
from slidescout.scanning.camera_frame import CameraMounting
from slidescout.scanning.focus_sweep import find_focus, sharpness
from slidescout.scanning.microscope import Microscope, MicroscopeError
from slidescout.scanning.within_limits import WithinLimits
from slidescout.settings.config import Config
from slidescout.settings.microscope import Preset
from slidescout.settings.scanner import Scanner

if TYPE_CHECKING:
    from pymmcore_plus import CMMCorePlus

_CORE_ERRORS = (RuntimeError, ValueError, OSError)
_PYTHON_DEVICE = b"#py pyDevice,"  # only pymmcore-plus's UniMMCore loads these
_REMEMBERED_HEIGHTS = 3  # their median is not led astray by one on the coverslip


@contextmanager
def open_micro_manager(mm_config: str | Path, config: Config) -> Iterator[Microscope]:
    """Load a Micro-Manager configuration file. The microscope keeps to the limits in `config`."""
    core = _core_for(Path(mm_config))
    try:
        try:
            core.loadSystemConfiguration(Path(mm_config).resolve())
        except _CORE_ERRORS as error:
            raise BadSettings(f"{mm_config}: {_on_one_line(error)}") from None
        yield WithinLimits(MicroManager(core, config), config)
    finally:
        core.unloadAllDevices()


def _core_for(mm_config: Path) -> "CMMCorePlus":
    try:
        from pymmcore_plus import CMMCorePlus
        from pymmcore_plus.experimental.unicore import UniMMCore
    except ImportError:
        raise missing_extra("Micro-Manager", "scan") from None
    return UniMMCore() if _PYTHON_DEVICE in mm_config.read_bytes() else CMMCorePlus()


class MicroManager:
    """A `Microscope` on a core that is already loaded. The scan loop holds it to the scanner's limits."""

    def __init__(self, core: "CMMCorePlus", config: Config) -> None:
        self._core = core
        self._scanner = config.scanner
        self._settings = config.microscope
        self._heights_um: deque[float] = deque(maxlen=_REMEMBERED_HEIGHTS)
        with _reporting("set the microscope up"):
            self._set_preset(self._settings.scan_preset)
            self._stage = self._find_stage()
            self._camera = _required(core.getCameraDevice(), "camera")
            self._focus = _required(core.getFocusDevice(), "focus drive")
            if self._settings.autofocus == "device":
                _required(core.getAutoFocusDevice(), "autofocus device")
            if self._settings.preview_preset and not self._settings.scan_preset:
                raise BadSettings("microscope.preview_preset needs a scan_preset to go back to")
            self._mounting = self._find_mounting()
            longest_move_ms = 1e6 * MAX_FRAME.side_mm / self._scanner.speed_um_per_s
            core.setTimeoutMs(max(core.getTimeoutMs(), round(longest_move_ms)))

    def take_preview(self) -> Array:
        with _reporting("take the preview"):
            camera = self._find_preview_camera()
            try:
                self._set_preset(self._settings.preview_preset)
                if camera:
                    self._core.setCameraDevice(camera)
                return np.array(self._core.snap())
            finally:
                self._core.setCameraDevice(self._camera)
                self._set_preset(self._settings.scan_preset)

    def position_um(self) -> Point:
        with _reporting("read the stage"):
            x_um, y_um = self._core.getXYPosition(self._stage)
        return x_um, y_um

    def move_to(self, x_um: float, y_um: float) -> None:
        with _reporting("move the stage"):
            self._core.setXYPosition(self._stage, x_um, y_um)
            self._core.waitForDevice(self._stage)

    def focus_to(self, z_um: float) -> None:
        with _reporting("move the focus drive"):
            self._core.setPosition(self._focus, z_um)
            self._core.waitForDevice(self._focus)

    def autofocus(self) -> float | None:
        if not self._scanner.z_travel_um:
            raise BadSettings("autofocus needs scanner.z_travel_um, the heights between which the objective is safe")
        expected_um = statistics.median(self._heights_um or self._scanner.z_travel_um)
        expected_um = float(np.clip(expected_um, *self._scanner.z_travel_um))
        if self._settings.autofocus == "device":
            z_um = self._focus_by_device(expected_um)
        else:
            z_um = find_focus(self._sharpness_at, self._scanner.z_travel_um, expected_um)
            self.focus_to(expected_um if z_um is None else z_um)
        if z_um is not None:
            self._heights_um.append(z_um)
        return z_um

    def take_image(self) -> Array:
        with _reporting("take an image"):
            frame = self._core.snap()
        return self._mounting.to_field(frame, self._scanner.field_um)

    def _sharpness_at(self, z_um: float) -> float:
        self.focus_to(z_um)
        return sharpness(self.take_image(), self._scanner.field_um)

    def _focus_by_device(self, expected_um: float) -> float | None:
        self.focus_to(expected_um)
        try:
            self._core.fullFocus()
        except RuntimeError:  # which is how a device says that it found nothing
            return None
        with _reporting("read the focus drive"):
            self._core.waitForDevice(self._focus)
            return float(self._core.getPosition(self._focus))

    def _set_preset(self, preset: Preset | None) -> None:
        if preset:
            self._core.setConfig(*preset)
            self._core.waitForConfig(*preset)

    def _find_stage(self) -> str:
        """The core's own, unless the settings name one."""
        name = self._scanner.xy_device
        if name in self._core.getLoadedDevices():
            return name
        if name != Scanner().xy_device:
            raise BadSettings(f"scanner.xy_device is {name!r}, but the Micro-Manager configuration has no such device")
        return _required(self._core.getXYStageDevice(), "XY stage")

    def _find_preview_camera(self) -> str | None:
        """None leaves the choice to the preset."""
        from pymmcore_plus import DeviceType

        if self._settings.preview_camera or self._settings.preview_preset:
            return self._settings.preview_camera
        others = [name for name in self._core.getLoadedDevicesOfType(DeviceType.Camera) if name != self._camera]
        if len(others) != 1:
            raise BadSettings(
                f"the Micro-Manager configuration has {len(others)} cameras besides {self._camera!r}: "
                "set microscope.preview_camera or preview_preset, or give the picture as --preview"
            )
        return others[0]

    def _find_mounting(self) -> CameraMounting:
        um_per_px = self._core.getPixelSizeUm()
        if not um_per_px:
            raise BadSettings(
                "the Micro-Manager configuration has no pixel size for this objective: calibrate it there"
            )
        affine = np.reshape(self._core.getPixelSizeAffine(), (2, 3))
        return CameraMounting.of(um_per_px, affine[:, :2])


def _required(device: str, kind: str) -> str:
    if not device:
        raise BadSettings(f"the Micro-Manager configuration has no {kind}")
    return device


@contextmanager
def _reporting(action: str) -> Iterator[None]:
    try:
        yield
    except _CORE_ERRORS as error:
        raise MicroscopeError(f"Micro-Manager could not {action}: {_on_one_line(error)}") from None


def _on_one_line(error: Exception) -> str:
    return " ".join(str(error).split())
