"""What one file's audit finds."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slide_files import MACRO_UM_PER_PX, UM_PER_PX, area_mm2, box_round, drawn_slide
from slidescout.audit import Auditor
from slidescout.audit.pictures import draw_pictures
from slidescout.audit.scan_content import ScanContent
from slidescout.errors import BadImage
from slidescout.files import decode
from slidescout.files.scan_overview import read_overview
from slidescout.files.slide_file import open_slide
from slidescout.imaging import erode, rescale, rescale_mask, scaled_size, size_of
from slidescout.results import HIDDEN
from slidescout_sim.archive.writer import WRITERS

SLIDE = drawn_slide()
ALIKE = (2, 2, 2)


@pytest.fixture(scope="module")
def auditor(planner):
    return Auditor(planner.detector)


def drawn_box(macro, scanned):
    x, y, width, height = np.multiply(cv2.boundingRect(scanned.view(np.uint8)), UM_PER_PX / MACRO_UM_PER_PX).astype(int)
    return cv2.rectangle(macro.copy(), (x, y, width, height), (0, 255, 0), 2)


def middle_mm(piece):
    x0, _, x1, _ = piece.bounds_px
    return (x0 + x1) / 2 * MACRO_UM_PER_PX / 1000


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_whole_scan_is_complete(auditor, tmp_path, suffix):
    assert auditor.audit(SLIDE.write(tmp_path / f"a{suffix}")).verdict == "complete"


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_section_in_skipped_tiles_is_missed(auditor, tmp_path, suffix):
    audit = auditor.audit(SLIDE.write(tmp_path / f"a{suffix}", SLIDE.skipping(1)))
    assert (audit.verdict, audit.pieces[0].where) == ("missed", "skipped")
    assert audit.missed_mm2 == pytest.approx(area_mm2(SLIDE.sections[1]), rel=0.15)


@pytest.mark.parametrize("level", [0, 128, 255])
def test_tiles_that_are_filled_with_any_level_are_skipped_ones(auditor, tmp_path, level):
    scan = np.where(box_round(SLIDE.sections[1])[..., None], np.uint8(level), SLIDE.scan)
    audit = auditor.audit(SLIDE.write(tmp_path / "a.svs", scan=scan))
    assert audit.missed_mm2 == pytest.approx(area_mm2(SLIDE.sections[1]), rel=0.15)


def test_a_section_outside_the_box_is_missed(auditor, tmp_path):
    audit = auditor.audit(SLIDE.write(tmp_path / "a.tif", box_round(SLIDE.sections[0] | SLIDE.sections[1])))
    assert (audit.pieces[0].where, round(middle_mm(audit.pieces[0]) / 7)) == ("outside", 9)


@pytest.mark.parametrize("has_box", [False, True])
def test_a_section_that_the_edge_cuts_is_missed_in_part(auditor, tmp_path, has_box):
    scanned = box_round(SLIDE.tissue)
    scanned[:, np.flatnonzero(SLIDE.tissue.any(axis=0))[-25] :] = False
    macro = drawn_box(SLIDE.macro, scanned) if has_box else SLIDE.macro
    audit = auditor.audit(SLIDE.write(tmp_path / "a.tif", scanned, macro))
    assert audit.missed_mm2 == pytest.approx(area_mm2(SLIDE.tissue & ~scanned), rel=0.25)


@settings(max_examples=12, derandomize=True, deadline=None)
@given(turns=st.integers(0, 3), mirror=st.sampled_from([1, -1]), um_per_px=st.floats(35, 110), is_grey=st.booleans())
def test_the_scan_gives_the_scale_of_a_turned_macro(auditor, tmp_path_factory, turns, mirror, um_per_px, is_grey):
    macro = rescale(SLIDE.macro, scaled_size(SLIDE.macro, MACRO_UM_PER_PX / um_per_px))
    macro = np.rot90(macro[::mirror, :, [1, 1, 1] if is_grey else [0, 1, 2]], turns)
    audit = auditor.audit(SLIDE.write(tmp_path_factory.mktemp("turned") / "a.tif", macro=macro))
    assert audit.macro_um_per_px == pytest.approx(um_per_px, rel=0.01)


def test_pen_and_dust_that_were_left_out_raise_no_alarm(auditor, tmp_path):
    macro = cv2.line(SLIDE.macro.copy(), (480, 50), (1000, 70), (20, 30, 40), 14, cv2.LINE_AA)
    for x in range(500, 1100, 60):
        cv2.circle(macro, (x, 395), 2, (40, 40, 40), cv2.FILLED, cv2.LINE_AA)
    assert auditor.audit(SLIDE.write(tmp_path / "a.tif", macro=macro)).verdict == "complete"


def test_tissue_that_is_black_in_both_pictures_is_no_black_fill(auditor, tmp_path):
    core = erode(SLIDE.sections[1], 30)
    scan = SLIDE.scan * ~core[..., None]
    macro = SLIDE.macro * ~rescale_mask(core, size_of(SLIDE.macro))[..., None]
    assert auditor.audit(SLIDE.write(tmp_path / "a.svs", macro=macro, scan=scan)).verdict == "complete"


def test_glass_that_is_even_right_up_to_the_tissue_is_still_taken_for_the_glass(tmp_path):
    path = SLIDE.write(tmp_path / "a.tif", scan=np.where(SLIDE.tissue[..., None], SLIDE.scan // 2 + 60, np.uint8(240)))
    with open_slide(path) as slide:
        content = ScanContent.of(read_overview(slide, path))
    assert np.count_nonzero(content.stain()) * 0.05**2 > 0.99 * area_mm2(SLIDE.tissue)


def test_another_slides_scan_is_unknown(auditor, tmp_path):
    other = drawn_slide((4, 5, 6))
    assert auditor.audit(other.write(tmp_path / "a.svs", macro=SLIDE.macro)).verdict == "unknown"


def test_a_scan_of_one_of_three_sections_that_are_alike_is_unknown(auditor, tmp_path):
    slide = drawn_slide(ALIKE)
    audit = auditor.audit(slide.write(tmp_path / "a.tif", box_round(slide.sections[0])))
    assert (audit.verdict, audit.note) == ("unknown", "the scan fits the macro in several ways")


@pytest.mark.parametrize(("suffix", "has_box"), [(".svs", False), (".ndpi", False), (".scn", False), (".tif", True)])
def test_the_makers_hint_tells_sections_apart_that_are_alike(auditor, tmp_path, suffix, has_box):
    slide = drawn_slide(ALIKE)
    scanned = box_round(slide.sections[1])
    macro = drawn_box(slide.macro, scanned) if has_box else slide.macro
    audit = auditor.audit(slide.write(tmp_path / f"a{suffix}", scanned, macro))
    assert sorted(round(middle_mm(piece) / 7) for piece in audit.pieces[:2]) == [5, 9]


def test_the_content_overrules_a_wrong_hint(auditor, tmp_path):
    macro = drawn_box(SLIDE.macro, box_round(SLIDE.sections[0]))
    audit = auditor.audit(SLIDE.write(tmp_path / "a.tif", box_round(SLIDE.sections[2]), macro))
    assert sorted(round(middle_mm(piece) / 7) for piece in audit.pieces[:2]) == [5, 7]


def test_a_blank_scan_of_a_slide_with_tissue_has_missed_it(auditor, tmp_path):
    audit = auditor.audit(SLIDE.write(tmp_path / "a.svs", scan=np.full_like(SLIDE.scan, 240)))
    assert audit.missed_mm2 == pytest.approx(area_mm2(SLIDE.tissue), rel=0.15)


def test_a_dark_macro_is_unknown(auditor, tmp_path):
    assert auditor.audit(SLIDE.write(tmp_path / "a.svs", macro=SLIDE.macro // 10)).verdict == "unknown"


def test_a_fluorescence_scan_is_refused(auditor, tmp_path):
    glowing = (240 - SLIDE.scan.clip(0, 240)) * np.uint8([0, 0, 1])
    with pytest.raises(BadImage, match="bright-field"):
        auditor.audit(SLIDE.write(tmp_path / "a.svs", scan=glowing))


@pytest.mark.parametrize("seeds", [(1, 2, 3), (4, 5, 6)], ids=["placed", "of another slide"])
def test_a_label_that_was_scanned_too_shows_in_no_picture(auditor, tmp_path, seeds):
    path = drawn_slide(seeds).write(tmp_path / "a.tif", np.ones_like(SLIDE.tissue), SLIDE.macro)
    pictures = draw_pictures(auditor.examine(path), auditor.detector)
    label_ends = [decode(jpeg)[20:-20, 30:200].astype(int) for jpeg in (pictures.macro, pictures.scan)]
    assert max(np.abs(end - HIDDEN).max() for end in label_ends) < 12


def test_white_tiles_that_border_only_on_tissue_are_skipped_ones(auditor, tmp_path):
    rows, columns = np.indices(SLIDE.tissue.shape) // 16
    inner_tiles = np.bincount((rows * 1000 + columns).ravel(), ~SLIDE.tissue.ravel()) == 0
    scanned = inner_tiles[rows * 1000 + columns]
    audit = auditor.audit(SLIDE.write(tmp_path / "a.svs", scan=np.where(scanned[..., None], SLIDE.scan, np.uint8(255))))
    assert audit.missed_mm2 == pytest.approx(area_mm2(SLIDE.tissue & ~scanned), rel=0.25)
