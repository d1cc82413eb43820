"""Real scans, on the macros of two makers' scanners."""

import numpy as np
import pytest

from slide_files import box_round
from slidescout.audit import Auditor
from slidescout.files import read_preview
from slidescout.imaging import dilate, fill_holes, pieces_of
from slidescout_sim.archive.writer import Scan, write_generic, write_hamamatsu

SCAN_UM_PER_PX = 49.9
PAIRS = {"aperio_cmu1.png": "cmu1.jpg", "hamamatsu_cmu1.jpg": "cmu1.jpg", "aperio_cmu2.png": "cmu2.jpg"}
SECTIONS = {"cmu1.jpg": 4, "cmu2.jpg": 2}
CUTS = [(macro, index) for macro, scan in PAIRS.items() for index in range(SECTIONS[scan])]


@pytest.fixture(scope="module")
def auditor(planner):
    return Auditor(planner.detector)


@pytest.fixture
def audit(auditor, data, tmp_path):
    def audit_pair(macro, scan, scanned=None, write=write_generic):
        rgb = read_preview(data / "scans" / scan)
        scanned = np.ones(rgb.shape[:2], bool) if scanned is None else scanned
        write(tmp_path / "slide", Scan(rgb, scanned, SCAN_UM_PER_PX), read_preview(data / "previews" / macro))
        return auditor.audit(tmp_path / "slide")

    return audit_pair


def sections_of(data, scan):
    pieces = pieces_of(fill_holes(dilate(read_preview(data / "scans" / scan).min(axis=2) < 215, 1)))
    return [pieces.labels == index + 1 for index in np.argsort(-pieces.areas)[: SECTIONS[scan]]]


@pytest.mark.parametrize(("macro", "scan"), PAIRS.items())
def test_a_real_pair_is_complete(audit, macro, scan):
    assert audit(macro, scan).verdict == "complete"


@pytest.mark.parametrize("write", [write_generic, write_hamamatsu], ids=["empty tiles", "white tiles"])
@pytest.mark.parametrize("is_cropped", [False, True])
@pytest.mark.parametrize(("macro", "index"), CUTS)
def test_a_section_that_is_cut_from_a_real_scan_is_missed(audit, data, macro, index, is_cropped, write):
    sections = sections_of(data, PAIRS[macro])
    cut = sections.pop(index)
    scanned = ~dilate(cut, 3)
    if is_cropped:
        scanned &= box_round(np.any(sections, axis=0), 5)
    found = audit(macro, PAIRS[macro], scanned, write)
    assert found.missed_mm2 == pytest.approx(cut.sum() * (SCAN_UM_PER_PX / 1000) ** 2, rel=0.2)


@pytest.mark.parametrize(("macro", "scan"), [("aperio_cmu1.png", "cmu2.jpg"), ("aperio_cmu2.png", "cmu1.jpg")])
def test_another_slides_real_scan_is_unknown(audit, macro, scan):
    assert audit(macro, scan).verdict == "unknown"


def test_a_real_file_of_one_small_region_has_missed_nearly_all(auditor, data):
    found = auditor.audit(data / "wsi/CMU-1-Small-Region.svs")
    assert found.missed_mm2 > 0.95 * found.tissue_mm2
