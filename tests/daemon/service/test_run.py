"""Start, the watchdog, and stop."""

import signal

import pytest
import zmq

from daemons import NotifySocket, connected, daemon, patched, receive, send
from helpers import small_png, wait_for
from slidescout import Client
from slidescout_sim.scanner.daemon import DaemonProcess

STUCK_PICTURES = """
import time
from slidescout.results import answers
answers.picture = lambda *_: time.sleep(600)
"""


@pytest.fixture
def systemd(tmp_path):
    with NotifySocket(tmp_path) as listening:
        yield listening


def test_systemd_hears_ready_watchdog_reload_and_stop(tmp_path, systemd):
    with daemon(tmp_path, systemd.environment(watchdog_seconds=4)) as running:
        assert systemd.recv(200) == b"READY=1"
        systemd.hear(b"WATCHDOG=1")
        running.process.send_signal(signal.SIGHUP)
        systemd.hear(b"RELOADING=1")
        systemd.hear(b"READY=1")
        running.process.terminate()
        systemd.hear(b"STOPPING=1")
        assert running.process.wait(60) == 0


def test_a_stop_finishes_the_slide_in_hand_and_tells_the_rest_busy(tmp_path, slide_file):
    with daemon(tmp_path) as running, connected(running.endpoint, zmq.DEALER) as line:
        for _ in range(6):
            send(line, {"op": "plan", "want": ["overlay"]}, slide_file.read_bytes())
        send(line, {"op": "status"})
        replies = []
        for _ in range(7):
            reply, _ = receive(line)
            replies.append(reply)
            if "status" in reply:  # so all six have been taken in
                running.process.terminate()
    assert any("plan" in reply for reply in replies)
    assert all(reply["ok"] or reply["error"]["code"] == "busy" for reply in replies)


def test_the_watchdog_starves_when_the_worker_is_stuck(tmp_path, systemd):
    environment = systemd.environment(watchdog_seconds=0.4)
    with (
        DaemonProcess(tmp_path, environment=environment, program=patched(STUCK_PICTURES)) as running,
        connected(running.endpoint) as line,
        Client(running.endpoint) as client,
    ):
        systemd.hear(b"WATCHDOG=1")
        send(line, {"op": "plan", "want": ["mask"]}, small_png(0))
        systemd.settimeout(1.5)
        with pytest.raises(TimeoutError):
            wait_for(lambda: not systemd.recv(200))
        assert client.status().version
