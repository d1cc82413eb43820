"""The page, in a real browser."""

import shutil
from itertools import count

import numpy as np
import pytest
from selenium.webdriver import Keys
from selenium.webdriver.common.actions.interaction import POINTER_TOUCH

from browser import approve_a_dirty_slide_across_a_restart, chromium
from helpers import points_of, tiles_of, wait_for, within
from reviewing import SECTION_PX, SUSPECTS_PX, UM_PER_PX, WIDTH_PX, free_address, loop_round, preview, reviewing, sent
from slidescout import Client, Config
from slidescout.files import encode_png
from slidescout.imaging import distance_inside
from slidescout.review.operators import set_password
from slidescout.service.desk.shelf import Shelf
from slidescout_sim.render.slide import SlideSpec, render
from slidescout_sim.review_demo import page_of
from slidescout_sim.scanner.daemon import DaemonProcess
from slidescout_sim.scanner.rack import LOOKS

SEEDS = count()


@pytest.fixture(scope="module")
def page():
    with chromium() as opened:
        yield opened


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    with reviewing(tmp_path_factory.mktemp("page")) as running:
        yield running


@pytest.fixture
def client(daemon):
    """Each test starts with nothing waiting."""
    with Client(daemon.endpoint) as connected:
        for listed in connected.reviews().slides:
            # A decision is on disk a moment before it is in the list.
            if listed.state == "waiting" and (slide := connected.review(listed.id).slide).state == "waiting":
                connected.decide(slide, "Bench 2", "skipped")
        yield connected


class Shown:
    """A slide that waits, on the screen."""

    def __init__(self, page, daemon, client, name="Rack 1", operator="Bench 1"):
        self.page = page
        self.client = client
        self.first = sent(client, next(SEEDS), name)
        page.open(page_of(daemon), operator)
        page.is_ready()

    def now(self):
        return self.client.review(self.first.slide.id)

    def after(self, steps):
        """The plan, once it has so many steps and the page has heard of them."""
        wait_for(lambda: len(self.now().steps) == steps)
        self.page.shows(f"#slides [data-key$='{self.now().slide.revision}']")
        return self.now().plan

    def decision(self):
        return wait_for(lambda: self.now().slide.decision)


@pytest.fixture
def shown(page, daemon, client):
    return Shown(page, daemon, client)


def is_scanned(plan, places_px):
    return within(UM_PER_PX * np.array(places_px, float), tiles_of(plan), plan.field_um).tolist()


def test_a_dirty_slide_goes_from_review_to_an_approved_plan_across_a_restart(page, tmp_path):
    spec = SlideSpec("biopsy", LOOKS["grey"], size_px=(1500, 500), um_per_px=50, filthy=True)
    dirty = render(np.random.default_rng(4), spec)
    deepest = np.unravel_index(distance_inside(dirty.tissue).argmax(), dirty.tissue.shape)[::-1]
    any_doubt = {"default": {"uncertain_mm2": 0, "uncertain_share": 0}}  # so that no model finds it clean enough
    settings = {"um_per_px": 50, "profiles": any_doubt, "review": {"bind": free_address()}}
    with DaemonProcess(tmp_path, settings, watching=True) as daemon:
        plan = approve_a_dirty_slide_across_a_restart(page, daemon, encode_png(dirty.image), deepest)
    assert (plan.verdict, plan.review.outcome, plan.review.by) == ("ok", "approved", "Bench 1")
    assert within(points_of(plan), [50 * np.array(deepest)], (3400, 3400)).any()


def test_a_review_takes_four_keys_and_leads_to_the_next_slide_with_no_error(page, client, shown):
    sent(client, next(SEEDS), "Rack 2")
    page.shows("#count-waiting", "2")
    page.errors()
    page.shows(".finding", "Unsure what is tissue")
    page.press("tdda")
    page.shows("#title", "Rack 2")
    assert shown.decision().outcome == "approved" and page.errors() == []
    assert is_scanned(shown.now().plan, SUSPECTS_PX) == [True, False, False]


