"""The bounds on what is kept, and what a damaged or slow disk costs."""

import shutil
import threading
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from helpers import wait_for
from reviewing import UM_PER_PX, ColourDetector, preview
from slidescout import Config, Planner
from slidescout.data import PlanOptions
from slidescout.errors import BadRequest, BadSettings
from slidescout.service.activity import Activity
from slidescout.service.desk import intake
from slidescout.service.desk.desk import Change, Desk
from slidescout.service.desk.intake import Arrival

OPTIONS = PlanOptions(um_per_px=UM_PER_PX)


def desk_in(folder, activity=None, **bounds):
    return closing(Desk(Config(review={"folder": folder, **bounds}), activity or Activity()))


def arrival(seed, suspects=3):
    analysis = Planner(detector=ColourDetector()).analyse(preview(seed, suspects), OPTIONS)
    return Arrival("socket", str(seed), [analysis], OPTIONS)


def names(desk):
    return sorted(slide.name for slide in desk.store.slides())


def kept_bytes(folder):
    return sum(path.stat().st_size for path in folder.iterdir())


def test_room_is_made_first_from_slides_that_need_nobody_then_from_the_decided(tmp_path):
    with desk_in(tmp_path, keep_slides=3) as desk:
        for seed, suspects in enumerate([3, 3, 0]):
            desk.intake.keep(arrival(seed, suspects))
        second = desk.store.slides()[1]
        desk.decide(Change(second.id, second.revision, "Bench 1"), "skipped")
        desk.intake.keep(arrival(3))
        assert names(desk) == ["0", "1", "3"]
        desk.intake.keep(arrival(4))
        assert names(desk) == ["0", "3", "4"]


def test_the_folder_stays_within_its_size(tmp_path):
    with desk_in(tmp_path, keep_gb=60e-6) as desk:
        for seed in range(8):
            desk.intake.keep(arrival(seed))
        assert 1 <= len(names(desk)) < 8 and kept_bytes(tmp_path) <= 60_000


def test_an_idle_daemon_removes_a_slide_when_it_is_too_old(tmp_path, monkeypatch):
    monkeypatch.setattr(intake, "_PRUNE_EVERY_SECONDS", 0.01)
    with desk_in(tmp_path, keep_days=2) as desk:
        desk.intake.keep(arrival(0))
        slide, work = desk.store.read(desk.store.slides()[0].id)
        desk.store.change(slide.model_copy(update={"arrived": datetime.now(UTC) - timedelta(days=3)}), work)
        wait_for(lambda: not desk.store.shelf.ids())


@pytest.mark.parametrize(("is_decided", "field_um"), [(False, 500), (True, 800)])
def test_a_file_that_is_planned_with_new_settings_is_renewed_unless_it_was_worked_on(tmp_path, is_decided, field_um):
    def planned(**scanner):
        analysis = Planner(Config(scanner=scanner), ColourDetector()).analyse(preview(0), OPTIONS)
        return Arrival("folder", "a.png", [analysis], OPTIONS)

    with desk_in(tmp_path) as desk:
        desk.intake.keep(planned())
        (slide,) = desk.store.slides()
        if is_decided:
            desk.decide(Change(slide.id, slide.revision, "Bench 1"), "approved")
        desk.intake.keep(planned(field_um=(500, 500)))
        assert desk.open(slide.id).work.draft.field_um == (field_um, field_um)


def test_a_change_that_another_overtook_while_it_was_being_planned_is_not_written(tmp_path):
    with desk_in(tmp_path) as desk:
        desk.intake.keep(arrival(0))
        (slide,) = desk.store.slides()

        class Overtaken(Planner):
            def plan_sighting(self, *arguments):
                desk.decide(Change(slide.id, slide.revision, "Bench 2"), "approved")
                return super().plan_sighting(*arguments)

        with pytest.raises(BadRequest, match="has changed"):
            desk.correct(Overtaken(detector=ColourDetector()), Change(slide.id, slide.revision, "Bench 1"), [], "fast")
        assert desk.open(slide.id).slide.state == "approved"


