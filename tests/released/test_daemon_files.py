"""What the daemon of version 0.1 (1a4f1cc) wrote: keys that guard nothing, and its answers to a simulated slide."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from daemons import Watching, daemon
from helpers import points_of
from slidescout import Client, Plan

RELEASED = Path(__file__).with_name("daemon")


@pytest.fixture
def upgraded(tmp_path):
    """Today's daemon on the old folders, not yet started."""
    running = Watching(tmp_path)
    shutil.copytree(RELEASED / "previews", running.inbox, dirs_exist_ok=True)
    shutil.copytree(RELEASED / "answers", running.out)
    # No copy can keep a file's change time, so the ledger's rows are given the copies' dates.
    with closing(sqlite3.connect(running.out / ".slidescout-ledger.db")) as ledger, ledger:
        for path in running.inbox.iterdir():
            status = path.stat()
            row = (status.st_mtime_ns, status.st_ctime_ns, path.name.encode())
            ledger.execute("UPDATE inputs SET modified_ns = ?, changed_ns = ? WHERE name = ?", row)
    return running


def test_what_its_ledger_calls_finished_is_not_done_again(upgraded):
    with upgraded:
        upgraded.put("new.png", 1)
        upgraded.expect("new.png", 1)
    for name in ("slide.jpg.plan.json", "spoilt.png.error.json"):
        assert (upgraded.out / name).read_bytes() == (RELEASED / "answers" / name).read_bytes()


def test_an_input_in_its_ledger_is_planned_again_when_it_changes(upgraded):
    with upgraded:
        upgraded.put("spoilt.png", 1)
        upgraded.expect("spoilt.png", 1)


def test_its_plan_file_is_taken_by_the_surface_request(served):
    plan = Plan.model_validate_json((RELEASED / "answers/slide.jpg.plan.json").read_bytes())
    with Client(served.endpoint) as client:
        surface = client.surface(plan, [{"x_um": x, "y_um": y, "z_um": 7} for x, y in points_of(plan)])
    assert [len(region.z_um) for region in surface.regions] == [len(region.tiles_um) for region in plan.regions]


def test_its_keys_let_their_client_in(tmp_path):
    with (
        daemon(tmp_path, service={"keys": str(RELEASED / "keys")}) as running,
        Client(running.endpoint, key=RELEASED / "keys/scanner-1.key.json") as client,
    ):
        assert client.status().version
