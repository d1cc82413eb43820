"""Reviews over the socket."""

from concurrent.futures import ThreadPoolExecutor
from itertools import count

import numpy as np
import pytest

from helpers import points_of, small_png, tiles_of
from reviewing import LABEL_PX, SECTION_PX, UM_PER_PX, loop_round, preview, reviewing, sent
from slidescout import Client
from slidescout.errors import BadRequest

SEEDS = count()


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    with reviewing(tmp_path_factory.mktemp("desk"), review={"folder": "kept"}) as running:
        yield running


@pytest.fixture
def client(daemon):
    with Client(daemon.endpoint) as connected:
        yield connected


@pytest.fixture
def waiting(client):
    return sent(client, next(SEEDS), "case 27-0412")


def dismiss_all(client, reviewed, by="Bench 1"):
    return client.correct(reviewed.slide, by, [{"action": "dismiss", "suspects": reviewed.plan.suspects}])


def test_a_slide_in_doubt_waits_under_its_requests_id(waiting):
    assert (waiting.slide.state, waiting.slide.name) == ("waiting", "case 27-0412")
    assert waiting.slide.reasons == ["uncertain_tissue"]


def test_a_slide_that_needs_nobody_is_kept_with_the_plan_that_it_got(client):
    plan = client.plan(preview(next(SEEDS), suspects=0))
    reviewed = client.review(plan)
    assert (reviewed.slide.state, reviewed.plan) == ("planned", plan)


def test_a_correction_gives_the_plan_that_the_whole_preview_would(client):
    picture = preview(next(SEEDS))
    first = client.review(client.plan(picture))
    corrections = [{"action": "dismiss", "suspects": first.plan.suspects[:1]}, loop_round((450, 200), 10)]
    assert client.correct(first.slide, "Bench 1", corrections, "fast").plan.regions == (
        client.plan(picture, corrections=corrections, profile="fast").regions
    )


def test_a_loop_that_strays_over_the_label_adds_only_its_glass(client, waiting):
    plan = client.correct(waiting.slide, "Bench 1", [loop_round((LABEL_PX, 200), 40)]).plan
    left_px = (tiles_of(plan)[:, 0].min() - plan.field_um[0] / 2) / UM_PER_PX
    assert LABEL_PX - 8 < left_px <= LABEL_PX  # a tile at the glass's edge reaches over it by less than a field


def test_a_corrected_plan_is_ok_only_once_it_is_approved(client, waiting):
    corrected = dismiss_all(client, waiting)
    approved = client.decide(corrected.slide, "Bench 2", "approved")
    assert (corrected.plan.verdict, approved.plan.verdict) == ("review", "ok")
    assert (approved.plan.review.outcome, approved.plan.review.by) == ("approved", "Bench 2")


def test_an_approved_plan_is_exported_like_any_other(client, waiting):
    approved = client.decide(waiting.slide, "Bench 1", "approved")
    assert client.export(approved.plan, ["qupath"]).files == client.export(waiting.plan, ["qupath"]).files


def test_approving_a_slide_with_nothing_to_scan_says_that_it_has_no_tissue(client, waiting):
    erased = client.correct(waiting.slide, "Bench 1", [loop_round(SECTION_PX, 500, "exclude")])
    assert client.decide(erased.slide, "Bench 1", "approved").plan.verdict == "no_tissue"


def test_skipping_a_good_slide_takes_its_ok_away(client):
    planned = sent(client, next(SEEDS), suspects=0)
    assert client.decide(planned.slide, "Bench 1", "skipped").plan.verdict == "review"


def test_undo_gives_the_plan_before(client, waiting):
    once = client.correct(waiting.slide, "Bench 1", profile="fast")
    back_once = client.undo(dismiss_all(client, once).slide, "Bench 1")
    assert (back_once.plan, client.undo(back_once.slide, "Bench 1").plan) == (once.plan, waiting.plan)


def test_nobody_can_undo_another_persons_change(client, waiting):
    with pytest.raises(BadRequest, match="another person's"):
        client.undo(dismiss_all(client, waiting).slide, "Bench 2")