def test_a_second_daemon_is_kept_out(tmp_path):
    with desk_in(tmp_path), pytest.raises(BadSettings, match="another daemon"):
        desk_in(tmp_path)


@pytest.mark.parametrize("suffix", [".zip", ".jsonl"])
def test_a_damaged_slide_costs_only_itself(tmp_path, suffix):
    with desk_in(tmp_path) as desk:
        desk.intake.keep(arrival(0))
        desk.intake.keep(arrival(1))
        spoilt, sound = (slide.id for slide in desk.store.slides())
    (tmp_path / (spoilt + suffix)).write_bytes(b"\0" * 100)
    with desk_in(tmp_path) as desk:
        with pytest.raises(BadRequest, match="no such slide"):
            desk.analysis(desk.open(spoilt))
        assert desk.analysis(desk.open(sound)).plan.regions and names(desk) == ["1"]


def test_a_start_clears_what_a_kill_left_half_written_and_nothing_of_the_users(tmp_path):
    for name in ("0" * 20 + ".zip", ".slidescout-partial-1", "notes.zip"):
        (tmp_path / name).touch()
    with desk_in(tmp_path):
        assert {path.name for path in tmp_path.glob("*.zip")} == {"notes.zip"} and not list(tmp_path.glob(".*"))


def test_slides_are_kept_again_after_the_folder_is_deleted(tmp_path):
    with desk_in(tmp_path / "kept") as desk:
        shutil.rmtree(tmp_path / "kept")
        desk.intake.keep(arrival(0))
        assert desk.open(desk.store.slides()[0].id).slide.state == "waiting"


def test_a_slide_that_cannot_be_written_is_reported_and_raises_nothing(tmp_path):
    activity = Activity()
    with desk_in(tmp_path / "kept", activity) as desk:
        shutil.rmtree(tmp_path / "kept")
        (tmp_path / "kept").touch()
        desk.intake.keep(arrival(0))
    assert "could not be kept" in activity.last_error.message


def test_a_stuck_disk_holds_up_no_plan_and_loses_no_slide_that_needs_a_person(tmp_path, monkeypatch):
    monkeypatch.setattr(intake, "_MOST_PENDING", 2)
    with desk_in(tmp_path) as desk:
        is_free = threading.Event()
        write = desk.store.shelf.write_archive
        monkeypatch.setattr(desk.store.shelf, "write_archive", lambda *slide: is_free.wait(60) and write(*slide))
        for seed in range(4):
            desk.intake.keep_later(arrival(seed, suspects=0))
        assert names(desk) == []
        threading.Timer(0.1, is_free.set).start()
        desk.intake.keep_later(arrival(9))
    assert "9" in names(desk) and "3" not in names(desk)


def test_a_decision_that_is_not_yet_in_its_plan_file_does_not_make_room(tmp_path):
    with desk_in(tmp_path, keep_slides=2) as desk:
        desk.intake.keep(arrival(0)._replace(interface="folder"))
        (slide,) = desk.store.slides()
        desk.decide(Change(slide.id, slide.revision, "Bench 1"), "approved")
        desk.intake.keep(arrival(1))
        desk.intake.keep(arrival(2))
        assert names(desk) == ["0", "2"]


def test_a_decision_that_is_made_while_its_slide_is_being_renewed_stands(tmp_path, monkeypatch):
    first = arrival(0)._replace(interface="folder")
    renewed = Planner(Config(scanner={"field_um": (500, 500)}), ColourDetector()).analyse(preview(0), OPTIONS)
    with desk_in(tmp_path) as desk:
        desk.intake.keep(first)
        (slide,) = desk.store.slides()
        pack = intake.archive.pack

        def overtaken(*arguments):
            desk.decide(Change(slide.id, slide.revision, "Bench 1"), "approved")
            return pack(*arguments)

        monkeypatch.setattr(intake.archive, "pack", overtaken)
        desk.intake.keep(first._replace(analyses=[renewed]))
        assert desk.open(slide.id).slide.state == "approved"


def test_a_folder_that_cannot_be_made_is_refused_with_its_setting(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(BadSettings, match=r"review\.folder"):
        desk_in(tmp_path / "file/kept")
