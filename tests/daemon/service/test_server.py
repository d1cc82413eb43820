"""Requests and replies on a bare socket."""

import json

import pytest
import zmq

from daemons import ask, connected, patched, receive, send
from helpers import ROOT, run, small_png, wait_for
from slidescout import Client
from slidescout_sim.scanner.daemon import DaemonProcess

PNG = small_png(0)
SOCKET_KINDS = pytest.mark.parametrize(
    ("kind", "options"),
    [(zmq.REQ, {}), (zmq.REQ, {"req_correlate": 1}), (zmq.DEALER, {})],
    ids=["REQ", "correlated REQ", "DEALER"],
)

# No picture is made until the file `go` is in the daemon's folder.
SLOW_PICTURES = """
import pathlib, sys, time
from slidescout.results import answers
go = pathlib.Path(sys.argv[3]).with_name("go")
def picture(*_):
    print("in hand", file=sys.stderr, flush=True)
    while not go.exists():
        time.sleep(0.01)
    return b""
answers.picture = picture
"""


@SOCKET_KINDS
def test_each_kind_of_socket_gets_its_id_plan_and_pictures(served, kind, options):
    with connected(served.endpoint, kind, **options) as line:
        reply, pictures = ask(line, {"op": "plan", "id": "é1", "want": ["overlay", "mask"]}, PNG)
    assert (reply["id"], reply["ok"], reply["plan"]["schema"]) == ("é1", True, 1)
    assert [picture[:2] for picture in pictures] == [b"\xff\xd8", b"\x89P"]


@SOCKET_KINDS
def test_an_empty_image_is_not_taken_for_part_of_the_route(served, kind, options):
    with connected(served.endpoint, kind, **options) as line:
        reply, _ = ask(line, {"op": "plan"}, b"")
    assert reply["error"]["code"] == "bad_image"


@pytest.mark.parametrize(
    ("header", "frames", "code", "named"),
    [
        (b"\xff", [], "bad_request", "JSON"),
        (b"", [], "bad_request", "JSON"),
        (b"[" * 100_000, [], "bad_request", "JSON"),
        (b" " * 9_000_000, [], "too_large", "header"),
        ({"op": "scan"}, [], "bad_request", "op must"),
        ({"op": "plan"}, [], "bad_request", "one image frame"),
        ({"op": "plan"}, [PNG] * 500, "bad_request", "500 came"),
        ({"op": "plan", "um_per_pixel": 3}, [PNG], "bad_request", "um_per_pixel"),
        ({"op": "plan", "um_per_px": 0}, [PNG], "bad_request", "um_per_px"),
        ({"op": "plan", "um_per_px": 999}, [PNG], "too_large", "scale"),
        ({"op": "plan", "profile": "x"}, [PNG], "bad_request", "default, pale"),
        ({"op": "plan"}, [PNG[:200]], "bad_image", "cut short"),
        ({"op": "plan", "raw": {"width": 10**5, "height": 10**5, "format": "rgb8"}}, [b"x"], "too_large", "MP"),
        ({"op": "reload", "config": "other.yaml"}, [], "bad_request", "config"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_have_a_stable_code_and_name_the_cause(served, header, frames, code, named):
    with connected(served.endpoint) as line:
        reply, _ = ask(line, header, *frames)
    assert reply["error"]["code"] == code
    assert named in reply["error"]["message"]


def test_a_flood_is_told_busy_while_status_and_other_clients_are_served(served, slide_file):
    with connected(served.endpoint, zmq.DEALER) as flood, Client(served.endpoint) as other:
        for number in range(40):
            send(flood, {"op": "plan", "id": str(number)}, slide_file.read_bytes())
        assert wait_for(lambda: other.status().queue_depth) <= 8
        assert other.plan(PNG).image_size == (300, 100)
        replies = [json.loads(flood.recv()) for _ in range(40)]
    assert sorted(int(reply["id"]) for reply in replies) == list(range(40))
    assert {reply["ok"] or reply["error"]["code"] for reply in replies} == {True, "busy"}


def test_a_fixed_routing_id_is_not_locked_out_by_its_old_connection(served):
    with connected(served.endpoint, routing_id=b"scanner-1") as before_the_power_cut:
        ask(before_the_power_cut, {"op": "status"})
        with connected(served.endpoint, routing_id=b"scanner-1", rcvtimeo=10_000) as after:
            reply, _ = ask(after, {"op": "plan"}, PNG)
    assert reply["ok"]


def test_a_connection_that_takes_over_a_routing_id_does_not_get_the_old_ones_plan(tmp_path):
    with (
        DaemonProcess(tmp_path, program=patched(SLOW_PICTURES)) as running,
        Client(running.endpoint) as client,
        connected(running.endpoint, routing_id=b"scanner-1") as old,
    ):
        send(old, {"op": "plan", "id": "old", "want": ["mask"]}, PNG)
        wait_for(lambda: "in hand" in running.log())
        with connected(running.endpoint, routing_id=b"scanner-1") as new:
            send(new, {"op": "plan", "id": "new"}, PNG)
            wait_for(lambda: client.status().queue_depth)
            (tmp_path / "go").touch()
            reply, _ = receive(new)
    assert reply["id"] == "new"


def test_a_client_needs_nothing_of_ours(served, slide_file):
    example = ROOT / "docs/examples/client.py"
    assert "slidescout" not in example.read_text()
    assert " tiles, and a mask of " in run("python", example, served.endpoint, slide_file).stdout
