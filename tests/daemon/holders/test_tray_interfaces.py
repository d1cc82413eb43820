import json

import pytest

from helpers import run, small_png, wait_for
from slidescout import Client
from slidescout.errors import BadImage, BadRequest
from slidescout.files import decode
from slidescout.files.encode import encode_png
from slidescout.files.names import is_input
from slidescout.results import wait_for_plan, wait_for_tray
from slidescout_sim.scanner.daemon import DaemonProcess
from trays import SETTINGS, TISSUE_PX, tray_picture

FILES = ("mask.png", "overlay.jpg", "plan.json")


@pytest.fixture(scope="module")
def content():
    return encode_png(tray_picture())


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    settings = SETTINGS | {"service": {"settle_seconds": 0.1}}
    with DaemonProcess(tmp_path_factory.mktemp("tray"), settings, watching=True) as daemon:
        yield daemon


@pytest.fixture(scope="module")
def answers(running, content):
    with Client(running.endpoint, timeout=60) as client:
        return client.plan_tray_with(content, ["overlay", "mask"])


def answered(running, name, content):
    (running.inbox / name).write_bytes(content)
    return wait_for_tray(running.out, name, content)


def files_of(out, name):
    return {path.name.removeprefix(f"{name}.") for path in out.glob(f"{name}.*")}


def expected_files(slots):
    return {"tray.json", *(f"{slot}.{file}" for slot in slots for file in FILES)}


def test_each_plan_on_the_wire_comes_with_its_own_pictures(answers):
    x, y = TISSUE_PX["C"]
    shown = {answer.plan.slot: decode(answer.pictures["mask"])[y, x, 0] for answer in answers}
    assert shown == {"A": 0, "B": 0, "C": 255}


def test_a_one_slide_client_is_refused(running, content):
    with Client(running.endpoint, timeout=60) as client, pytest.raises(BadRequest, match="plan_tray"):
        client.plan(content)


def test_the_folder_gives_the_sockets_plans(running, content, answers):
    plans = [plan.model_copy(update={"source": None}) for plan in answered(running, "same.png", content)]
    assert plans == [answer.plan for answer in answers]


def test_a_one_slide_reader_of_the_folder_is_refused(running, content):
    answered(running, "same.png", content)
    with pytest.raises(BadRequest, match="wait_for_tray"):
        wait_for_plan(running.out, "same.png", content)


def test_no_slots_files_outlive_their_picture(running, content):
    answered(running, "again.png", content)
    with pytest.raises(BadImage, match="slot A"):
        answered(running, "again.png", small_png(1))
    assert files_of(running.out, "again.png") == {"error.json"}


def test_a_tray_that_lacks_one_plan_is_answered_again(running, content):
    answered(running, "lacking.png", content)
    (running.out / "lacking.png.B.plan.json").unlink()
    assert wait_for(lambda: files_of(running.out, "lacking.png") == expected_files("ABC"))


def test_a_slots_pictures_are_not_taken_for_previews():
    assert not any(is_input(f"tray.png.A-1.{file}") for file in FILES)


def test_planning_one_slot_keeps_the_others_only_for_the_same_picture(tmp_path, content):
    (tmp_path / "settings.yaml").write_text(json.dumps(SETTINGS))

    def files_after(picture, *options):
        (tmp_path / "a.png").write_bytes(picture)
        run("slidescout", "plan", "a.png", "--config", "settings.yaml", "--out", "out", *options, cwd=tmp_path)
        return files_of(tmp_path / "out", "a.png")

    assert files_after(content) == expected_files("ABC")
    assert files_after(content, "--slot", "B") == expected_files("ABC")
    assert files_after(encode_png(tray_picture(with_tissue=False)), "--slot", "B") == expected_files("B")
