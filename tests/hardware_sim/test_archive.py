"""The simulator's whole-slide files."""

import numpy as np
import openslide
import pytest

from slide_files import UM_PER_PX, drawn_slide
from slidescout.audit import Auditor
from slidescout.imaging import affine_scale
from slidescout_sim.archive.scanned_slides import scan_slide
from slidescout_sim.scanner.rack import DemoRack

VENDORS = {".svs": "aperio", ".ndpi": "hamamatsu", ".scn": "leica", ".tiff": "philips", ".tif": "generic-tiff"}


@pytest.mark.parametrize(("suffix", "vendor"), VENDORS.items())
def test_openslide_takes_each_file_for_its_makers(tmp_path, suffix, vendor):
    with openslide.OpenSlide(drawn_slide().write(tmp_path / f"a{suffix}")) as slide:
        stated = (slide.properties["openslide.vendor"], float(slide.properties["openslide.mpp-x"]))
    assert stated == (vendor, pytest.approx(UM_PER_PX))


@pytest.mark.parametrize("suffix", [".tiff", ".tif", ".scn"])
def test_skipped_tiles_are_transparent(tmp_path, suffix):
    drawn = drawn_slide()
    with openslide.OpenSlide(drawn.write(tmp_path / f"a{suffix}", drawn.sections[0] | drawn.sections[2])) as slide:
        alpha = np.asarray(slide.read_region((0, 0), 0, slide.dimensions))[..., 3]
    first, *_, last = np.flatnonzero(alpha.any(axis=0))
    assert not alpha[:, (first + last) // 2].any()


def test_a_scanned_slides_truth_has_its_macros_scale(tmp_path, planner):
    slide = scan_slide(DemoRack(0), 0, planner, tmp_path)
    found = Auditor(planner.detector).audit(slide.path)
    assert found.macro_um_per_px == pytest.approx(slide.um_per_px / affine_scale(slide.to_macro), rel=0.01)