def test_of_people_who_decide_at_once_all_but_one_are_told_that_the_slide_has_changed(daemon, waiting):
    def decide(name):
        with Client(daemon.endpoint) as own:
            try:
                return own.decide(waiting.slide, name, "skipped").slide.state
            except BadRequest as error:
                return str(error).partition(" since")[0]

    with ThreadPoolExecutor(4) as pool:
        outcomes = sorted(pool.map(decide, "ABCD"))
    assert outcomes == ["skipped", *3 * ["the slide has changed"]]


def test_a_decided_slide_is_changed_only_after_it_is_reopened_and_both_are_recorded(client, waiting):
    approved = client.decide(waiting.slide, "Bench 1", "approved")
    with pytest.raises(BadRequest, match="reopen it first"):
        dismiss_all(client, approved, "Bench 2")
    corrected = dismiss_all(client, client.decide(approved.slide, "Bench 2", "reopened"), "Bench 2")
    assert [(one.outcome, one.by) for one in corrected.decisions] == [("approved", "Bench 1"), ("reopened", "Bench 2")]


def test_a_plan_with_no_focus_point_cannot_be_approved(client, waiting):
    deletions = [{"action": "delete_focus", "from_um": point} for point in points_of(waiting.plan).tolist()]
    with pytest.raises(BadRequest, match="no focus point"):
        client.decide(client.correct(waiting.slide, "Bench 1", deletions).slide, "Bench 1", "approved")


def test_a_bad_preview_cannot_be_approved(client):
    black = client.review(client.plan(np.zeros_like(preview(0))))
    with pytest.raises(BadRequest, match="ask for a new one"):
        client.decide(black.slide, "Bench 1", "approved")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"corrections": [{"action": "add_focus", "to_px": [100, 100]}]}, "off the glass"),
        ({"corrections": [loop_round((100, 100), 40)]}, "off the glass"),
        ({"profile": "quick"}, "there is no profile"),
        ({}, "give corrections or a profile"),
        ({"profile": "fast", "by": " "}, "by: "),
        ({"profile": "fast", "by": "Bench 1\nBench 2"}, "one line"),
    ],
)
def test_a_refused_change_says_why_and_leaves_the_slide_as_it_was(client, waiting, change, cause):
    with pytest.raises(BadRequest, match=cause):
        client.correct(waiting.slide, **{"by": "Bench 1", **change})
    assert client.review(waiting.slide.id) == waiting


def test_the_same_preview_sent_again_keeps_its_decision(client):
    seed = next(SEEDS)
    approved = client.decide(sent(client, seed).slide, "Bench 1", "approved")
    assert sent(client, seed) == approved


def test_the_listing_gives_each_decision_once(client, waiting):
    before = client.reviews()
    decided = client.decide(waiting.slide, "Bench 1", "new_preview")
    after = client.reviews(before.revision)
    assert (after.slides, client.reviews(after.revision).slides) == ([decided.slide], [])


def test_a_kill_loses_no_decision_and_changes_no_later_plan(daemon, client, waiting):
    decided = client.decide(sent(client, next(SEEDS)).slide, "Bench 1", "approved")
    before = dismiss_all(client, waiting)
    undone = client.undo(before.slide, "Bench 1")
    daemon.crash_and_restart()
    assert client.review(decided.slide.id) == decided
    assert dismiss_all(client, undone).plan == before.plan


def test_the_log_names_no_case(daemon, client, waiting):
    client.decide(waiting.slide, "Bench 1", "approved")
    assert f"slide {waiting.slide.id}" in daemon.log() and "27-0412" not in daemon.log()


def test_an_id_that_is_a_path_is_only_an_unknown_slide(client):
    with pytest.raises(BadRequest, match="no such slide"):
        client.review("../settings")


def test_a_daemon_that_keeps_no_slides_says_how_to_have_it_keep_them(served):
    with Client(served.endpoint) as client, pytest.raises(BadRequest, match="--review"):
        client.review(client.plan(small_png(0)))
