import cv2
import numpy as np
import pytest

from daemons import ask, connected, daemon
from helpers import run, wait_for
from picture_files import GREY, GREY_AS_RGB, deep, slide_picture
from slidescout import Client, Config, Plan, Planner
from slidescout.errors import BadImage
from slidescout.files import encode_png, read_preview, to_rgb8

SHAPE = (160, 480)


def flat(level, noise, shape=SHAPE):
    return np.random.default_rng(0).normal(level, noise, shape).clip(0).astype(np.uint16)


def with_sensor_faults(frame):
    frame = frame + flat(6, 2, frame.shape[1])  # each column has its own offset
    frame[40, 50] = 65_535
    frame[:, 300] = 0
    return frame


def test_a_hot_pixel_does_not_darken_a_twelve_bit_frame():
    frame = deep(GREY, 12)
    frame[7, 7] = 65_535
    assert np.count_nonzero(to_rgb8(frame) != GREY_AS_RGB) <= 3


@pytest.mark.parametrize(
    "frame",
    [
        flat(200, 4),
        flat(64, 6),
        flat(800, 0),
        flat(3200, 60, (*SHAPE, 3)),
        flat(15_000, 100),
        with_sensor_faults(flat(200, 4)),
        flat(200, 4) + np.linspace(0, 40, 480).astype(np.uint16),
    ],
)
def test_a_featureless_frame_of_unknown_depth_is_a_bad_preview(planner, frame):
    assert planner.plan(frame).verdict == "bad_preview"


@pytest.mark.parametrize(("radius_px", "darkening"), [(5, 0.3), (40, 0.07)], ids=["a fragment", "pale tissue"])
def test_the_least_tissue_shows_that_the_lamp_was_on(radius_px, darkening):
    frame = flat(3600, 30)
    cv2.circle(frame, (203, 83), radius_px, 3600 * (1 - darkening), cv2.FILLED)
    assert np.median(to_rgb8(frame)) == 224


def test_with_its_depth_set_bare_glass_is_read_as_it_is():
    assert np.median(to_rgb8(flat(3600, 30), bits=12)) == 224


def test_a_sample_beyond_the_set_depth_names_the_setting():
    with pytest.raises(BadImage, match=r"camera\.bits"):
        Planner(Config(camera={"bits": 10})).plan(deep(slide_picture(), 12))


# Underexposed, so that a guess would make it four times too bright.
DIM = deep(slide_picture(), 10)
TWELVE_BITS = {"camera": {"bits": 12}}


@pytest.fixture(scope="module")
def expected(planner):
    return planner.plan((DIM * (255 / 4095)).round().astype(np.uint8)).hashes.image


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("twelve")
    (folder / "in").mkdir()
    (folder / "in/dim.png").write_bytes(encode_png(DIM))
    return folder


@pytest.fixture(scope="module")
def twelve_bit_daemon(folder):
    with daemon(folder, service={"watch": "in", "out": "out"}, **TWELVE_BITS) as running:
        yield running


def image_hash(path):
    return Plan.model_validate_json(path.read_bytes()).hashes.image


def test_the_set_depth_applies_to_the_planner(expected):
    assert Planner(Config(**TWELVE_BITS)).plan(DIM).hashes.image == expected


def test_the_set_depth_applies_to_read_preview(planner, folder, expected):
    assert planner.plan(read_preview(folder / "in/dim.png", bits=12)).hashes.image == expected


def test_the_set_depth_applies_to_the_plan_command(folder, tmp_path, expected):
    (tmp_path / "settings.yaml").write_text("camera: {bits: 12}")
    run("slidescout", "plan", folder / "in/dim.png", "--config", tmp_path / "settings.yaml", "--out", tmp_path)
    assert image_hash(tmp_path / "dim.png.plan.json") == expected


@pytest.mark.parametrize("image", [DIM, encode_png(DIM)], ids=["array", "file"])
def test_the_set_depth_applies_to_the_client(twelve_bit_daemon, image, expected):
    with Client(twelve_bit_daemon.endpoint, timeout=60) as client:
        assert client.plan(image).hashes.image == expected


def test_the_set_depth_applies_to_raw_frames(twelve_bit_daemon, expected):
    header = {"op": "plan", "raw": {"width": 480, "height": 160, "format": "rgb16"}}
    with connected(twelve_bit_daemon.endpoint) as line:
        reply, _ = ask(line, header, DIM.astype("<u2").tobytes())
    assert reply["plan"]["hashes"]["image"] == expected


def test_the_set_depth_applies_to_the_watched_folder(twelve_bit_daemon, folder, expected):
    answer = folder / "out/dim.png.plan.json"
    wait_for(answer.exists)
    assert image_hash(answer) == expected


@pytest.mark.parametrize(("camera", "level"), [({}, 3600), ({"bits": 12}, 899)])
def test_a_deep_empty_holder_is_read_as_its_eight_bit_twin(tmp_path, camera, level):
    hashes = []
    for name, pixels in (("deep", flat(level, 0)), ("twin", np.full(SHAPE, round(level / 4095 * 255), np.uint8))):
        (tmp_path / name).write_bytes(encode_png(pixels))
        hashes.append(Planner(Config(empty_holder=tmp_path / name, camera=camera)).plan(slide_picture()).hashes)
    assert hashes[0] == hashes[1]
