import json
import os
import shutil

import cv2
import numpy as np
import pytest
import zxingcpp

from helpers import codes, lost_pieces, run, small_png
from slidescout import Client, Config, Planner
from slidescout.errors import BadSettings
from slidescout.files.encode import encode_png


def test_every_interface_gives_the_same_plan(tmp_path, planner, served, slide, slide_file):
    run("slidescout", "plan", slide_file, "--um-per-px", 21.65, "--out", tmp_path)
    written, image = (tmp_path / "slide.png.plan.json").read_bytes(), slide.truth.image
    plan = planner.plan(image, 21.65)
    assert plan.to_json() == written and lost_pieces(slide.truth.tissue, plan) == 0
    with Client(served.endpoint) as client:
        bgr = {"width": 3464, "height": 1155, "format": "bgr8"}
        assert client.plan(image, 21.65).to_json() == written
        assert client.plan(image[..., ::-1].tobytes(), 21.65, raw=bgr).to_json() == written
        answer = client.plan_with(slide_file, ["overlay", "mask"], 21.65)
    assert answer.plan.to_json() == written
    assert answer.pictures["mask"] == (tmp_path / "slide.png.mask.png").read_bytes()
    mask = cv2.imread(str(tmp_path / "slide.png.mask.png"), cv2.IMREAD_UNCHANGED)
    assert mask.shape == (1155, 3464) and set(np.unique(mask)) == {0, 255}


def test_one_bad_file_does_not_stop_the_rest(tmp_path):
    (folder := tmp_path / "in").mkdir()
    good = ["a.PNG", "срез 1.png", os.fsdecode(b"\xff.png"), "[red].png"]
    for name in good:
        (folder / name).write_bytes(small_png(0))
    (folder / "b.png").write_bytes(small_png(0)[:300])
    (folder / "notes.txt").write_text("not an image")
    done = run("slidescout", "plan", folder, tmp_path / "missing.png", "--out", tmp_path / "out", check=False)
    assert done.returncode == 1 and len(done.stdout.splitlines()) == 4
    assert "b.png: the PNG file is damaged" in done.stderr and "missing.png: No such file" in done.stderr
    assert {path.name for path in (tmp_path / "out").glob("*.json")} == {f"{name}.plan.json" for name in good}


def test_two_inputs_of_one_name_do_not_overwrite_each_other(tmp_path):
    for seed, name in enumerate("ab"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "x.png").write_bytes(small_png(seed))
    done = run("slidescout", "plan", tmp_path / "a", tmp_path / "b", "--out", tmp_path / "out", check=False)
    assert done.returncode == 1 and "would overwrite" in done.stderr


def test_a_plan_does_not_outlive_its_image(tmp_path):
    (image := tmp_path / "x.png").write_bytes(small_png(0))
    for _ in range(2):  # its own mask and overlay are not taken for inputs
        assert len(run("slidescout", "plan", tmp_path, "--out", tmp_path).stdout.splitlines()) == 1
    image.write_bytes(b"")
    run("slidescout", "plan", image, "--out", tmp_path, check=False)
    assert list(tmp_path.iterdir()) == [image]


def test_the_barcode_goes_into_the_plan_and_nowhere_else(tmp_path, served, slide, slide_file):
    done = run("slidescout", "plan", slide_file, "--barcode", "--export", "qupath", "--out", tmp_path)
    assert json.loads((tmp_path / "slide.png.plan.json").read_text())["barcode"]["text"] == slide.barcode
    assert [path.name for path in tmp_path.iterdir() if slide.barcode.encode() in path.read_bytes()] == [
        "slide.png.plan.json"
    ]
    assert not zxingcpp.read_barcodes(cv2.imread(str(tmp_path / "slide.png.overlay.jpg")))
    with Client(served.endpoint) as client:
        assert client.plan(slide_file).barcode is None
        plan = client.plan(slide_file, barcode=True)
    assert plan.barcode.text == slide.barcode
    assert slide.barcode not in served.log() + done.stdout + done.stderr + repr(plan)


def test_a_linear_code_is_read_on_the_label_but_not_elsewhere(planner, slide):
    bars = np.asarray(zxingcpp.create_barcode("H-2701", zxingcpp.BarcodeFormat.Code128).to_image())
    bars = cv2.resize(bars, (5 * bars.shape[1], 300), interpolation=cv2.INTER_NEAREST)[..., None]
    image = slide.truth.image.copy()
    image[150:1000, 60:720] = 225
    assert "no_barcode" in codes(planner.plan(image, 21.65, barcode=True))
    image[400:700, 80 : 80 + bars.shape[1]] = bars.clip(20, 225)
    assert planner.plan(image, 21.65, barcode=True).barcode.model_dump() == {"format": "Code128", "text": "H-2701"}


def test_the_empty_holder_picture_removes_the_cameras_own_stain(tmp_path, slide):
    empty = np.full((1155, 3464, 3), 240, np.uint8)
    empty[400:700, 2000:2300] = cv2.resize(
        slide.truth.image[slide.truth.tissue][:2500].reshape(50, 50, 3).clip(90), (300, 300)
    )
    (tmp_path / "empty.png").write_bytes(encode_png(empty))
    assert Planner().plan(empty, 21.65).regions
    assert Planner(Config(empty_holder=tmp_path / "empty.png")).plan(empty, 21.65).verdict == "no_tissue"


def test_a_file_that_is_no_model_is_named(tmp_path, slide_file):
    shutil.copy(slide_file, tmp_path / "model.onnx")
    with pytest.raises(BadSettings, match=r"model\.onnx is not an ONNX model"):
        Planner(Config(model=tmp_path / "model.onnx"))
