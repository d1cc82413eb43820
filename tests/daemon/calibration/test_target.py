import csv
import re
from dataclasses import replace

import cv2
import numpy as np
import pytest

from helpers import run
from slidescout import Config
from slidescout.calibration import PixelMap, find_marks
from slidescout.calibration.target import save_target
from slidescout.errors import BadImage
from slidescout.files import encode_png, read_preview
from targets import CAMERA, DOTS_UM, target_preview


@pytest.mark.parametrize("camera", [CAMERA, replace(CAMERA, size=(760, 300), um_per_px=110)])
@pytest.mark.parametrize("is_mirrored", [False, True])
def test_every_mark_is_found_to_a_third_of_a_pixel(camera, is_mirrored):
    preview = target_preview(camera)
    marks_px = find_marks(np.ascontiguousarray(preview.swapaxes(0, 1)) if is_mirrored else preview)
    found_px = np.array([marks_px[number] for number in DOTS_UM])
    found_um = camera.to_um(found_px[:, ::-1] if is_mirrored else found_px)
    assert np.allclose(found_um, list(DOTS_UM.values()), rtol=0, atol=camera.um_per_px / 3)


def test_a_mark_whose_dot_is_hidden_is_left_out():
    preview = target_preview().copy()
    x, y = np.round(find_marks(preview)[7]).astype(int)
    preview[y - 8 : y + 8, x - 8 : x + 8] = preview[y + 12, x]
    assert set(find_marks(preview)) == set(DOTS_UM) - {7}


def test_two_copies_of_one_target_are_refused():
    with pytest.raises(BadImage, match="twice"):
        find_marks(np.vstack([target_preview()] * 2))


def test_a_picture_with_no_target_says_what_to_load(slide):
    with pytest.raises(BadImage, match="slidescout target"):
        find_marks(slide.truth.image)


def test_a_full_page_has_216_different_marks(tmp_path):
    save_target(tmp_path / "page.png", 12)
    page = cv2.resize(read_preview(tmp_path / "page.png"), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    assert set(find_marks(page)) == set(range(216))


def test_the_pdf_is_of_the_papers_size(tmp_path):
    run("slidescout", "target", "--out", tmp_path / "target.pdf")
    box = re.search(rb"MediaBox \[ 0 0 (\S+) (\S+) \]", (tmp_path / "target.pdf").read_bytes())
    assert [round(float(points) / 72 * 25.4) for points in box.groups()] == [210, 279]


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    """A folder in which the marks were found, and two in three were then measured by hand."""
    folder = tmp_path_factory.mktemp("rig")
    (folder / "target.png").write_bytes(encode_png(target_preview()))
    run("slidescout", "marks", "target.png", "--out", "points.csv", cwd=folder)
    header, *rows = csv.reader((folder / "points.csv").read_text().splitlines())
    typed = [[*row[:3], *DOTS_UM[int(row[0])]] if int(row[0]) % 3 != 1 else row for row in rows]
    with (folder / "points.csv").open("w", newline="") as file:
        csv.writer(file).writerows([header, *typed])
    run("slidescout", "calibrate", "points.csv", "--image-size", "1600x620", "--out", "s.yaml", cwd=folder)
    return folder


def test_the_marks_that_were_measured_calibrate_the_rest(rig):
    found_px = PixelMap.of(Config.load(rig / "s.yaml").calibration).to_px(list(DOTS_UM.values()))
    assert np.allclose(CAMERA.to_um(found_px), list(DOTS_UM.values()), rtol=0, atol=10)


def test_typed_positions_are_not_overwritten(rig):
    done = run("slidescout", "marks", "target.png", "--out", "points.csv", cwd=rig, check=False)
    assert "would be lost" in done.stderr


def test_a_new_preview_shows_a_camera_that_has_moved(rig):
    (rig / "moved.png").write_bytes(encode_png(np.roll(target_preview(), 4, axis=0)))
    done = run(
        "slidescout", "drift", "points.csv", "--preview", "moved.png", "--config", "s.yaml", cwd=rig, check=False
    )
    assert "has drifted" in done.stderr
