"""Training data from approved slides."""

from contextlib import closing

import numpy as np
import pytest

from helpers import run
from reviewing import INK, SECTION_PX, SUSPECTS_PX, UM_PER_PX, ColourDetector, loop_round, preview
from slidescout import Config, Planner
from slidescout.data import Artifact, PlanOptions
from slidescout.errors import BadSettings
from slidescout.labelled import TISSUE, UNSURE_TISSUE, find_entries, read_pair
from slidescout.results import HIDDEN
from slidescout.review.training_folder import TrainingFolder
from slidescout.service.activity import Activity
from slidescout.service.desk.desk import Change, Desk
from slidescout.service.desk.intake import Arrival
from slidescout_training import read_annotation

OPTIONS = PlanOptions(um_per_px=UM_PER_PX)
PLANNER = Planner(detector=ColourDetector())


@pytest.fixture
def desk(tmp_path):
    with closing(Desk(Config(review={"folder": tmp_path / "kept"}), Activity())) as opened:
        yield opened


def change_of(opened):
    return Change(opened.slide.id, opened.slide.revision, "Bench 1")


def decided(desk, picture, corrections=None, outcome="approved", planner=PLANNER):
    """`corrections` is given the first plan's suspects."""
    analysis = planner.analyse(picture, OPTIONS)
    arrival = Arrival("socket", "case 27-0412", [analysis], OPTIONS)
    desk.intake.keep(arrival)
    opened = desk.open(arrival.id_of(analysis.plan))
    if corrections:
        checked = PlanOptions(corrections=corrections(analysis.plan.suspects)).corrections
        opened = desk.correct(planner, change_of(opened), checked, None)
    return desk.decide(change_of(opened), outcome)


def gather(desk, out):
    return TrainingFolder(out).gather(desk.store.shelf, desk.store.shelf.ids(), lambda: None)


def labels(desk, out, corrections=None, picture=None):
    decided(desk, preview(0) if picture is None else picture, corrections)
    gather(desk, out)
    (entry,) = find_entries(out)
    return read_pair(entry.file, entry.um_per_px)


def at(plane, *places_px):
    return [plane[y, x].tolist() for x, y in places_px]


def test_a_taken_suspect_is_tissue_a_dismissed_one_is_not_and_an_untouched_one_is_unconfirmed(desk, tmp_path):
    def corrections(suspects):
        return [{"action": "take", "suspects": suspects[:1]}, {"action": "dismiss", "suspects": suspects[1:2]}]

    assert at(labels(desk, tmp_path / "data", corrections).tissue_labels, *SUSPECTS_PX) == [TISSUE, 0, UNSURE_TISSUE]


def test_an_approval_alone_confirms_only_small_samples_of_tissue_and_of_glass(desk, tmp_path):
    slide = labels(desk, tmp_path / "data")
    on_glass = slide.tissue_labels[slide.artifacts != Artifact.NOT_GLASS]
    is_stained = preview(0)[..., 1] < 220
    assert set(np.unique(on_glass)) == {0, UNSURE_TISSUE, TISSUE} and (on_glass == UNSURE_TISSUE).mean() > 0.8
    assert is_stained[slide.tissue].all() and not is_stained[slide.artifacts == 0].any()


def test_the_glass_and_the_pen_in_a_loose_outline_are_not_taught_as_tissue(desk, tmp_path):
    picture = preview(0)
    picture[100:108, 590:610] = INK
    slide = labels(desk, tmp_path / "data", lambda _: [loop_round(SUSPECTS_PX[1], 35)], picture)
    assert at(slide.tissue_labels, SUSPECTS_PX[1], (625, 155), (600, 104)) == [TISSUE, UNSURE_TISSUE, UNSURE_TISSUE]


def test_an_erased_section_is_not_taught_as_glass(desk, tmp_path):
    def corrections(suspects):
        return [{"action": "take", "suspects": suspects}, loop_round(SECTION_PX, 60, "exclude")]

    assert at(labels(desk, tmp_path / "data", corrections).tissue_labels, SECTION_PX, (295, 70)) == [UNSURE_TISSUE, 0]


def test_the_command_writes_a_folder_that_training_reads_with_no_label_and_no_name(desk, tmp_path):
    decided(desk, preview(0))
    decided(desk, preview(1), outcome="skipped")
    out = tmp_path / "data"
    assert "1 written" in run("slidescout", "approved", "--folder", tmp_path / "kept", "--out", out).stdout
    (entry,) = find_entries(out)
    slide = read_annotation(entry.file, entry.um_per_px)
    assert slide.um_per_px == UM_PER_PX and np.abs(slide.image[:, :190] - np.array(HIDDEN)).max() <= 2
    assert "27-0412" not in (out / "manifest.csv").read_text()


def test_a_later_run_keeps_the_users_edits_and_slides_that_are_no_longer_kept(desk, tmp_path):
    out = tmp_path / "data"
    gone = decided(desk, preview(0))
    decided(desk, preview(1))
    gather(desk, out)
    manifest = out / "manifest.csv"
    manifest.write_text(manifest.read_text().replace(",section,", ",colon,").replace(",biopsy,", ",colon,"))
    desk.store.shelf.remove(gone.slide.id)
    assert gather(desk, out) == {"unchanged": 1}
    assert [entry.category for entry in find_entries(out)] == ["colon", "colon"]


def test_a_slide_whose_approval_is_taken_back_is_withdrawn(desk, tmp_path):
    approved = decided(desk, preview(0))
    gather(desk, tmp_path / "data")
    desk.decide(change_of(approved), "reopened")
    gather(desk, tmp_path / "data")
    assert [path.name for path in (tmp_path / "data").iterdir()] == ["manifest.csv"]


def test_a_slide_whose_picture_is_all_hidden_teaches_nothing(desk, tmp_path):
    decided(desk, preview(0), planner=Planner(detector=ColourDetector(is_sure=False)))
    assert gather(desk, tmp_path / "data") == {"hidden": 1}


def test_a_folder_of_annotations_with_no_manifest_is_left_alone(tmp_path):
    (tmp_path / "mine.tif").touch()
    with pytest.raises(BadSettings, match="another folder"):
        TrainingFolder(tmp_path)


@pytest.mark.parametrize("fields_um", [(500, 600), (600, 500)])
def test_a_picture_that_was_approved_twice_is_written_once_as_it_last_was(desk, tmp_path, fields_um):
    planners = [Planner(Config(scanner={"field_um": (side, side)}), ColourDetector()) for side in fields_um]
    _, last = (decided(desk, preview(0), planner=planner) for planner in planners)
    assert gather(desk, tmp_path / "data") == {"written": 1, "repeated": 1}
    assert [entry.file.stem for entry in find_entries(tmp_path / "data")] == [last.slide.id]