def test_one_click_dismisses_a_suspect_and_the_figures_follow(page, shown):
    page.all(".card .dismiss")[1].click()
    plan = shown.after(steps=1)
    page.shows("#tile-count", str(plan.estimate.tiles))
    assert is_scanned(plan, SUSPECTS_PX) == [True, False, True]


def test_a_tap_on_a_suspect_chooses_it_for_the_keys(page, shown):
    page.stroke([SUSPECTS_PX[2]], WIDTH_PX)
    page.press("d")
    assert is_scanned(shown.after(steps=1), SUSPECTS_PX) == [True, True, False]


def test_a_finger_draws_and_erases(page, shown):
    for tool, centre_px in (("draw", (680, 60)), ("erase", SUSPECTS_PX[1])):
        page.click(f"[data-tool={tool}]")
        page.stroke(loop_round(centre_px, 25)["outline_px"], WIDTH_PX, POINTER_TOUCH)
    assert is_scanned(shown.after(steps=2), [(680, 60), SUSPECTS_PX[1]]) == [True, False]


def test_focus_points_are_added_moved_and_deleted(page, shown):
    def has_point_at(place_px, steps):
        return within(points_of(shown.after(steps)), [UM_PER_PX * np.array(place_px)], (400, 400)).any()

    here, there, _ = SUSPECTS_PX
    page.press("f")
    page.stroke([here], WIDTH_PX)
    assert has_point_at(here, steps=1)
    page.stroke([here, np.add(here, 10), there], WIDTH_PX)
    assert has_point_at(there, steps=2) and not has_point_at(here, steps=2)
    page.stroke([there], WIDTH_PX)
    assert not has_point_at(there, steps=3)


def test_a_focus_point_on_the_label_is_refused_in_words(page, shown):
    page.press("f-")
    page.stroke([(150, 125)], WIDTH_PX)
    assert "off the glass" in page.shows("#toast")


def test_an_approval_that_follows_hard_on_a_refused_change_is_dropped(page, shown):
    page.driver.execute_script("""
        const profile = document.getElementById("profile");
        profile.append(new Option("withdrawn", "withdrawn", true, true));
        profile.dispatchEvent(new Event("change"));
        document.getElementById("approve").click();
    """)
    page.shows("#toast", "no profile")
    page.is_ready()
    assert shown.now().slide.state == "waiting"


def test_a_change_of_profile_can_be_undone(page, shown):
    page.click("#profile [value=everything]")
    assert shown.after(steps=1).profile == "everything"
    page.press("z")
    assert shown.after(steps=0) == shown.first.plan


def test_a_layer_can_be_hidden(page, shown):
    assert len(page.all(".focus-point")) == shown.first.plan.estimate.focus_points
    page.press("4")
    assert page.all(".focus-point") == []


@pytest.mark.parametrize(("button", "outcome"), [("#skip", "skipped"), ("#new-preview", "new_preview")])
def test_the_other_decisions_are_one_click(page, shown, button, outcome):
    page.click(button)
    assert shown.decision().outcome == outcome


def test_a_double_press_does_not_approve_the_next_slide_unseen(page, client, shown):
    following = sent(client, next(SEEDS), "Rack 2")
    page.shows("#count-waiting", "2")
    page.press("aa")
    page.shows("#title", "Rack 2")
    page.is_ready()
    assert client.review(following.slide.id).slide.state == "waiting"


def test_a_decision_can_be_taken_back(page, shown):
    page.press("s")
    page.click("#message-action")
    page.shows("#decision", "Skipped by Bench 1")
    page.is_ready()
    page.press("r")
    wait_for(lambda: shown.now().slide.state == "waiting")


def test_another_persons_decision_is_shown_and_stands(page, client, shown):
    client.decide(shown.first.slide, "Bench 2", "skipped")
    page.press("a")
    page.shows("#toast", "Skipped by Bench 2")
    assert [decision.by for decision in shown.now().decisions] == ["Bench 2"]


def test_names_stay_text(page, daemon, client):
    markup = "<img src=x onerror=alert(1)><b>"
    shown = Shown(page, daemon, client, name=markup, operator=None)
    page.press("d")
    page.shows("#who")
    page.press(markup + Keys.ENTER)
    page.shows("#slides", f"Begun by {markup}")
    assert page.shows("#title") == markup == shown.now().slide.changed_by and page.all("b, [onerror]") == []


