import json
import stat

import pytest

from helpers import run
from slidescout import Client
from slidescout.errors import BadSettings
from slidescout.wire.keys import make_keys


def test_only_their_owner_can_read_secret_keys(tmp_path):
    run("slidescout", "keys", tmp_path, "--client", "one", "--client", "two")
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.glob("*.key.json")}
    assert modes == dict.fromkeys(["server.key.json", "one.key.json", "two.key.json"], 0o600)


def test_a_later_client_is_added_to_the_same_server(tmp_path):
    files = [*make_keys(tmp_path, ["one"]), *make_keys(tmp_path, ["two"])]
    assert len({json.loads(path.read_text())["server_public"] for path in files}) == 1


def test_a_clients_key_is_never_replaced(tmp_path):
    make_keys(tmp_path, ["one"])
    with pytest.raises(BadSettings, match="already"):
        make_keys(tmp_path, ["one"])


@pytest.mark.parametrize("names", [["Server"], ["one", "ONE"], ["../one"], [""]])
def test_names_that_would_clash_on_any_system_are_refused_before_anything_is_written(tmp_path, names):
    with pytest.raises(BadSettings, match="cannot name a client"):
        make_keys(tmp_path, names)
    assert not list(tmp_path.iterdir())


def test_a_damaged_key_file_is_named(tmp_path):
    (key,) = make_keys(tmp_path, ["one"])
    key.write_text(json.dumps(json.loads(key.read_text()) | {"secret": " " * 40}))
    with pytest.raises(BadSettings, match=r"one\.key\.json is not a key file"):
        Client(f"ipc://{tmp_path}/nobody", key=key, timeout=0.1).status()
