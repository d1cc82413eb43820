"""The slide is found at any turn and on any surround, and everything keeps to its glass."""

import numpy as np
import pytest
import zxingcpp

from drawn import BARCODE, MM, UM_PER_PX, ordinary_slide, photographed
from helpers import blanks_of, codes, lost_pieces, points_of, small_png, tiles_of
from slidescout import Planner
from slidescout.data import Artifact, PlanOptions
from slidescout.detection import Detector
from slidescout.files import decode
from slidescout.imaging import dilate, erode, rescale_labels
from slidescout.results.overlay import FOOTER_PX, HIDDEN, draw_overlay
from slidescout_sim.render.canvas import Part
from slidescout_sim.render.frame import arrange
from slidescout_sim.render.texture import loop, paint
from slidescout_sim.render.tissue import DrawnTissue

POSES = [(0, 0), (0, 20), (15, 3), (-40, 3), (90, 8), (180, 2), (255, 4)]
OPTIONS = PlanOptions(um_per_px=UM_PER_PX, barcode=True)


@pytest.fixture(scope="module", params=range(len(POSES)), ids=[f"{turn} degrees, {mm} mm" for turn, mm in POSES])
def posed(request, planner):
    degrees, border_mm = POSES[request.param]
    slide = ordinary_slide(request.param, glass=255 if request.param % 2 else 130)
    canvas = arrange(np.random.default_rng(request.param), [slide], degrees, border_mm)
    truth = photographed(canvas)
    return canvas, truth, planner.analyse(truth.image, OPTIONS)


def test_the_tissue_is_scanned_with_no_review(posed):
    _, truth, analysis = posed
    assert analysis.plan.verdict == "ok" and lost_pieces(truth.tissue, analysis.plan) == 0


def test_nothing_is_planned_off_the_glass(posed):
    _, truth, analysis = posed
    off_glass = erode(truth.artifacts == Artifact.NOT_GLASS, 5) & ~dilate(truth.tissue, 25)
    places_um = np.vstack([tiles_of(analysis.plan), points_of(analysis.plan), blanks_of(analysis.plan)])
    columns, rows = (places_um / UM_PER_PX).round().astype(int).T
    is_tile = np.arange(len(rows)) < len(tiles_of(analysis.plan))
    wholly_off = erode(off_glass, 5)  # the tile of a crumb at the edge has its centre up to half a field away
    assert not np.where(is_tile, wholly_off[rows, columns], off_glass[rows, columns]).any()
    assert not analysis.mask()[off_glass].any()


def test_the_label_is_hidden_in_the_overlay(posed):
    canvas, _, analysis = posed
    page = draw_overlay(analysis)
    height = len(page) - FOOTER_PX
    width = min(round(height * canvas.shape[1] / canvas.shape[0]), page.shape[1])
    label = erode(rescale_labels(canvas.holds(Part.LABEL).view(np.uint8), (width, height)).view(bool), 20)
    assert label.any() and (page[:height, :width][label] == HIDDEN).all() and not zxingcpp.read_barcodes(page)


def test_the_barcode_is_read(posed):
    assert posed[2].plan.barcode.text == BARCODE


def test_with_no_scale_it_is_taken_from_the_slide_and_not_from_the_frame(posed, planner):
    plan = planner.plan(posed[1].image)
    assert plan.scale_assumed and plan.px_to_um[0][0] == pytest.approx(UM_PER_PX, rel=0.08)


class Undecided:
    """A slide finder that gives every output an even chance."""

    sha256 = "undecided"

    def __init__(self, finder):
        self.info = finder.info

    def __call__(self, image):
        return np.full((5, image.shape[0] // 2, image.shape[1] // 2), 135, np.uint8)


def test_when_the_finder_is_unsure_the_tissue_is_still_scanned_and_the_whole_picture_is_hidden(planner):
    truth = photographed(ordinary_slide(0))
    unsure = Planner(detector=Detector(planner.detector.network, Undecided(planner.detector.finder)))
    analysis = unsure.analyse(truth.image, OPTIONS)
    assert "slide_not_found" in codes(analysis.plan) and lost_pieces(truth.tissue, analysis.plan) == 0
    assert analysis.detection.hidden().all()


class HalfBlind:
    """A slide finder that takes the left half of the glass for label, section and all."""

    sha256 = "half blind"

    def __init__(self, finder):
        self.info = finder.info
        self.finder = finder

    def __call__(self, image):
        planes = self.finder(image)
        planes[self.info.outputs.index("glass"), :, :80] = 0
        return planes


def test_tissue_that_the_finder_cuts_off_is_noticed_and_scanned(planner):
    truth = photographed(ordinary_slide(0))
    misled = Planner(detector=Detector(planner.detector.network, HalfBlind(planner.detector.finder)))
    plan = misled.plan(truth.image, UM_PER_PX)
    assert "slide_not_found" in codes(plan) and lost_pieces(truth.tissue, plan) == 0


def test_ordinarily_dusty_empty_slides_have_no_tissue_but_for_the_odd_review(planner):
    slides = (photographed(ordinary_slide(seed, with_tissue=False)) for seed in range(10))
    verdicts = [planner.plan(slide.image, UM_PER_PX).verdict for slide in slides]
    assert verdicts.count("no_tissue") >= 8 and "ok" not in verdicts


def test_with_no_scale_a_square_cut_section_is_not_taken_for_a_slide(planner):
    scales = [planner.plan(decode(small_png(seed))).px_to_um[0][0] for seed in range(150)]
    assert max(scales) < 1.5 * 250


@pytest.mark.parametrize("seed", range(3))
def test_dark_crumbs_beside_the_holder_are_not_taken_for_its_clips(planner, seed):
    rng = np.random.default_rng(seed)
    canvas = ordinary_slide(seed)
    sheet = np.zeros((40, 40), np.uint8)
    paint(sheet, loop(rng, 0.4 * MM, 0.2) + 20)
    crumb = DrawnTissue().fabric(rng, MM, sheet.shape).cut_to(sheet)
    dark_stain = np.eye(3, dtype=np.float32) / crumb.typical_density()
    for x_mm in (30, 42, 54, 66):
        column = canvas.artifacts[:, round(x_mm * MM)]
        first_glass_row = np.argmax(column != Artifact.NOT_GLASS)
        canvas.lay(crumb.stamp(dark_stain), (x_mm * MM, first_glass_row + 0.7 * MM))
    truth = photographed(canvas)
    assert lost_pieces(truth.tissue, planner.plan(truth.image, UM_PER_PX)) == 0
