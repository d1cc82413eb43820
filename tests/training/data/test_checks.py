import shutil
from dataclasses import replace

import numpy as np
import pytest

from labs import UM_PER_PX, annotate, lab_slide, recipe, train_command
from slidescout.labelled import TISSUE, Labelled, find_entries
from slidescout_training.data.checks import check_data
from slidescout_training.data.draft import draft_of


@pytest.fixture
def data(tmp_path):
    return annotate(tmp_path / "data", range(2))


def findings(data, **options):
    return check_data(find_entries(data), UM_PER_PX, **options)


def only_fault(data):
    (fault,) = findings(data).faults
    return fault


def manifest(data, *lines):
    (data / "manifest.csv").write_text("\n".join(lines))


def test_sound_slides_pass(data):
    assert findings(data) == ([], [])


@pytest.mark.parametrize("mask", [lambda slide: ~slide.tissue, lambda slide: np.ones_like(slide.tissue)])
def test_a_mask_of_the_glass_is_a_fault(data, mask):
    annotate(data, [2], mask)
    assert "2.tif" in only_fault(data) and "inverted" in only_fault(data)


def test_an_inverted_mask_of_a_large_section_is_a_fault(data):
    image = np.full((200, 200, 3), 240, np.uint8)
    image[10:-10, 10:-10] = (200, 120, 180)
    glass = image[..., 1] > 200
    Labelled(image, glass * np.uint8(TISSUE), np.zeros_like(glass, np.uint8), UM_PER_PX).save(data / "large.png")
    assert "inverted" in only_fault(data)


@pytest.mark.parametrize("corner", [(200, 120, 180), (240, 240, 240), (5, 5, 5)], ids=["tissue", "glass", "holder"])
def test_a_view_that_tissue_fills_is_not_taken_for_inverted(data, corner):
    image = np.full((200, 200, 3), (200, 120, 180), np.uint8)
    image[:40, :40] = corner
    tissue = image[..., 1] == 120
    Labelled(image, tissue * np.uint8(TISSUE), np.zeros_like(tissue, np.uint8), UM_PER_PX).save(data / "full.png")
    assert not findings(data).faults


def test_an_empty_mask_over_tissue_is_a_fault(data):
    annotate(data, [2], lambda slide: np.zeros_like(slide.tissue))
    assert "2.tif has an empty mask" in only_fault(data)


def test_the_manifest_can_vouch_for_an_empty_mask(data):
    annotate(data, [2], lambda slide: np.zeros_like(slide.tissue))
    manifest(data, "file,category", "0.tif,", "2.tif,Blank")
    assert findings(data) == ([], [])


def test_a_blank_slide_passes_with_a_note(data):
    lab_slide(2, with_tissue=False).save(data / "blank.png")
    faults, (note,) = findings(data)
    assert not faults and "blank.png" in note


def test_a_grey_smudge_on_a_blank_slide_is_no_fault_though_the_model_sees_tissue(data, planner):
    slide = lab_slide(2)
    grey = slide.image.mean(axis=2, keepdims=True) * (1, 0.98, 0.96)
    smudged = replace(slide, image=grey.astype(np.uint8), tissue_labels=np.zeros_like(slide.tissue_labels))
    smudged.save(data / "smudged.png")
    assert planner.plan(smudged.image, UM_PER_PX).tissue_mm2 > 10 and not findings(data).faults


def test_masks_that_are_all_empty_are_a_fault(tmp_path):
    lab_slide(2, with_tissue=False).save(tmp_path / "blank.png")
    assert "none of the masks" in only_fault(tmp_path)


def test_an_unedited_draft_is_a_fault(data):
    (data / "2.ora").write_bytes(draft_of(lab_slide(2).image, lab_slide(2).tissue, {}))
    assert "2.ora is an unedited draft" in only_fault(data)


def test_a_file_that_is_listed_twice_is_a_fault(data):
    manifest(data, "file,case", "0.tif,a", "1.tif,b", "./0.tif,c")
    assert "0.tif is listed twice" in only_fault(data)


def test_one_picture_in_two_files_is_a_fault_whatever_their_masks(data):
    replace(lab_slide(0), tissue_labels=lab_slide(1).tissue_labels).save(data / "copy.png")
    assert "copy.png is the same picture as" in only_fault(data)


def test_cases_that_differ_only_in_letter_case_are_a_fault(data):
    manifest(data, "file,case", "0.tif,S24-1a", "1.tif,s24-1A")
    assert "'S24-1a' and 's24-1A'" in only_fault(data)


def test_a_slide_finder_needs_marked_labels(data):
    lab_slide(2).save(data / "marked.png")
    assert [fault.split()[0] for fault in findings(data, needs_labels=True).faults] == [
        str(data / "0.tif"),
        str(data / "1.tif"),
    ]


def test_fit_names_every_fault_and_trains_nothing(tmp_path, data):
    shutil.copy(data / "0.tif", data / "copy.tif")
    (data / "damaged.tif").write_bytes(b"II*\0")
    errors = train_command("fit", recipe(tmp_path, data), status=2).stderr
    assert "copy.tif" in errors and "damaged.tif" in errors and not (tmp_path / "run").exists()
