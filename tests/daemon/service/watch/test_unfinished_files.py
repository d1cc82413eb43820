"""A file that is still being written, or that changes while its size and dates do not."""

import os

import cv2
import pytest

from daemons import Watching
from helpers import small_png, wait_for
from slidescout.files import decode

# As on Windows, where st_ctime is the time of creation.
NO_CHANGE_TIME = """
from slidescout.service.watch import inputs
inputs.Version.of = classmethod(lambda cls, status: cls(status.st_size, status.st_mtime_ns, 0))
"""
NO_DATES = NO_CHANGE_TIME.replace("status.st_mtime_ns", "0")
NO_EVENTS = """
from slidescout.service.watch import events
events.FolderEvents.on_any_event = lambda *_: None
"""
NO_RECHECKS = """
from slidescout.service.watch import rechecks
rechecks.Rechecks.take_due = lambda _: None
"""
# Reading fails, as under a writer's lock on Windows, while the file `lock` is beside the watched folder.
LOCKABLE = """
from slidescout.service.watch import inputs
read_input = inputs.read_input
def read_unless_locked(path):
    if path.parent.with_name("lock").exists():
        raise PermissionError(13, "Permission denied")
    return read_input(path)
inputs.read_input = read_unless_locked
"""


def bmp(seed, black_rows=0):
    """All have one size."""
    picture = decode(small_png(seed)).copy()
    picture[len(picture) - black_rows :] = 0
    return cv2.imencode(".bmp", picture)[1].tobytes()


def overwrite_keeping_dates(path, content):
    before = path.stat()
    with path.open("r+b") as stream:
        stream.write(content)
        stream.flush()
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def let_the_grace_pass(running):
    """A bad file that is written later gets its error only when its own grace is over."""
    (running.inbox / "later.png").write_bytes(b"spoilt")
    running.expect_error("later.png")


@pytest.mark.parametrize("gap", [slice(54_000, None), slice(30_000, 60_000)], ids=["at the end", "in the middle"])
def test_a_stalled_copy_whose_length_was_set_first_is_not_answered_until_it_is_whole(tmp_path, gap):
    content = bmp(1)
    stalled = bytearray(content)
    stalled[gap] = bytes(len(content[gap]))
    with Watching(tmp_path) as running:
        with (running.inbox / "a.bmp").open("wb", buffering=0) as stream:
            stream.write(stalled)
            let_the_grace_pass(running)
            assert not running.suffixes("a.bmp")
            stream.seek(gap.start)
            stream.write(content[gap])
        running.expect_plan("a.bmp", content)


def test_a_file_that_is_never_finished_gets_an_error_in_the_end(tmp_path):
    with Watching(tmp_path, timeout_seconds=1) as running, (running.inbox / "a.bmp").open("wb", buffering=0) as stream:
        stream.write(bmp(1)[:500])
        assert "has not closed it" in running.expect_error("a.bmp")["error"]["message"]


def test_a_whole_file_is_planned_though_its_writer_keeps_it_open(tmp_path):
    with Watching(tmp_path) as running, (running.inbox / "a.bmp").open("wb", buffering=0) as stream:
        stream.write(bmp(1))
        running.expect_plan("a.bmp", bmp(1))


def test_true_black_is_not_taken_for_a_gap_once_the_file_is_closed(tmp_path):
    content = bmp(1, black_rows=10)
    with Watching(tmp_path) as running:
        (running.inbox / "a.bmp").write_bytes(content)
        os.utime(running.inbox / "a.bmp", (1e9, 1e9))  # as a copy does when it has finished
        running.expect_plan("a.bmp", content)


@pytest.mark.parametrize("patch", [NO_RECHECKS, NO_EVENTS], ids=["by its event", "with no event"])
def test_a_copy_that_ends_with_the_same_size_and_dates_is_planned_again(tmp_path, patch):
    content = bmp(1)
    with Watching(tmp_path, NO_DATES + patch) as running:
        (running.inbox / "a.bmp").write_bytes(content[:54_000].ljust(len(content), b"\0"))
        running.expect_error("a.bmp")
        overwrite_keeping_dates(running.inbox / "a.bmp", content)
        running.expect_plan("a.bmp", content)


@pytest.mark.parametrize("while_stopped", [False, True])
def test_an_overwrite_with_the_same_size_and_dates_does_not_keep_the_old_plan(tmp_path, while_stopped):
    with Watching(tmp_path, NO_CHANGE_TIME) as running:
        (running.inbox / "a.bmp").write_bytes(bmp(1))
        running.expect_plan("a.bmp", bmp(1))
        if while_stopped:
            running.kill()
        overwrite_keeping_dates(running.inbox / "a.bmp", bmp(2))
        if while_stopped:
            running.start()
        running.expect_plan("a.bmp", bmp(2))


def test_an_error_for_a_locked_file_goes_when_the_lock_does(tmp_path):
    (tmp_path / "lock").touch()
    with Watching(tmp_path, LOCKABLE) as running:
        running.put("a.png", 1)
        running.expect_error("a.png")
        (tmp_path / "lock").unlink()
        wait_for((running.out / "a.png.plan.json").exists)
        running.expect("a.png", 1)
