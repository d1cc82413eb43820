import pytest

from daemons import patched
from slidescout import Client
from slidescout.errors import NoReply
from slidescout.wire.keys import make_keys
from slidescout_sim.scanner.daemon import DaemonProcess

# As on Windows, whose default event loop cannot wait for a ZeroMQ socket.
NO_ADD_READER = """
import asyncio
del asyncio.selector_events.BaseSelectorEventLoop.add_reader
"""


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    make_keys(folder, ["listed", "struck-off"])
    return folder


@pytest.fixture(scope="module")
def locked(tmp_path_factory, keys):
    settings = {"service": {"keys": str(keys)}}
    with DaemonProcess(tmp_path_factory.mktemp("daemon"), settings, program=patched(NO_ADD_READER)) as running:
        yield running


def gets_in(running, key, timeout):
    with Client(running.endpoint, key=key, timeout=timeout, retries=0) as client:
        try:
            return bool(client.status())
        except NoReply:
            return False


def test_a_listed_client_gets_in(locked, keys):
    assert gets_in(locked, keys / "listed.key.json", timeout=20)


def test_a_client_with_no_key_does_not(locked):
    assert not gets_in(locked, None, timeout=1)


def test_deleting_a_public_key_refuses_the_clients_next_connection(locked, keys):
    assert gets_in(locked, keys / "struck-off.key.json", timeout=20)
    (keys / "clients/struck-off.pub").unlink()
    assert not gets_in(locked, keys / "struck-off.key.json", timeout=1)


def test_an_unreadable_public_key_shuts_no_one_else_out(locked, keys):
    for name in "amz":
        (keys / f"clients/{name}.pub").mkdir()
    assert gets_in(locked, keys / "listed.key.json", timeout=20)
