"""The shipped systemd units, with their filters applied by libseccomp."""

import stat
import sys

import pytest

from helpers import ROOT, run, small_png
from reviewing import fetch, paths_of
from slidescout import Client
from slidescout.results import wait_for_plan
from slidescout_sim.scanner.daemon import DaemonProcess

PNG = small_png(0)


def python_under(unit):
    return [sys.executable, ROOT / "tests/sandbox.py", ROOT / "systemd" / unit, sys.executable]


def confined_daemon(folder, review=None, **service):
    program = [*python_under("slidescout.service"), "-m", "slidescout"]
    return DaemonProcess(folder, {"service": service, "review": review}, watching=True, program=program)


@pytest.mark.parametrize(
    ("code", "refusal"),
    [
        ("import socket; socket.socket(socket.AF_PACKET, socket.SOCK_RAW)", "Address family not supported"),
        ("import os; os.chown('.', -1, -1)", "Operation not permitted"),
    ],
)
def test_the_filters_are_in_force(tmp_path, code, refusal):
    reporting = f"try:\n {code}\nexcept OSError as error:\n print(error)"
    assert refusal in run(*python_under("slidescout.service"), "-c", reporting, cwd=tmp_path).stdout


def test_the_daemon_plans_by_socket_and_folder_under_its_units_filters(tmp_path):
    with confined_daemon(tmp_path) as running, Client(running.endpoint) as client:
        (running.inbox / "a.png").write_bytes(PNG)
        client.reload()
        assert wait_for_plan(running.out, "a.png", PNG).hashes == client.plan(PNG).hashes


def test_the_review_page_serves_a_slide_under_the_units_filters(tmp_path):
    with confined_daemon(tmp_path, {"bind": "127.0.0.1:0"}) as running, Client(running.endpoint) as client:
        slide = client.review(client.plan(PNG)).slide
        assert {fetch(running, path).status for path in ("/", *paths_of(slide))} == {200}


def test_the_units_group_may_use_an_ipc_socket_and_others_may_not(tmp_path):
    with confined_daemon(tmp_path, bind=f"ipc://{tmp_path}/socket"):
        mode = (tmp_path / "socket").stat().st_mode
    assert mode & (stat.S_IWGRP | stat.S_IWOTH) == stat.S_IWGRP


def test_the_simulator_scans_under_its_units_filters(tmp_path, served):
    simulator = [*python_under("slidescout-sim.service"), "-c", "from slidescout_sim.cli import app; app()"]
    run(*simulator, "run", "--slides", 1, "--connect", served.endpoint, "--out", tmp_path)
    assert (tmp_path / "report.json").exists()