def test_a_slide_that_needs_nobody_can_be_found_and_opened(page, client, shown):
    sent(client, next(SEEDS), "Rack 31", suspects=0)
    page.find("#search").send_keys("rack 31")
    page.until(lambda: [name.text for name in page.all("#slides .name")] == ["Rack 31"])
    page.click("#slides a")
    page.shows("#title", "Rack 31")
    assert page.shows("#state") == "No review needed"


def test_a_bad_preview_that_arrives_opens_by_itself_and_cannot_be_approved(page, daemon, client):
    page.open(page_of(daemon))
    page.shows("#message", "appear" if not client.reviews().count else "Nothing is waiting")
    client.plan(np.zeros_like(preview(0)))
    page.shows("#findings", "too dark")
    assert not page.find("#approve").is_enabled() and "hidden" in page.shows("#hint")


def test_a_slide_that_is_gone_says_so(page, daemon):
    page.open(page_of(daemon) + "#" + 20 * "0")
    assert "no longer kept" in page.shows("#message", "This slide")


def test_the_page_says_when_the_daemon_is_away_and_goes_on_when_it_is_back(page, daemon, shown):
    daemon.kill()
    page.shows("#offline")
    daemon.start()
    page.until(lambda: not page.find("#offline").is_displayed())
    page.press("a")
    assert shown.decision().outcome == "approved"


def test_a_trays_slide_is_shown_with_its_slot_and_drawn_on_in_its_own_place(page, tmp_path):
    slots = [{"name": "A", "box_px": [0, 0, 750, 250]}, {"name": "B", "box_px": [0, 250, 750, 500]}]
    with reviewing(tmp_path, holder={"slots": slots}) as daemon, Client(daemon.endpoint) as client:
        _, first = client.plan_tray(np.vstack([preview(1, suspects=0), preview(2)]), id="Tray 4")
        page.open(page_of(daemon))
        page.is_ready()
        page.press("e")
        page.stroke(loop_round(SECTION_PX, 50)["outline_px"], WIDTH_PX)
        wait_for(lambda: client.review(first).steps)
        assert page.shows("#title") == "Tray 4, slot B"
        assert is_scanned(client.review(first).plan, [np.add(SECTION_PX, (0, 250))]) == [False]


def test_with_a_login_the_slides_come_after_it(page, tmp_path):
    set_password(tmp_path / "operators.json", "day shift", "correct horse")
    review = {"bind": free_address(), "operators": "operators.json"}
    with reviewing(tmp_path, review=review) as daemon, Client(daemon.endpoint) as client:
        slide = sent(client, 0).slide
        page.open(page_of(daemon))
        page.shows("#who", "Log in")
        page.press(f"day shift{Keys.TAB}correct horse{Keys.ENTER}")
        page.is_ready()
        page.press("a")
        assert wait_for(lambda: client.review(slide.id).slide.decision).by == "day shift"


def test_a_queue_of_2000_slides_opens_with_a_screenful_of_rows(page, daemon, client, tmp_path):
    source = Shelf(Config.load(daemon.config))
    slide, _ = source.read(sent(client, next(SEEDS)).slide.id)
    _, work = (source.folder / f"{slide.id}.jsonl").read_text().splitlines()
    shutil.copy(source.archive(slide.id), tmp_path / "archive")
    (tmp_path / "kept").mkdir()
    for number in range(2000):
        copy = slide.model_copy(update={"id": f"{number:020}", "name": f"Slide {number}"})
        (tmp_path / f"kept/{copy.id}.zip").hardlink_to(tmp_path / "archive")
        (tmp_path / f"kept/{copy.id}.jsonl").write_text(f"{copy.model_dump_json()}\n{work}\n")
    with reviewing(tmp_path, review={"bind": free_address(), "folder": "kept"}) as crowded:
        page.open(page_of(crowded))
        page.is_ready()
        assert (page.shows("#count-waiting"), len(page.all("#slides li"))) == ("2,000", 100)
