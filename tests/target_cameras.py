"""Micro-Manager cameras that show the printed target, wherever the core's own stage stands."""

import numpy as np
from pymmcore_plus import CMMCorePlus
from pymmcore_plus.experimental.unicore import SimpleCameraDevice

from targets import target_field, target_preview


class PreviewCamera(SimpleCameraDevice):
    def get_exposure(self):
        return 1.0

    def set_exposure(self, exposure):
        pass

    def dtype(self):
        return np.uint8

    def sensor_shape(self):
        return target_preview().shape

    def snap(self, buffer):
        buffer[:] = target_preview()
        return {}


class FieldCamera(PreviewCamera):
    def sensor_shape(self):
        return target_field((0, 0)).shape

    def snap(self, buffer):
        buffer[:] = target_field(CMMCorePlus.instance().getXYPosition())
        return {}
