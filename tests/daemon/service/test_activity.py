"""The log and the status, as an operator reads them."""

import contextlib
import hashlib
import json
from datetime import UTC, datetime

import pytest
from prometheus_client.parser import text_string_to_metric_families

from helpers import run, small_png
from slidescout import Client
from slidescout.errors import BadImage

PNG = small_png(0)


@pytest.fixture
def client(served):
    with Client(served.endpoint) as connected:
        yield connected


@pytest.mark.parametrize(
    ("case_number", "image"), [("H-2701/1", PNG), ("H-2701/2", b"no image")], ids=["plan", "error"]
)
def test_a_requests_id_can_be_found_in_the_log_but_not_read_there(served, client, case_number, image):
    with contextlib.suppress(BadImage):
        client.plan(image, id=case_number)
    digest = hashlib.sha256(case_number.encode()).hexdigest()
    assert f"id {digest[:12]} " in served.log()
    assert "H-2701" not in served.log()


def test_status_has_the_time_of_the_last_plan(client):
    before = datetime.now(UTC)
    client.plan(PNG)
    assert before <= client.status().last_plan_at <= datetime.now(UTC)


def test_status_keeps_the_last_error_after_a_good_plan(client):
    with pytest.raises(BadImage) as raised:
        client.plan(b"")
    client.plan(PNG)
    last_error = client.status().last_error
    assert (last_error.code, last_error.message) == ("bad_image", str(raised.value))


def test_the_status_command_prints_json(served, client):
    plan = client.plan(PNG)
    status = json.loads(run("slidescout", "status", "--connect", served.endpoint).stdout)
    assert status["model_sha256"] == plan.hashes.model
    assert status["counts"][plan.verdict] and status["latency_ms"]["p50"]


def test_the_status_command_prints_what_prometheus_reads(served, client):
    verdict = client.plan(PNG).verdict
    status = client.status()
    text = run("slidescout", "status", "--connect", served.endpoint, "--prometheus").stdout
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    found = {(sample.name, *sample.labels.values()): sample.value for sample in samples}
    assert found["slidescout_answers_total", verdict] == status.counts[verdict]
    assert found["slidescout_info", status.version, status.model_sha256, status.settings_sha256] == 1
    assert found["slidescout_last_plan_timestamp_seconds",] == pytest.approx(status.last_plan_at.timestamp(), abs=0.01)
    assert found["slidescout_latency_seconds", "99"] == pytest.approx(status.latency_ms["p99"] / 1000)
