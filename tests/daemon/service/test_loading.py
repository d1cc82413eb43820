"""Loading and reloading the settings and the model."""

import signal

import onnxruntime
import pytest

from helpers import run, small_png, wait_for
from slidescout import Client, Config, SlideScoutError
from slidescout.service.loading import warm_planner

PNG = small_png(0)


@pytest.fixture
def client(served):
    """Of a daemon whose field is 500 x 400 um."""
    with Client(served.endpoint, timeout=60) as connected:
        served.config.write_text("scanner: {field_um: [500, 400]}")
        connected.reload()
        yield connected


def test_loading_a_model_turns_off_the_telemetry_of_windows(monkeypatch):
    calls = []
    monkeypatch.setattr(onnxruntime, "disable_telemetry_events", lambda: calls.append("off"))
    warm_planner(Config())
    assert calls


def test_the_reload_command_applies_new_settings(served, client):
    served.config.write_text("scanner: {field_um: [700, 600]}")
    run("slidescout", "reload", "--connect", served.endpoint)
    assert client.plan(PNG).field_um == (700, 600)


def test_sighup_applies_new_settings(served, client):
    served.config.write_text("scanner: {field_um: [700, 600]}")
    served.process.send_signal(signal.SIGHUP)
    wait_for(lambda: client.plan(PNG).field_um == (700, 600))


@pytest.mark.parametrize(("text", "named"), [("model: missing.onnx", "missing.onnx"), ("scanner: [", "YAML")])
def test_bad_settings_are_named_and_the_old_ones_stay(served, client, text, named):
    served.config.write_text(text)
    with pytest.raises(SlideScoutError, match=named):
        client.reload()
    assert client.plan(PNG).field_um == (500, 400)


def test_a_failed_sighup_shows_in_the_status(served, client):
    served.config.write_text("colour: red")
    served.process.send_signal(signal.SIGHUP)
    wait_for(lambda: "colour: unknown key" in str(client.status().last_error))


def test_a_change_that_needs_a_restart_is_named_at_every_reload(served, client):
    served.config.write_text("service: {queue: 3}")
    assert [client.reload().needs_restart for _ in range(2)] == [["service.queue"]] * 2


@pytest.mark.parametrize(
    ("text", "is_same"),
    [("# a note\nscanner:\n  field_um: [500.0, 400]", True), ("scanner: {field_um: [500, 401]}", False)],
)
def test_the_settings_hash_follows_the_values_and_not_the_text(served, client, text, is_same):
    before = client.status().settings_sha256
    served.config.write_text(text)
    client.reload()
    assert (client.status().settings_sha256 == before) == is_same
