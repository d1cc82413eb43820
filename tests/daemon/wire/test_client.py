import threading

import pytest
import zmq

from daemons import connected, daemon
from helpers import points_of, small_png
from slidescout import Client
from slidescout.errors import BadImage, BadRequest, NoReply

PNG = small_png(0)


@pytest.mark.parametrize(
    ("image", "options", "error"),
    [(b"not an image", {}, BadImage), (PNG, {"colour": 1}, BadRequest)],
    ids=["image", "key"],
)
def test_it_raises_the_daemons_errors(served, image, options, error):
    with Client(served.endpoint) as client, pytest.raises(error):
        client.plan(image, **options)


def test_it_gets_a_height_for_every_tile(served, slide_file):
    with Client(served.endpoint) as client:
        plan = client.plan(slide_file)
        surface = client.surface(plan, [{"x_um": x, "y_um": y, "z_um": 7} for x, y in points_of(plan)])
    assert [region.z_um for region in surface.regions] == [[7] * len(region.tiles_um) for region in plan.regions]


def test_it_survives_a_lost_reply(served):
    with zmq.Context.instance().socket(zmq.ROUTER) as flaky, connected(served.endpoint, zmq.DEALER) as behind:
        flaky.rcvtimeo = 60_000
        port = flaky.bind_to_random_port("tcp://127.0.0.1")

        def drop_one_then_relay():
            flaky.recv_multipart()
            client, *request = flaky.recv_multipart()
            behind.send_multipart(request)
            flaky.send_multipart([client, *behind.recv_multipart()])

        relay = threading.Thread(target=drop_one_then_relay)
        relay.start()
        with Client(f"tcp://127.0.0.1:{port}", timeout=2) as client:
            assert client.plan(PNG).image_size == (300, 100)
        relay.join()


def test_it_gives_up_at_its_deadline(tmp_path):
    with pytest.raises(NoReply, match="slidescout serve"):
        Client(f"ipc://{tmp_path}/nobody", timeout=0.1).status()


def test_it_survives_a_restart(tmp_path):
    with daemon(tmp_path) as running, Client(running.endpoint, timeout=3) as client:
        before = client.plan(PNG)
        running.crash_and_restart()
        assert client.plan(PNG) == before
