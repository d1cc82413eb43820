"""The printed target on a stage, as a preview camera and an objective see it."""

from functools import cache

import cv2
import numpy as np

from cameras import TrueCamera
from slidescout.calibration.target import DOT_MM, dots_mm, draw_slide

CAMERA = TrueCamera(size=(1600, 620), um_per_px=52, distortion=-0.02, tilt_degrees=3)
FIELD_UM = (1000, 700)
_PRINT_PX_PER_MM = 20
_CORNER_UM = np.array([7500, 12_500])

DOTS_UM = {number: _CORNER_UM + 1000 * dot_mm[::-1] for number, dot_mm in dots_mm(0).items()}
"""The slide lies along the stage's y."""


@cache
def target_preview(camera=CAMERA):
    """With a lens's blur, a lamp's shading and a sensor's noise."""
    width, height = camera.size
    knots_px = 8 * np.dstack(np.meshgrid(np.arange(width // 8 + 2), np.arange(height // 8 + 2)))
    on_slide_mm = (camera.to_um(knots_px) - _CORNER_UM)[:, ::-1].reshape(knots_px.shape) / 1000
    sources = cv2.warpAffine((_PRINT_PX_PER_MM * on_slide_mm).astype(np.float32), 8 * np.eye(2, 3), camera.size)
    sheet = cv2.GaussianBlur(draw_slide(0, _PRINT_PX_PER_MM), (0, 0), 0.6 * camera.um_per_px * _PRINT_PX_PER_MM / 1000)
    light = 30 + 0.8 * cv2.remap(sheet, sources, None, cv2.INTER_LINEAR, borderValue=255)
    light *= np.linspace(0.6, 1, width)
    grey = (light + np.random.default_rng(0).normal(0, 3, light.shape)).clip(0, 255).astype(np.uint8)
    return np.dstack([grey] * 3)


def target_field(place_um, um_per_px=4):
    """The dots, and a speck of dust beside each."""
    size_px = np.divide(FIELD_UM, um_per_px).astype(int)
    field = np.full(size_px[::-1], 220, np.uint8)
    for dot_um in DOTS_UM.values():
        for offset_um, diameter_um in ((0, 1000 * DOT_MM), (300, 60)):
            centre_px = (dot_um + offset_um - place_um) / um_per_px + (size_px - 1) / 2
            centre = (16 * centre_px).round().astype(int).tolist()
            cv2.circle(field, centre, round(8 * diameter_um / um_per_px), 40, cv2.FILLED, shift=4)
    return field


class TargetMicroscope:
    def __init__(self):
        self.visited_um = [(20_000.0, 50_000.0)]

    def take_preview(self):
        return target_preview()

    def position_um(self):
        return self.visited_um[-1]

    def move_to(self, x_um, y_um):
        self.visited_um.append((x_um, y_um))

    def focus_to(self, z_um):
        pass

    def autofocus(self):
        return None

    def take_image(self):
        return target_field(self.position_um())
