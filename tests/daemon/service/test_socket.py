import json
import os
import signal
import socket
import subprocess
import sys
import threading

import numpy as np
import pytest
import zmq

from daemons import ask, connected, daemon, send
from helpers import ROOT, points_of, run, small_png, wait_for
from slidescout import Client
from slidescout.errors import BadImage, BadRequest, Busy, NoReply
from slidescout.service.fair_queue import FairQueue

PNG = small_png(0)


def test_req_correlated_req_and_dealer_are_all_answered(served):
    for kind, options in ((zmq.REQ, {}), (zmq.REQ, {"req_correlate": 1}), (zmq.DEALER, {})):
        with connected(served.endpoint, kind, **options) as line:
            reply, pictures = ask(line, {"op": "plan", "id": "é1", "want": ["overlay", "mask"]}, PNG)
            assert (reply["id"], reply["ok"], reply["plan"]["schema"]) == ("é1", True, 1)
            assert [picture[:2] for picture in pictures] == [b"\xff\xd8", b"\x89P"]
            assert ask(line, {"op": "plan"}, b"")[0]["error"]["code"] == "bad_image"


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
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_have_a_stable_code_and_name_the_cause(served, header, frames, code, named):
    with connected(served.endpoint) as line:
        error = ask(line, header, *frames)[0]["error"]
    assert error["code"] == code and named in error["message"]


def test_no_request_makes_an_internal_error(served, planner):
    rng = np.random.default_rng(0)
    odd = [
        None,
        True,
        -1,
        0,
        1e308,
        10**30,
        float("nan"),
        "",
        "x" * 2000,
        [],
        {},
        [[]],
        {"type": 1},
        [{"type": "x"}],
        3,
    ]
    picture = np.full((100, 300, 3), 235, np.uint8)
    plan = json.loads(planner.plan(picture, 50, profile="everything").to_json())
    plan["regions"][0] |= {"focus_points": [{"x_um": 5, "y_um": 5, "piece": 0, "quality": 1}]}
    ring = [[1, 1], [90, 1], [90, 90]]
    feature = {"type": "Feature", "geometry": {"type": "Polygon", "coordinates": [ring]}, "properties": {"name": "Add"}}
    raw = {"width": 300, "height": 100, "format": "rgb8", "stride": 900, "bits": 8}
    seeds = [
        {
            "op": "plan",
            "id": "a",
            "um_per_px": 50,
            "want": ["mask", "overlay"],
            "raw": raw,
            "barcode": True,
            "profile": "fast",
        },
        {
            "op": "plan",
            "raw": raw,
            "um_per_px": 9,
            "corrections": [{"action": "add", "outline_px": ring, "holes_px": [ring]}],
        },
        {"op": "plan", "raw": raw, "um_per_px": 9, "corrections": {"type": "FeatureCollection", "features": [feature]}},
        {"op": "surface", "plan": plan, "heights": [{"x_um": 5, "y_um": 5, "z_um": 1}]},
    ]

    def mutated(value):
        if not isinstance(value, dict | list) or not value or rng.random() < 0.1:
            return odd[rng.integers(len(odd))]
        keys = list(value) if isinstance(value, dict) else range(len(value))
        copy, key = (
            value.copy(),
            "regions" if "regions" in keys and rng.random() < 0.7 else keys[rng.integers(len(keys))],
        )
        copy[key] = mutated(value[key])
        return copy

    with connected(served.endpoint) as line:
        for turn in range(1200):
            seed = seeds[turn % len(seeds)]
            reply, _ = ask(line, header := mutated(seed), *[picture] * (seed["op"] == "plan"))
            assert reply["ok"] or reply["error"]["code"] != "internal", (header, served.log()[-1500:])


def test_a_flood_is_told_busy_while_status_and_other_clients_are_served(served, slide_file):
    with connected(served.endpoint, zmq.DEALER) as flood, Client(served.endpoint) as other:
        for number in range(40):
            send(flood, {"op": "plan", "id": str(number)}, slide_file.read_bytes())
        assert wait_for(lambda: other.status().queue_depth) <= 8
        assert other.plan(PNG).image_size == (300, 100)
        replies = [json.loads(flood.recv()) for _ in range(40)]
    assert sorted(int(reply["id"]) for reply in replies) == list(range(40))
    assert {reply["ok"] or reply["error"]["code"] for reply in replies} == {True, "busy"}


def test_the_queue_takes_clients_in_turn_and_is_bounded_in_bytes():
    queue = FairQueue(16)
    for client, job in ((b"a", 1), (b"a", 2), (b"a", 3), (b"b", 4), (b"c", 5)):
        queue.put(client, job, 1)
    with pytest.raises(Busy):
        queue.put(b"d", 6, 2**28)
    assert [queue.take() for _ in range(5)] == [1, 4, 5, 2, 3]


def test_the_client_raises_the_daemons_errors_and_fits_a_surface(served, slide_file):
    with Client(served.endpoint) as client:
        with pytest.raises(BadImage):
            client.plan(b"not an image")
        with pytest.raises(BadRequest, match="colour"):
            client.plan(PNG, colour=1)
        plan = client.plan(slide_file)
        surface = client.surface(plan, [{"x_um": x, "y_um": y, "z_um": 7} for x, y in points_of(plan)])
    assert [region.z_um for region in surface.regions] == [[7] * len(region.tiles_um) for region in plan.regions]
    status = json.loads(run("slidescout", "status", "--connect", served.endpoint).stdout)
    assert status["model_sha256"] == plan.hashes.model and status["counts"]["bad_image"] and status["latency_ms"]["p50"]


