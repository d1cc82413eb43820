"""An answer that cannot be written costs only its own slide, and only until it can be."""

import hashlib
import resource

import pytest

from daemons import Watching
from helpers import wait_for
from slidescout import Client

# The first try outlasts the grace, and finds the old answer held, as a polling client holds it on Windows.
HELD_ONCE = """
import time
from slidescout.results import answers
withdraw = answers.withdraw
def held_once(*_):
    answers.withdraw = withdraw
    time.sleep(2.5)
    raise PermissionError(13, "Sharing violation")
answers.withdraw = held_once
"""


@pytest.fixture(scope="module")
def watching(tmp_path_factory):
    with Watching(tmp_path_factory.mktemp("watching")) as running:
        yield running


def logged(name):
    return f"id {hashlib.sha256(name.encode()).hexdigest()[:12]} folder"


@pytest.mark.parametrize("suffix", [".plan.json", ".error.json", ".mask.png"])
def test_a_stuck_output_holds_up_no_other_slide(watching, suffix):
    name = f"stuck{len(suffix)}.png"
    (watching.out / (name + suffix)).mkdir()
    watching.put(name, 1)
    wait_for(lambda: f"{logged(name)}: internal: no answer can be written" in watching.log())
    watching.put("other.png", len(suffix))
    watching.expect("other.png", len(suffix))


@pytest.mark.parametrize("restart", [False, True])
def test_a_stuck_output_is_an_error_until_it_is_cleared(tmp_path, restart):
    with Watching(tmp_path) as running:
        (running.out / "a.png.mask.png").mkdir()
        running.put("a.png", 1)
        assert ".mask.png" in running.expect_error("a.png")["error"]["message"]
        if restart:
            running.crash_and_restart()
        (running.out / "a.png.mask.png").rmdir()
        wait_for((running.out / "a.png.plan.json").exists)
        running.expect("a.png", 1)


def test_an_output_that_is_held_for_a_moment_is_no_error(tmp_path):
    with Watching(tmp_path, HELD_ONCE) as running:
        running.put("a.png", 1)
        running.expect("a.png", 1)
        assert "Sharing violation" not in running.log()


def test_neither_the_log_nor_the_status_names_a_stuck_file(watching):
    (watching.out / "H-2701.png.mask.png").mkdir()
    watching.put("H-2701.png", 1)
    wait_for(lambda: logged("H-2701.png") in watching.log())
    with Client(watching.endpoint) as client:
        message = client.status().last_error.message
    assert "no answer can be written" in message
    assert "H-2701" not in message + watching.log()


def test_a_name_too_long_for_any_answer_is_logged(watching):
    watching.put("x" * 250 + ".png", 1)
    wait_for(lambda: "File name too long" in watching.log())


def test_nothing_is_lost_while_no_file_can_be_written(tmp_path):
    with Watching(tmp_path) as running:
        _, unlimited = resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE, (2000, unlimited))  # as on a full disk
        running.put("a.png", 1)
        wait_for(lambda: "held up" in running.log())
        assert not running.suffixes("a.png")
        resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        running.expect("a.png", 1)
