"""Scanning by an approved plan."""

from datetime import UTC, datetime

import pytest

from benches import Bench
from slidescout import Plan
from slidescout.data import Decision
from slidescout.errors import BadRequest
from slidescout.scanning import scan_tray

APPROVAL = Decision(outcome="approved", by="Bench 1", at=datetime(2027, 1, 2, tzinfo=UTC))


@pytest.fixture(scope="module")
def bench():
    return Bench()


@pytest.fixture(scope="module")
def approved(bench):
    return bench.plan(profile="fast").model_copy(update={"review": APPROVAL})


def scan(bench, out, plan):
    microscope = bench.microscope(um_per_px=10)
    return list(scan_tray(microscope, bench.planner, out, preview=bench.tray.preview, approved=[plan]))


def test_the_scan_follows_an_approved_plan_of_its_preview(bench, approved, tmp_path):
    (result,) = scan(bench, tmp_path, approved)
    followed = Plan.model_validate_json((tmp_path / "slide/plan.json").read_bytes())
    assert followed == approved and result.tiles_taken == approved.estimate.tiles


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda plan: {"review": None}, "not approved"),
        (lambda plan: {"review": APPROVAL.model_copy(update={"outcome": "skipped"})}, "not approved"),
        (lambda plan: {"hashes": plan.hashes.model_copy(update={"image": "0"})}, "another preview"),
        (lambda plan: {"slot": "B"}, "another preview or slot"),
        (lambda plan: {"px_to_um": ((1, 0, 0), (0, 1, 0))}, "another calibration"),
    ],
)
def test_any_other_plan_is_refused_before_anything_is_written(bench, approved, tmp_path, change, cause):
    with pytest.raises(BadRequest, match=cause):
        scan(bench, tmp_path, approved.model_copy(update=change(approved)))
    assert not any(tmp_path.iterdir())