def test_the_client_survives_a_lost_reply(served):
    with zmq.Context.instance().socket(zmq.ROUTER) as flaky, connected(served.endpoint, zmq.DEALER) as behind:
        flaky.rcvtimeo = 60_000
        port = flaky.bind_to_random_port("tcp://127.0.0.1")

        def drop_one_then_relay():
            flaky.recv_multipart()
            client, *request = flaky.recv_multipart()
            behind.send_multipart(request)
            flaky.send_multipart([client, *behind.recv_multipart()])

        (relay := threading.Thread(target=drop_one_then_relay)).start()
        with Client(f"tcp://127.0.0.1:{port}", timeout=2) as client:
            assert client.plan(PNG).image_size == (300, 100)
        relay.join()


def test_the_client_has_a_deadline_and_survives_a_restart(tmp_path):
    with daemon(tmp_path) as running, Client(running.endpoint, timeout=3) as client:
        before = client.plan(PNG)
        running.kill()
        with pytest.raises(NoReply, match="slidescout serve"):
            Client(running.endpoint, timeout=0.1).status()
        running.start()
        assert client.plan(PNG) == before


def test_a_client_needs_nothing_of_ours(served, slide_file):
    example = ROOT / "docs/examples/client.py"
    assert "slidescout" not in example.read_text()
    assert " tiles, and a mask of " in run("python", example, served.endpoint, slide_file).stdout


@pytest.mark.parametrize("address", ["0.0.0.0", "*", "[::]"])
def test_other_addresses_need_keys(address):
    done = run("slidescout", "serve", "--bind", f"tcp://{address}:5599", check=False)
    assert done.returncode == 2 and "slidescout keys" in done.stderr


def test_with_keys_only_listed_clients_get_in(tmp_path):
    keys = tmp_path / "keys"
    run("slidescout", "keys", keys, "--client", "one", "--client", "two")
    assert (keys / "server.key.json").stat().st_mode & 0o077 == 0
    assert "already" in run("slidescout", "keys", keys, "--client", "one", check=False).stderr
    (keys / "clients/two.pub").unlink()
    with daemon(tmp_path, service={"keys": "keys"}) as running:
        with Client(running.endpoint, key=keys / "one.key.json") as client:
            assert client.status().version
        for key in (None, keys / "two.key.json"):
            with pytest.raises(NoReply):
                Client(running.endpoint, key=key, timeout=0.7, retries=0).status()


def test_a_live_endpoint_or_a_file_is_never_taken_over(tmp_path, served):
    (tmp_path / "file").write_text("keep")
    with daemon(tmp_path, service={"bind": f"ipc://{tmp_path}/s"}) as running:
        for endpoint in (served.endpoint, running.endpoint, f"ipc://{tmp_path}/file"):
            assert "cannot bind" in run("slidescout", "serve", "--bind", endpoint, check=False).stderr
        running.kill()
        running.start()  # a dead daemon's socket is no obstacle
    assert (tmp_path / "file").read_text() == "keep"


def test_systemd_hears_ready_watchdog_reload_and_stop(tmp_path, slide_file):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(tmp_path / "notify"))
        systemd.settimeout(60)

        def hear(word):
            wait_for(lambda: systemd.recv(200).startswith(word))

        environment = {"NOTIFY_SOCKET": str(tmp_path / "notify"), "WATCHDOG_USEC": "4000000"}
        with daemon(tmp_path, environment) as running, Client(running.endpoint) as client:
            assert systemd.recv(200) == b"READY=1"
            hear(b"WATCHDOG=1")
            for text in ("scanner: {field_um: [500, 400]}", "model: missing.onnx", "scanner: ["):
                running.config.write_text(text)
                running.process.send_signal(signal.SIGHUP)
                hear(b"RELOADING=1")
                hear(b"READY=1")
                assert client.plan(PNG).field_um == (500, 400)
            assert running.log().count("reload failed") == 2

            with connected(running.endpoint, zmq.DEALER) as line:
                for _ in range(6):
                    send(line, {"op": "plan", "want": ["overlay"]}, slide_file.read_bytes())
                send(line, {"op": "status"})
                replies = [json.loads(line.recv_multipart()[0])]
                while "status" not in replies[-1]:
                    replies.append(json.loads(line.recv_multipart()[0]))
                running.process.terminate()
                replies += [json.loads(line.recv_multipart()[0]) for _ in range(7 - len(replies))]
            assert any("plan" in reply for reply in replies), "the slide in hand is finished"
            assert all(reply["ok"] or reply["error"]["code"] == "busy" for reply in replies)
            hear(b"STOPPING=1")
            assert running.process.wait(60) == 0


STUCK = """
import time
from slidescout import cli
from slidescout.results import answers
answers.picture = lambda *_: time.sleep(600)
cli.app(["serve", "--bind", "ipc://s"])
"""


def test_the_watchdog_starves_when_the_worker_is_stuck(tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(tmp_path / "notify"))
        systemd.settimeout(60)
        environment = os.environ | {"NOTIFY_SOCKET": str(tmp_path / "notify"), "WATCHDOG_USEC": "400000"}
        process = subprocess.Popen([sys.executable, "-c", STUCK], cwd=tmp_path, env=environment)
        try:
            wait_for(lambda: systemd.recv(200) == b"WATCHDOG=1")
            with connected(f"ipc://{tmp_path}/s") as line, Client(f"ipc://{tmp_path}/s") as client:
                send(line, {"op": "plan", "want": ["mask"]}, PNG)
                systemd.settimeout(1.5)
                with pytest.raises(TimeoutError):
                    wait_for(lambda: not systemd.recv(200))
                assert client.status().version
        finally:
            process.kill()
            process.wait()
