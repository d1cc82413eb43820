"""What review costs a plan, how fast a correction shows, and how fast a long queue opens.

python benchmarks/review.py

It needs the dev extra and Chromium, as the tests do.
"""

import sys
import tempfile
import time
from itertools import count, islice
from pathlib import Path

import numpy as np
from common import Daemon, show

from slidescout import Client, Config, Planner
from slidescout.service.desk.shelf import Shelf
from slidescout_sim.render.slide import SlideSpec, render
from slidescout_sim.review_demo import page_of
from slidescout_sim.scanner.rack import LOOKS

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from browser import chromium

SLIDES = 12
CORRECTIONS = 10
QUEUE = 2000
PAUSE_SECONDS = 0.3  # a scanner takes far longer between previews
SETTINGS = {"um_per_px": SlideSpec().um_per_px}
WITH_PAGE = SETTINGS | {"review": {"bind": "127.0.0.1:0"}}

# Each gives the milliseconds until the frame after the page has changed.
KEY_TO_FRAME = """
const [key, done] = arguments;
const start = performance.now();
const observer = new MutationObserver(() => {
  observer.disconnect();
  requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
});
observer.observe(document.getElementById("scan-time"), { childList: true });
document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
"""
LOAD_TO_FRAME = """
const [selector, done] = arguments;
const look = () => (document.querySelector(selector) ? done(performance.now()) : requestAnimationFrame(look));
look();
"""


def filthy_previews():
    """Those that go to review, with suspects enough to dismiss."""
    planner = Planner()
    for seed in count():
        preview = render(np.random.default_rng(seed), SlideSpec("biopsy", filthy=True, camera=LOOKS["grey"])).image
        plan = planner.plan(preview, **SETTINGS)
        if any(reason.code == "heavy_dirt" and len(reason.suspects) > 2 * CORRECTIONS for reason in plan.reasons):
            yield preview


def time_plans(plain, reviewing, previews):
    """In turn, so that both meet the same machine."""
    times_ms = {plain: [], reviewing: []}
    for preview in previews:
        for daemon, own_ms in times_ms.items():
            with Client(daemon.endpoint) as client:
                client.status()
                start = time.perf_counter()
                client.plan(preview)
                own_ms.append(1000 * (time.perf_counter() - start))
            time.sleep(PAUSE_SECONDS)
    show("A filthy 4 MP frame, round trip", np.median(times_ms[plain]))
    show("The same, while slides are kept for review", np.median(times_ms[reviewing]))
    show("Resident memory with no review", plain.memory_mb(), "MB")
    show("Resident memory while slides are kept", reviewing.memory_mb(), "MB")


def page_cpu_seconds(page):
    """Of the page's own thread: scripts, layout and drawing."""
    page.driver.execute_cdp_cmd("Performance.enable", {})
    metrics = page.driver.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
    return next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")


def time_corrections(page, daemon):
    page.open(page_of(daemon))
    page.is_ready()
    cpu_before = daemon.cpu_seconds()
    page_cpu_before = page_cpu_seconds(page)
    times_ms = [page.driver.execute_async_script(KEY_TO_FRAME, "d") for _ in range(CORRECTIONS)]
    show("Dismissing a suspect, from the key to the new plan on the screen", np.median(times_ms))
    show("The same, at worst", max(times_ms))
    show("The daemon's CPU time for that", 1000 * (daemon.cpu_seconds() - cpu_before) / CORRECTIONS)
    show("The page's CPU time for that", 1000 * (page_cpu_seconds(page) - page_cpu_before) / CORRECTIONS)
    show("Approving, to the next slide on the screen", page.driver.execute_async_script(KEY_TO_FRAME, "a"))


def fill_queue(daemon):
    """With copies of a waiting slide. The daemon must be stopped."""
    shelf = Shelf(Config.load(daemon.config))
    kept = [shelf.read(slide_id) for slide_id in shelf.ids()]
    slide, work = next((slide, work) for slide, work in kept if slide.state == "waiting")
    for number in range(QUEUE - len(kept)):
        copy = slide.model_copy(update={"id": f"{number:020}", "name": f"Copy {number}"})
        shelf.archive(copy.id).hardlink_to(shelf.archive(slide.id))
        shelf.write(copy, work)


def time_queue(page, daemon):
    page.driver.get("about:blank")
    cpu_before = daemon.cpu_seconds()
    page.driver.get(page_of(daemon))
    opening_ms = page.driver.execute_async_script(LOAD_TO_FRAME, ".card")
    show(f"Opening a queue of {QUEUE:,} slides, to its first slide on the screen", opening_ms)
    show("The daemon's CPU time for that", 1000 * (daemon.cpu_seconds() - cpu_before))
    show("The page's CPU time for that", 1000 * page_cpu_seconds(page))


def main(folder):
    previews = list(islice(filthy_previews(), SLIDES))
    reviewing = Daemon(folder / "reviewing", WITH_PAGE)
    with reviewing:
        with Daemon(folder / "plain", SETTINGS) as plain:
            time_plans(plain, reviewing, previews)
        with chromium() as page:
            time_corrections(page, reviewing)
            show("Resident memory with the page in use", reviewing.memory_mb(), "MB")
            reviewing.kill()
            fill_queue(reviewing)
            reviewing.start()
            time_queue(page, reviewing)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
