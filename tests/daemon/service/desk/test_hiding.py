"""What is kept of a slide holds no label, and still gives its plan."""

from contextlib import closing
from dataclasses import replace
from zipfile import ZipFile

import numpy as np
import pytest
import zxingcpp

from drawn import BARCODE
from helpers import covers, discs
from reviewing import FAINT, INK, LABEL_PX, STAIN, UM_PER_PX, ColourDetector, preview
from slidescout import Config, Planner
from slidescout.data import PlanOptions
from slidescout.errors import BadRequest
from slidescout.review.view import view_of
from slidescout.service.activity import Activity
from slidescout.service.desk.desk import Change, Desk
from slidescout.service.desk.intake import Arrival

OPTIONS = PlanOptions(um_per_px=UM_PER_PX)


@pytest.fixture
def desk(tmp_path):
    with closing(Desk(Config(review={"folder": tmp_path}), Activity())) as opened:
        yield opened


def kept(desk, analysis, options=OPTIONS):
    arrival = Arrival("socket", None, [analysis], options)
    desk.intake.keep(arrival)
    return desk.open(arrival.id_of(analysis.plan))


def members(desk, opened):
    with ZipFile(desk.store.shelf.archive(opened.slide.id)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_neither_the_barcode_nor_its_text_is_kept(desk, planner, slide, tmp_path):
    options = PlanOptions(um_per_px=slide.truth.um_per_px, barcode=True)
    analysis = planner.analyse(slide.truth.image, options)
    opened = kept(desk, analysis, options)
    contents = [*members(desk, opened).values(), *(path.read_bytes() for path in tmp_path.iterdir())]
    assert analysis.plan.barcode.text == BARCODE and not any(BARCODE.encode() in content for content in contents)
    assert not zxingcpp.read_barcodes(desk.store.unlabelled(opened.slide).sighting.rgb)


def test_the_kept_slide_gives_the_same_tiles_and_focus_points_as_its_preview(desk, planner, slide):
    options = PlanOptions(um_per_px=slide.truth.um_per_px)
    analysis = planner.analyse(slide.truth.image, options)
    sighting = desk.store.unlabelled(kept(desk, analysis, options).slide).sighting
    assert planner.plan_sighting(sighting, options).plan.regions == analysis.plan.regions


def test_slides_that_differ_only_in_their_labels_are_kept_alike_but_for_their_hashes(desk):
    planner = Planner(detector=ColourDetector())
    one, other = (members(desk, kept(desk, planner.analyse(preview(seed), OPTIONS))) for seed in (1, 2))
    assert [name for name in one if one[name] != other[name]] == ["plan.json"]


def test_a_label_that_was_taken_for_glass_is_in_no_kept_plane_and_no_outline_of_the_page(desk):
    picture = preview(1)
    writing = (picture == INK).all(axis=2)
    picture[40:45, 40:150] = FAINT  # a stroke that makes a suspect
    opened = kept(desk, Planner(detector=ColourDetector(is_sure=False)).analyse(picture, OPTIONS))
    sighting = desk.store.unlabelled(opened.slide).sighting
    for plane in (sighting.rgb, sighting.detection.darkness, *sighting.detection.scores.values()):
        on_label = plane[60:190, 60:130]
        assert on_label[writing[60:190, 60:130]].mean() == pytest.approx(on_label.mean(), abs=1)
    view = view_of(desk, opened, Config())
    assert opened.work.draft.suspects and (view["suspects"], view["tissue"], view["visible_box"]) == ([], [], None)


def test_tissue_that_cannot_be_shown_stays_in_the_scan(desk):
    picture = preview(1)
    picture[100:104, 700:704] = STAIN
    planner = Planner(detector=ColourDetector(is_sure=False))
    sighting = desk.store.unlabelled(kept(desk, planner.analyse(picture, OPTIONS)).slide).sighting
    tissue = np.isin(picture[..., 1], (STAIN[1], FAINT[1]))
    tissue[:, :LABEL_PX] = False
    assert covers(planner.plan_sighting(sighting, OPTIONS).plan, tissue).all()


class LabelOverlooked(ColourDetector):
    """So that all is hidden but the plain tissue."""

    def detect(self, rgb, um_per_px):
        detection = super().detect(rgb, um_per_px)
        return replace(detection, slide=replace(detection.slide, is_label_missing=True))


def corrected(desk, picture):
    """The first plan, and that after a correction which changes nothing."""
    planner = Planner(detector=LabelOverlooked())
    analysis = planner.analyse(picture, OPTIONS)
    slide = kept(desk, analysis).slide
    return analysis.plan, desk.correct(planner, Change(slide.id, slide.revision, "Bench 1"), [], "default").work.draft


@pytest.mark.parametrize("detector", [ColourDetector(is_sure=False), LabelOverlooked()])
def test_no_kept_suspect_traces_a_letter(desk, detector):
    picture = preview(1, suspects=0)
    picture[discs((600, 120, 12), shape=picture.shape[:2], thickness=3)] = FAINT
    analysis = Planner(detector=detector).analyse(picture, OPTIONS)
    opened = kept(desk, analysis)
    assert any(suspect.holes_um for suspect in analysis.plan.suspects)
    for plan in (opened.work.draft, desk.store.first_plan(opened.slide.id)):
        assert {(len(suspect.outline_um), len(suspect.holes_um)) for suspect in plan.suspects} == {(4, 0)}


def test_hidden_glass_raises_no_doubt_that_the_preview_did_not(desk):
    picture = preview(1, suspects=0)
    picture[30:220:20, 500:700:20] = FAINT  # specks, each of which fills its block
    first, again = corrected(desk, picture)
    assert (first.verdict, again.verdict) == ("ok", "ok")


def test_a_stained_crumb_on_hidden_glass_stays_in_the_scan_though_its_block_looks_like_dirt(desk):
    picture = preview(1, suspects=0)
    crumb = np.zeros(picture.shape[:2], bool)
    crumb[107:112, 602:607] = True
    picture[crumb] = (200, 120, 190)  # the detector knows nothing of this stain
    picture[116:119, 610:613] = (60, 60, 60)
    first, again = corrected(desk, picture)
    assert covers(first, crumb).all() and covers(again, crumb).all()


def test_the_mask_of_a_hidden_slide_keeps_its_tissue(desk):
    analysis = Planner(detector=ColourDetector(is_sure=False)).analyse(preview(1), OPTIONS)
    assert desk.analysis(kept(desk, analysis)).mask()[analysis.mask() > 0].all()


def test_a_slide_that_is_all_hidden_cannot_be_corrected(desk):
    planner = Planner(detector=ColourDetector(is_sure=False))
    slide = kept(desk, planner.analyse(preview(1), OPTIONS)).slide
    with pytest.raises(BadRequest, match="not corrected"):
        desk.correct(planner, Change(slide.id, slide.revision, "Bench 1"), [], "fast")
