"""Decisions on the slides of the watched folder."""

import os
from itertools import count

import numpy as np
import pytest
import yaml

from helpers import wait_for
from reviewing import png, preview, reviewing
from slidescout import Client
from slidescout.errors import BadRequest, printable
from slidescout.files import encode_png
from slidescout.results import wait_for_plan, wait_for_tray, withdraw

SEEDS = count()
READS_A_CODE = """
from slidescout.data.plan import Barcode
slidescout.planner.read_barcode = lambda *_: Barcode(format="QRCode", text="CASE-9")
"""


class File:
    """A preview in the watched folder."""

    def __init__(self, daemon, name=None, content=None):
        self.daemon = daemon
        self.name = name or f"case-{next(SEEDS)}.png"
        self.path = daemon.inbox / self.name
        self.write(content or png(next(SEEDS)))

    def write(self, content):
        self.content = content
        self.path.write_bytes(content)
        self.first = self.plans()

    def plans(self):
        return wait_for_tray(self.daemon.out, self.name, self.content)

    def slides(self):
        with Client(self.daemon.endpoint) as client:
            return [slide for slide in client.reviews().slides if slide.name == printable(self.name)]

    def decide(self, outcome, slot=None):
        """An approval comes after taking one suspect, and dismissing the others."""
        (slide,) = [slide for slide in self.slides() if slide.slot == slot]
        with Client(self.daemon.endpoint) as client:
            if outcome == "approved":
                first, *others = client.review(slide.id).plan.suspects
                corrections = [{"action": "take", "suspects": [first]}, {"action": "dismiss", "suspects": others}]
                slide = client.correct(slide, "Bench 1", corrections).slide
            return client.decide(slide, "Bench 1", outcome).plan

    def published(self, outcome):
        return wait_for(lambda: next((p for p in self.plans() if p.review and p.review.outcome == outcome), None))

    def answer(self, suffix):
        return self.daemon.out / (self.name + suffix)


def is_past(daemon):
    """Returns once the folder has dealt with what came before."""
    File(daemon)


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    folder = tmp_path_factory.mktemp("folder")
    with reviewing(folder, READS_A_CODE, service={"exports": ["qupath"]}, barcode=True) as running:
        yield running


def test_a_slide_in_doubt_is_in_the_queue_by_the_time_that_its_plan_appears(daemon):
    assert [slide.state for slide in File(daemon).slides()] == ["waiting"]


def test_an_approval_replaces_the_plan_and_keeps_its_source_and_barcode(daemon):
    file = File(daemon)
    approved = file.decide("approved")
    assert file.published("approved") == approved.model_copy(update={"barcode": file.first[0].barcode})
    assert (approved.verdict, approved.source, file.first[0].barcode.text) == ("ok", file.first[0].source, "CASE-9")


@pytest.mark.parametrize("suffix", [".mask.png", ".overlay.jpg", ".qupath.geojson"])
def test_an_approval_writes_the_other_files_anew(daemon, suffix):
    file = File(daemon)
    before = file.answer(suffix).read_bytes()
    file.decide("approved")
    file.published("approved")
    assert file.answer(suffix).read_bytes() != before


@pytest.mark.parametrize("outcome", ["skipped", "new_preview"])
def test_a_plan_that_is_not_to_be_scanned_says_so_and_has_no_exports(daemon, outcome):
    file = File(daemon)
    file.decide(outcome)
    assert file.published(outcome).verdict == "review" and not file.answer(".qupath.geojson").exists()


def test_reopening_takes_the_ok_out_of_the_plan_file(daemon):
    file = File(daemon)
    file.decide("approved")
    file.decide("reopened")
    assert file.published("reopened").verdict == "review"


def test_an_approved_plan_comes_back_if_its_file_is_deleted(daemon):
    file = File(daemon)
    file.decide("approved")
    approved = file.published("approved")
    file.answer(".plan.json").unlink()
    assert file.plans() == [approved]


def test_another_image_of_that_name_gets_its_own_plan_and_the_old_slide_is_closed(daemon):
    file = File(daemon)
    file.decide("approved")
    file.published("approved")
    file.write(png(next(SEEDS)))
    old, new = sorted(file.slides(), key=lambda slide: slide.arrived)
    assert (file.first[0].review, old.state, new.state) == (None, "replaced", "waiting")
    with Client(daemon.endpoint) as client, pytest.raises(BadRequest, match="another image"):
        client.decide(old, "Bench 1", "reopened")


def test_a_decision_is_written_though_the_scanner_has_cleared_the_file_and_its_answer_away(daemon):
    file = File(daemon)
    file.path.unlink()
    withdraw(daemon.out, file.name)
    file.decide("approved")
    assert file.published("approved").verdict == "ok"


def test_a_decision_whose_files_are_stuck_holds_up_no_other_and_is_written_later(daemon):
    file = File(daemon)
    file.path.unlink()
    withdraw(daemon.out, file.name)
    file.answer(".mask.png").mkdir()
    file.decide("approved")
    wait_for(lambda: "cannot be written yet" in daemon.log())
    is_past(daemon)
    file.answer(".mask.png").rmdir()
    assert file.published("approved") and file.name not in daemon.log()


def test_a_name_that_is_not_utf8_gets_its_decision(daemon):
    file = File(daemon, os.fsdecode(b"caf\xe9.png"))
    file.decide("approved")
    assert file.published("approved").verdict == "ok"


def test_a_decision_that_a_kill_overtook_is_written_after_the_restart(tmp_path):
    never_publishes = f"""
import os, slidescout.service.watch.reviewed as reviewed
if not os.path.exists({str(tmp_path / "restarted")!r}):
    reviewed.ReviewedAnswers.publish_decisions = lambda self: None
"""
    with reviewing(tmp_path, never_publishes) as daemon:
        file = File(daemon)
        file.decide("approved")
        (tmp_path / "restarted").touch()
        daemon.crash_and_restart()
        assert file.published("approved").verdict == "ok"


def test_an_approved_plan_outlasts_a_touch_a_lost_ledger_and_a_daemon_with_no_review(tmp_path):
    with reviewing(tmp_path) as daemon:
        file = File(daemon)
        file.decide("approved")
        approved = file.published("approved")
        daemon.kill()
        for ledger in daemon.out.glob(".slidescout-ledger*"):
            ledger.unlink()
        daemon.config.write_text(yaml.safe_dump(yaml.safe_load(daemon.config.read_text()) | {"review": None}))
        daemon.start()
        is_past(daemon)
        file.path.touch()
        is_past(daemon)
        assert wait_for_plan(daemon.out, file.name, file.content) == approved


def test_approving_one_slot_of_a_tray_leaves_the_others_plan(tmp_path):
    slots = [{"name": "A", "box_px": [0, 0, 750, 250]}, {"name": "B", "box_px": [0, 250, 750, 500]}]
    with reviewing(tmp_path, holder={"slots": slots}) as daemon:
        tray = File(daemon, content=encode_png(np.vstack([preview(1), preview(2)])))
        tray.decide("approved", slot="B")
        approved = tray.published("approved")
        assert tray.plans() == [tray.first[0], approved] and (approved.slot, approved.suspects) == ("B", [])
