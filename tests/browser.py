"""A real Chromium at the review page, worked as an operator would."""

import os
import shutil
from contextlib import contextmanager

import pytest
from selenium import webdriver
from selenium.common.exceptions import NoSuchElementException, StaleElementReferenceException
from selenium.webdriver import ActionChains
from selenium.webdriver.common.actions import interaction
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput
from selenium.webdriver.common.by import By

from helpers import wait_for
from slidescout.results import wait_for_plan
from slidescout_sim.review_demo import page_of

SCREEN = {"width": 1366, "height": 768, "deviceScaleFactor": 1, "mobile": False}
QUIET = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
)
LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"


def installed(*names):
    if path := next(filter(None, map(shutil.which, names)), None):
        return path
    return pytest.fail(
        f"the review page's tests need {names[0]} on PATH: on Debian, apt-get install chromium chromium-driver",
        pytrace=False,
    )


@contextmanager
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = installed("chromium", "chromium-browser", "google-chrome")
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    for flag in (*QUIET, LOOPBACK_ONLY, *as_root):
        options.add_argument(flag)
    options.accept_insecure_certs = True
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    # With the driver named, Selenium neither looks for one on the network nor reports its use.
    with webdriver.Chrome(options, webdriver.ChromeService(installed("chromedriver"))) as driver:
        driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", SCREEN)
        yield Page(driver)


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, url, operator="Bench 1"):
        """As someone who has given their name before; or, with None, who has not."""
        self.driver.get(url.partition("#")[0] + "static/icon.svg")
        self.driver.execute_script("localStorage.clear()")
        if operator:
            self.driver.execute_script("localStorage['slidescout.operator'] = arguments[0]", operator)
        self.driver.get(url)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def until(self, condition):
        def holds():
            try:
                return condition()
            except (NoSuchElementException, StaleElementReferenceException):
                return False

        return wait_for(holds)

    def shows(self, selector, text=""):
        """Waits for an element to be visible with that in its text, and gives all of its text."""
        self.until(lambda: self.find(selector).is_displayed() and text in self.find(selector).text)
        return self.find(selector).text

    def is_ready(self):
        """Waits until a slide is on the screen, and may be decided on."""
        self.shows("#title")
        self.until(lambda: self.find("#skip").get_attribute("aria-disabled") == "false")

    def click(self, selector):
        self.shows(selector)
        self.find(selector).click()

    def press(self, keys):
        ActionChains(self.driver).send_keys(keys).perform()

    def stroke(self, pixels, image_width, kind=interaction.POINTER_MOUSE):
        """Press, pass through these pixels of the preview, and let go. One pixel is a tap."""
        picture = self.find("#map img").rect
        scale = picture["width"] / image_width
        first, *rest = [(picture["x"] + (x + 0.5) * scale, picture["y"] + (y + 0.5) * scale) for x, y in pixels]
        actions = ActionBuilder(self.driver, mouse=PointerInput(kind, kind), duration=0)
        actions.pointer_action.move_to_location(*map(round, first)).pointer_down()
        for place in rest:
            actions.pointer_action.move_to_location(*map(round, place))
        actions.pointer_action.pointer_up()
        actions.perform()

    def errors(self):
        """Those that the console has had since the last call. Only the picture in `open` asks for a favicon."""
        messages = [entry["message"] for entry in self.driver.get_log("browser")]
        return [message for message in messages if "favicon.ico" not in message]


def approve_a_dirty_slide_across_a_restart(page, daemon, content, tissue_px):
    """Gives the approved plan, as the watched folder has it. `tissue_px` lies well inside a piece of tissue."""
    (daemon.inbox / "dirty.png").write_bytes(content)
    first = wait_for_plan(daemon.out, "dirty.png", content)
    assert first.verdict == "review"
    width, _ = first.image_size
    page.open(page_of(daemon))
    page.is_ready()

    x, y = tissue_px
    reach = 1500 / first.px_to_um[0][0]
    page.press("w")
    page.stroke([(x - reach, y - reach), (x + reach, y - reach), (x + reach, y + reach), (x - reach, y + reach)], width)
    page.until(page.find("#undo").is_enabled)
    tiles = page.shows("#tile-count")
    page.click(".all .dismiss")
    page.until(lambda: page.shows("#tile-count") != tiles)
    tiles = page.shows("#tile-count")

    daemon.crash_and_restart()
    page.driver.refresh()
    page.is_ready()
    assert page.shows("#tile-count") == tiles
    page.press("a")
    page.shows("#message", "Nothing is waiting")
    daemon.crash_and_restart()
    wait_for(lambda: wait_for_plan(daemon.out, "dirty.png", content).review)
    return wait_for_plan(daemon.out, "dirty.png", content)
