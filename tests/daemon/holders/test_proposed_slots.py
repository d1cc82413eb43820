import cv2
import numpy as np
import pytest

from helpers import run
from slidescout import Config
from slidescout.detection.slots import propose_slots
from slidescout.errors import BadImage
from slidescout.files import encode_png
from trays import tray_picture

UM_PER_PX = 100
SLIDE_PX = (750, 250)


def loaded_holder(columns, rows, gap_px):
    """The picture, and each slide's box in reading order."""
    slide = cv2.resize(tray_picture()[40:540, 40:1540], SLIDE_PX, interpolation=cv2.INTER_AREA)
    cell = np.pad(slide, ((gap_px, 0), (gap_px, 0), (0, 0)), constant_values=30)
    picture = np.pad(np.tile(cell, (rows, columns, 1)), ((0, gap_px), (0, gap_px), (0, 0)), constant_values=30)
    corners_px = np.argwhere(np.ones((rows, columns)))[:, ::-1] * np.add(SLIDE_PX, gap_px) + gap_px
    return picture, np.hstack([corners_px, corners_px + SLIDE_PX])


@pytest.mark.parametrize(("columns", "rows", "gap_px", "scale"), [(1, 4, 60, None), (1, 4, 20, 100), (3, 6, 50, 100)])
def test_each_slot_takes_in_its_whole_slide_and_little_else(planner, columns, rows, gap_px, scale):
    picture, slides_px = loaded_holder(columns, rows, gap_px)
    holder, _ = propose_slots(planner.detector.finder, picture, scale)
    spare_mm = ([slot.box_px for slot in holder.slots] - slides_px) * (-1, -1, 1, 1) * UM_PER_PX / 1000
    assert -1 < spare_mm.min() <= spare_mm.max() < 8


def test_a_picture_with_no_slide_is_refused(planner):
    with pytest.raises(BadImage, match="no slide"):
        propose_slots(planner.detector.finder, np.full((600, 900, 3), 30, np.uint8), UM_PER_PX)


def test_the_command_replaces_only_the_holder(tmp_path):
    picture, _ = loaded_holder(1, 2, 40)
    (tmp_path / "tray.png").write_bytes(encode_png(picture))
    (tmp_path / "s.yaml").write_text("holder: {slots: []}\num_per_px: 100  # rig 3\n")
    run("slidescout", "slots", "tray.png", "--out", "s.yaml", cwd=tmp_path)
    assert [slot.name for slot in Config.load(tmp_path / "s.yaml").slots()] == ["A", "B"]
    assert (tmp_path / "s.yaml").read_text().endswith("um_per_px: 100  # rig 3\n")
