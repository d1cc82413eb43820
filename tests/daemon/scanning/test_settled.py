"""The tiles settle what the surface doubts."""

import pytest

from benches import Bench, drawn_slide
from helpers import discs
from slidescout.data.surface import SurfaceReason
from slidescout.surface import fit_surface

SECTION = drawn_slide(discs((200, 125, 60)))


def scan_with_doubt(uncertainty_um, off_um=0, code="uncertain", sure_share=0.5, **settings):
    """The doubt, and the error, are of the later tiles."""

    def fit(plan, heights):
        surface = fit_surface(plan, heights)
        (region,) = surface.regions
        sure = int(sure_share * len(region.z_um))
        changes = {
            "z_um": region.z_um[:sure] + [z_um + off_um for z_um in region.z_um[sure:]],
            "uncertainty_um": region.uncertainty_um[:sure] + [uncertainty_um] * (len(region.z_um) - sure),
        }
        reasons = [SurfaceReason(code=code, message="in doubt")]
        regions = [region.model_copy(update=changes)]
        return surface.model_copy(update={"verdict": "review", "reasons": reasons, "regions": regions})

    bench = Bench(SECTION, **settings)
    bench.slide.levels_um[:] = 0
    return bench.scan(fit=fit)


@pytest.mark.parametrize("uncertainty_um", [3, 20])
def test_a_doubt_needs_no_review_once_the_layers_have_met_the_tissue(uncertainty_um):
    scan = scan_with_doubt(uncertainty_um, off_um=3)
    assert (scan.result.verdict, scan.result.reasons) == ("ok", [])
    assert scan.score.in_focus_px > 0.99 * scan.score.tissue_px


@pytest.mark.parametrize("sure_share", [0, 0.5])
def test_it_stands_if_the_tissue_lay_beyond_them(sure_share):
    result = scan_with_doubt(3, off_um=60, sure_share=sure_share).result
    assert (result.verdict, [reason.code for reason in result.reasons]) == ("review", ["uncertain"])


def test_it_stands_with_no_layers():
    assert scan_with_doubt(3, microscope={"layer_reach_um": 0}).result.verdict == "review"


def test_a_doubt_of_another_kind_stands():
    assert scan_with_doubt(3, code="may_be_on_coverslip").result.verdict == "review"
