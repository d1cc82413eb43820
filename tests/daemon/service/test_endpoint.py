import stat

import pytest

from daemons import daemon, patched
from helpers import run
from slidescout import Client
from slidescout_sim.scanner.daemon import DaemonProcess


def refusal_to_bind(endpoint):
    done = run("slidescout", "serve", "--bind", endpoint, check=False)
    assert done.returncode == 2
    return done.stderr


@pytest.mark.parametrize("address", ["0.0.0.0", "*", "[::]"])
def test_other_addresses_need_keys(address):
    assert "slidescout keys" in refusal_to_bind(f"tcp://{address}:5599")


def test_a_live_port_is_not_taken_over(served):
    assert "another daemon" in refusal_to_bind(served.endpoint)


def test_a_live_ipc_socket_is_not_taken_over(tmp_path):
    with daemon(tmp_path, service={"bind": f"ipc://{tmp_path}/socket"}) as running:
        assert "another daemon" in refusal_to_bind(running.endpoint)


def test_a_dead_daemons_ipc_socket_is_no_obstacle(tmp_path):
    with daemon(tmp_path, service={"bind": f"ipc://{tmp_path}/socket"}) as running, Client(running.endpoint) as client:
        running.crash_and_restart()
        assert client.status().version


def test_a_file_is_never_replaced_by_an_ipc_socket(tmp_path):
    (tmp_path / "file").write_text("keep")
    assert "not a socket" in refusal_to_bind(f"ipc://{tmp_path}/file")
    assert (tmp_path / "file").read_text() == "keep"


def test_a_private_umask_keeps_an_ipc_socket_private(tmp_path):
    settings = {"service": {"bind": f"ipc://{tmp_path}/socket"}}
    with DaemonProcess(tmp_path, settings, program=patched("import os; os.umask(0o077)")):
        assert not (tmp_path / "socket").stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)
