import json
import os
import resource
import shutil

import pytest
import xxhash

from daemons import daemon
from helpers import run, small_png, wait_for
from slidescout import Client
from slidescout.files.decode import decode


class Folders:
    def __init__(self, root):
        self.root, self.inbox, self.out = root, root / "in", root / "out"
        self.inbox.mkdir()

    def serve(self):
        return daemon(self.root, service={"watch": "in", "out": "out", "settle_seconds": 0.1})

    def put(self, name, seed):
        (self.inbox / name).write_bytes(small_png(seed))

    def is_answered(self, name, seed):
        try:
            plan = json.loads((self.out / f"{name}.plan.json").read_bytes())
        except FileNotFoundError:
            return False
        return plan["hashes"]["image"] == xxhash.xxh3_128_hexdigest(decode(small_png(seed)))

    def expect(self, name, seed):
        wait_for(lambda: self.is_answered(name, seed))
        assert (self.out / f"{name}.mask.png").exists() and (self.out / f"{name}.overlay.jpg").exists()
        assert not (self.out / f"{name}.error.json").exists()


@pytest.fixture
def folders(tmp_path):
    return Folders(tmp_path)


def test_files_are_answered_however_they_arrive(folders):
    folders.put("early.png", 0)
    os.mkfifo(folders.inbox / "pipe.png")
    (folders.inbox / "folder.png").mkdir()
    folders.put("x" * 250 + ".png", 0)
    with folders.serve() as running:
        for seed, name in enumerate(["UPPER.PNG", "切片 1.png", os.fsdecode(b"\xfe.png"), "new\nline.png"], 1):
            folders.put(name, seed)
            folders.expect(name, seed)
        folders.put("renamed.tmp", 5)
        (folders.inbox / "renamed.tmp").rename(folders.inbox / "renamed.png")
        (folders.root / "moved.png").write_bytes(small_png(6))
        (folders.root / "moved.png").rename(folders.inbox / "moved.png")
        for name, seed in (("early.png", 0), ("renamed.png", 5), ("moved.png", 6)):
            folders.expect(name, seed)
        folders.put("early.png", 7)
        folders.expect("early.png", 7)
        wait_for(lambda: "no answer can be written" in running.log())
        assert "UPPER" not in running.log()
    assert (folders.inbox / "moved.png").read_bytes() == small_png(6)


def test_a_half_written_file_is_an_error_until_it_is_whole(folders):
    with folders.serve():
        (folders.inbox / "a.png").write_bytes(small_png(1)[:500])
        wait_for((folders.out / "a.png.error.json").exists)
        assert "cut short" in json.loads((folders.out / "a.png.error.json").read_text())["error"]["message"]
        with (folders.inbox / "a.png").open("ab") as stream:
            stream.write(small_png(1)[500:])
        folders.expect("a.png", 1)
        (folders.inbox / "a.png").write_bytes(b"spoilt")
        wait_for((folders.out / "a.png.error.json").exists)
        assert [path.name for path in folders.out.glob("a.*")] == ["a.png.error.json"]


def test_a_change_that_sends_no_event_is_found(folders):
    (folders.root / "elsewhere.png").write_bytes(small_png(1))
    (folders.inbox / "a.png").symlink_to(folders.root / "elsewhere.png")
    with folders.serve():
        folders.expect("a.png", 1)
        (folders.root / "elsewhere.png").write_bytes(small_png(2))
        folders.expect("a.png", 2)


def test_either_folder_may_be_deleted_and_made_again(folders):
    with folders.serve() as running:
        shutil.rmtree(folders.inbox)
        wait_for(lambda: "held up" in running.log())
        folders.inbox.mkdir()
        folders.put("a.png", 1)
        folders.expect("a.png", 1)
        folders.out.rename(folders.root / "archive")
        folders.expect("a.png", 1)


def test_after_kill_9_the_rest_is_finished_and_nothing_is_redone(folders):
    for seed in range(150):
        folders.put(f"{seed}.png", seed)
    with folders.serve() as running:
        finished = {}
        for least in (10, 40, 80):
            wait_for(lambda least=least: len(list(folders.out.glob("*.plan.json"))) >= least)
            running.kill()
            finished = {path: path.stat().st_mtime_ns for path in folders.out.glob("*.plan.json")} | finished
            running.start()
        for seed in range(150):
            folders.expect(f"{seed}.png", seed)
    assert {path: path.stat().st_mtime_ns for path in finished} == finished
    assert not list(folders.out.glob(".slidescout-partial*"))


def test_the_socket_does_not_wait_behind_a_burst(folders, slide_file):
    for number in range(400):
        os.link(slide_file, folders.inbox / f"{number}.png")
    with folders.serve() as running, Client(running.endpoint) as client:
        wait_for(lambda: client.status().counts)
        assert client.plan(small_png(0)).image_size == (300, 100)
        assert client.status().folder_backlog > 100


def test_nothing_is_lost_while_files_cannot_be_written(folders):
    with folders.serve() as running:
        _, hard = resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE, (2000, hard))  # writes fail as on a full disk
        folders.put("a.png", 1)
        wait_for(lambda: "held up" in running.log())
        assert not list(folders.out.glob("*.json"))
        resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE, (hard, hard))
        folders.expect("a.png", 1)


def test_two_daemons_cannot_share_an_output_folder(folders):
    with folders.serve() as running:
        done = run("slidescout", "serve", "--config", running.config, "--bind", "tcp://127.0.0.1:*", check=False)
    assert "another daemon" in done.stderr
