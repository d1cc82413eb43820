"""Every image gets one current answer, which names it."""

import hashlib
import json
import os
import shutil

import pytest

from daemons import Watching
from helpers import ROOT, points_of, run, small_png, wait_for
from slidescout import Client, Plan
from slidescout.limits import MAX_IMAGE_BYTES
from slidescout.results import wait_for_plan


@pytest.fixture(scope="module")
def watching(tmp_path_factory):
    with Watching(tmp_path_factory.mktemp("watching")) as running:
        yield running


def source_of(content):
    return {"size": len(content), "sha256": hashlib.sha256(content).hexdigest()}


@pytest.mark.parametrize("name", ["UPPER.PNG", "切片 1.png", os.fsdecode(b"\xfe.png"), "new\nline.png"], ids=ascii)
def test_a_file_of_any_name_is_answered(watching, name):
    watching.put(name, 1)
    watching.expect(name, 1)


@pytest.mark.parametrize(("first_place", "name"), [("in/part.tmp", "renamed.png"), ("outside.png", "moved.png")])
def test_a_file_that_arrives_by_a_move_is_answered(watching, first_place, name):
    first = watching.inbox.parent / first_place
    first.write_bytes(small_png(2))
    first.rename(watching.inbox / name)
    watching.expect(name, 2)


def test_pipes_and_folders_are_ignored(watching):
    os.mkfifo(watching.inbox / "pipe.png")
    (watching.inbox / "folder.png").mkdir()
    watching.put("after.png", 1)
    watching.expect("after.png", 1)
    assert not watching.suffixes("pipe.png") | watching.suffixes("folder.png")


def test_the_log_does_not_name_a_file_that_was_planned(watching):
    watching.put("H-2701.png", 27)
    plan = wait_for_plan(watching.out, "H-2701.png", small_png(27))
    wait_for(lambda: plan.hashes.image[:12] in watching.log())
    assert "H-2701" not in watching.log()


def test_a_client_that_reuses_a_name_and_reads_at_once_gets_its_own_plan(watching):
    for seed in range(6):
        watching.put("reused.png", seed)
        watching.expect("reused.png", seed)


def test_the_plan_file_is_the_sockets_plan_and_its_source(watching):
    watching.put("same.png", 3)
    watching.expect("same.png", 3)
    written = json.loads((watching.out / "same.png.plan.json").read_bytes())
    with Client(watching.endpoint) as client:
        asked = json.loads(client.plan(small_png(3)).to_json())
    assert written == asked | {"source": source_of(small_png(3))}


def test_a_plan_file_loads_and_is_taken_by_the_surface_request(watching, slide_file):
    shutil.copy(slide_file, watching.inbox / "slide.png")
    watching.expect_plan("slide.png", slide_file.read_bytes())
    plan = Plan.model_validate_json((watching.out / "slide.png.plan.json").read_bytes())
    with Client(watching.endpoint) as client:
        surface = client.surface(plan, [{"x_um": x, "y_um": y, "z_um": 7} for x, y in points_of(plan)])
    assert surface.regions[0].z_um


def test_an_error_file_names_its_source_and_replaces_the_plan(watching):
    watching.put("spoilt.png", 1)
    watching.expect("spoilt.png", 1)
    (watching.inbox / "spoilt.png").write_bytes(b"spoilt")
    assert watching.expect_error("spoilt.png")["source"] == source_of(b"spoilt")
    assert watching.suffixes("spoilt.png") == {".error.json"}


def test_the_error_for_a_stalled_copy_cannot_be_taken_for_the_whole_files(watching):
    stalled = b"II*\0".ljust(5000, b"\0")
    (watching.inbox / "stalled.tif").write_bytes(stalled)
    assert watching.expect_error("stalled.tif")["source"] == source_of(stalled)


def test_a_file_past_the_limit_is_refused_unread(watching):
    with (watching.inbox / "huge.png").open("wb") as stream:
        stream.truncate(MAX_IMAGE_BYTES + 1)
    answer = watching.expect_error("huge.png")
    assert (answer["error"]["code"], answer["source"]) == ("too_large", {"size": MAX_IMAGE_BYTES + 1, "sha256": None})


def test_a_half_written_file_is_an_error_until_it_is_whole(watching):
    (watching.inbox / "half.png").write_bytes(small_png(1)[:500])
    assert "cut short" in watching.expect_error("half.png")["error"]["message"]
    with (watching.inbox / "half.png").open("ab") as stream:
        stream.write(small_png(1)[500:])
    watching.expect("half.png", 1)


def test_a_change_that_sends_no_event_is_found(watching, tmp_path):
    (tmp_path / "elsewhere.png").write_bytes(small_png(1))
    (watching.inbox / "link.png").symlink_to(tmp_path / "elsewhere.png")
    watching.expect("link.png", 1)
    (tmp_path / "elsewhere.png").write_bytes(small_png(2))
    watching.expect("link.png", 2)


def test_a_client_of_the_folder_needs_nothing_of_ours(watching, slide_file):
    example = ROOT / "docs/examples/folder_client.py"
    assert "slidescout" not in example.read_text()
    watching.put("preview.png", 1)
    watching.expect("preview.png", 1)
    printed = run("python", example, watching.inbox, watching.out, slide_file).stdout
    plan = wait_for_plan(watching.out, "preview.png", slide_file.read_bytes())
    assert printed == f"{plan.verdict}: {plan.estimate.tiles} tiles\n"


def test_the_watched_folder_may_be_deleted_and_made_again(tmp_path):
    with Watching(tmp_path) as running:
        shutil.rmtree(running.inbox)
        wait_for(lambda: "held up" in running.log())
        running.inbox.mkdir()
        running.put("a.png", 1)
        running.expect("a.png", 1)


def test_the_output_folder_may_be_moved_away(tmp_path):
    with Watching(tmp_path) as running:
        running.put("a.png", 1)
        running.expect("a.png", 1)
        running.out.rename(tmp_path / "archive")
        running.expect("a.png", 1)


def test_the_socket_does_not_wait_behind_a_burst(tmp_path, slide_file):
    running = Watching(tmp_path)
    for number in range(400):
        os.link(slide_file, running.inbox / f"{number}.png")
    with running, Client(running.endpoint) as client:
        wait_for(lambda: client.status().counts)
        assert client.plan(small_png(0)).image_size == (300, 100)
        assert client.status().folder_backlog > 100
