"""A file that hangs or kills the daemon costs only its own slide."""

import pytest

from daemons import Watching
from helpers import small_png, wait_for
from slidescout.errors import SlideScoutError
from slidescout.results import wait_for_plan

POISON = small_png(0) + b"poison"

# The decoder does something dreadful on POISON, unless the file `cure` is in the daemon's folder.
POISONED = """
import os, pathlib, sys, time
from slidescout.service import slides
cure = pathlib.Path(sys.argv[3]).with_name("cure")
decode = slides.decode
def poisoned(content, bits):
    while content.endswith(b"poison") and not cure.exists():
        {}
    return decode(content.removesuffix(b"poison"), bits)
slides.decode = poisoned
"""
KILLING = POISONED.format("os._exit(9)")
HANGING = POISONED.format("time.sleep(0.01)")


def die_over_the_poison(running):
    running.start()
    (running.inbox / "poison.png").write_bytes(POISON)
    assert running.process.wait(60) == 9


def restart_until_dead(running):
    running.start()
    assert running.process.wait(60) == 9


def test_after_a_death_the_other_files_go_first(tmp_path):
    running = Watching(tmp_path, KILLING)
    die_over_the_poison(running)
    for seed in range(20):
        running.put(f"{seed}.png", seed)
    restart_until_dead(running)
    assert len(list(running.out.glob("*.plan.json"))) == 20


def test_a_file_that_keeps_killing_the_daemon_gets_an_error_and_is_left_alone(tmp_path):
    running = Watching(tmp_path, KILLING)
    die_over_the_poison(running)
    restart_until_dead(running)
    restart_until_dead(running)
    with running:
        with pytest.raises(SlideScoutError, match="died 3 times"):
            wait_for_plan(running.out, "poison.png", POISON)
        running.crash_and_restart()
        running.put("a.png", 1)
        running.expect("a.png", 1)


def test_one_death_does_not_condemn_the_file_in_hand(tmp_path):
    running = Watching(tmp_path, KILLING)
    die_over_the_poison(running)
    (tmp_path / "cure").touch()
    with running:
        assert wait_for_plan(running.out, "poison.png", POISON).image_size == (300, 100)


@pytest.fixture
def hung(tmp_path):
    """A daemon that has given up on the poison, which still hangs."""
    with Watching(tmp_path, HANGING, timeout_seconds=5) as running:
        (running.inbox / "poison.png").write_bytes(POISON)
        with pytest.raises(SlideScoutError, match="no plan after 5 s"):
            wait_for_plan(running.out, "poison.png", POISON)
        yield running


def test_the_folder_goes_on_past_a_file_that_hangs(hung):
    hung.put("a.png", 1)
    hung.expect("a.png", 1)


def test_a_file_that_hung_is_not_tried_again_after_a_restart(hung, tmp_path):
    hung.process.terminate()
    assert hung.process.wait(60) == 0
    (tmp_path / "cure").touch()
    hung.start()
    hung.put("a.png", 1)
    hung.expect("a.png", 1)
    assert hung.suffixes("poison.png") == {".error.json"}


def test_a_plan_that_comes_late_replaces_its_error(hung, tmp_path):
    (tmp_path / "cure").touch()
    wait_for((hung.out / "poison.png.plan.json").exists)
    assert ".error.json" not in hung.suffixes("poison.png")
