from browser import approve_a_dirty_slide_across_a_restart, chromium
from helpers import points_of
from reviewing import free_address
from slidescout.labelled import read_pair
from slidescout_sim.scanner.daemon import DaemonProcess

UM_PER_PX = 64
A_SECTION_PX = (649, 237)


def test_the_dirty_preview_goes_from_review_to_an_approved_plan_that_focuses_on_its_tissue(data, tmp_path):
    path = data / "previews/hamamatsu_fluo_dirty.png"
    settings = {"um_per_px": UM_PER_PX, "review": {"bind": free_address()}}
    with DaemonProcess(tmp_path, settings, watching=True) as daemon, chromium() as page:
        plan = approve_a_dirty_slide_across_a_restart(page, daemon, path.read_bytes(), A_SECTION_PX)
    columns, rows = (points_of(plan) / UM_PER_PX).round().astype(int).T
    on_tissue = read_pair(path, UM_PER_PX).tissue_labels[rows, columns] > 0
    assert (plan.verdict, plan.review.outcome) == ("ok", "approved") and on_tissue.sum() >= 3
