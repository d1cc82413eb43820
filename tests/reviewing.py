"""Slides for the tests of review, and a daemon that reads them by their colours, whatever the model would say."""

import http.client
import json
import socket
from contextlib import closing
from dataclasses import replace
from urllib.parse import urlsplit

import numpy as np

from daemons import patched
from helpers import ROOT, ToldDetector, discs
from slidescout.data.reasons import ReasonCode
from slidescout.detection import FoundSlide
from slidescout.files import encode_png
from slidescout.imaging import rescale_labels, scaled_size
from slidescout_sim.review_demo import page_of
from slidescout_sim.scanner.daemon import DaemonProcess

UM_PER_PX = 100
WIDTH_PX = 750
LABEL_PX = 200
GLASS = (235, 235, 235)
STAIN = (190, 110, 180)
FAINT = (215, 200, 210)
INK = (20, 20, 20)
BLACK = (0, 0, 0)
SECTION_PX = (350, 125)
SUSPECTS_PX = [(520, 60), (600, 130), (520, 190)]
SUSPECT_RADII_PX = [16, 14, 12]
JSON = {"Content-Type": "application/json"}
SAFE = {"operators": "o.json", "certificate": "c.pem", "private_key": "k.pem"}


def preview(seed, suspects=3, section=True):
    """With suspects it needs a review. The seed is written on its label."""
    picture = np.full((250, WIDTH_PX, 3), GLASS, np.uint8)
    shape = picture.shape[:2]
    if section:
        picture[discs((*SECTION_PX, 30), shape=shape)] = STAIN
    for centre, radius in list(zip(SUSPECTS_PX, SUSPECT_RADII_PX, strict=True))[:suspects]:
        picture[discs((*centre, radius), shape=shape)] = FAINT
    picture[:, :LABEL_PX] = 250
    writing = np.random.default_rng(seed).random((50, 30)).repeat(3, axis=0).repeat(3, axis=1) < 0.4
    picture[50:200, 50:140][writing] = INK
    return picture


def png(seed, **kind):
    return encode_png(preview(seed, **kind))


class ColourDetector(ToldDetector):
    def __init__(self, is_sure=True):
        self.is_sure = is_sure

    def detect(self, rgb, um_per_px):
        cells = rescale_labels(rgb, scaled_size(rgb, um_per_px / 100))
        label = np.zeros(cells.shape[:2], bool)
        label[:, :LABEL_PX] = self.is_sure

        def of(colour):
            return (cells == colour).all(axis=2)

        planes = {
            "tissue": of(STAIN) * np.uint8(255) + of(FAINT) * np.uint8(110),
            "pen": of(INK) & ~label,
            "not_glass": label,
            "darkness": (255 - cells.astype(int) + 44).clip(64, 255).astype(np.uint8),
        }
        faults = [] if self.is_sure else [ReasonCode.SLIDE_NOT_FOUND.because("not found")]
        if of(BLACK).mean() > 0.5:
            faults = [ReasonCode.TOO_DARK.because("black")]
        detection = ToldDetector(planes).detect(rgb, um_per_px)
        return replace(detection, slide=found_slide(label, self.is_sure), faults=faults)


def found_slide(label, is_sure):
    glass = dict.fromkeys(("whole", "glass", "surely_glass", "may_be_glass", "bare"), ~label)
    nowhere = dict.fromkeys(("bays", "glare"), np.zeros_like(label))
    facts = {"cell_um": 100, "glass_level": 235.0, "slides": 1, "width_um": None, "is_whole": True}
    return FoundSlide(label=label, is_sure=is_sure, is_label_missing=False, **glass, **nowhere, **facts)


BY_COLOUR = f"""
import sys
sys.path.insert(0, {str(ROOT / "tests")!r})
import reviewing, slidescout.planner
slidescout.planner.load_detector = lambda config: reviewing.ColourDetector()
"""


def free_address():
    """For a page that must be at the same address after a restart."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"127.0.0.1:{probe.getsockname()[1]}"


def reviewing(folder, patch="", review=None, service=None, **settings):
    """It runs inside a `with` block, with a page and a watched folder."""
    settings["review"] = {"bind": free_address()} if review is None else review
    settings["service"] = {"settle_seconds": 0.05, **(service or {})}
    return DaemonProcess(
        folder, {"um_per_px": UM_PER_PX, **settings}, watching=True, program=patched(BY_COLOUR + patch)
    )


def sent(client, seed, name=None, **kind):
    """A slide that came over the socket, as its review stands."""
    return client.review(client.plan(preview(seed, **kind), id=name))


def loop_round(centre_px, reach_px, action="add"):
    corners = np.add(centre_px, reach_px * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]))
    return {"action": action, "outline_px": corners.tolist()}


def fetch(daemon, path, body=None, headers=(), tls=None):
    """The response, with its `content` read."""
    address = urlsplit(page_of(daemon)).netloc
    connection = http.client.HTTPSConnection(address, context=tls) if tls else http.client.HTTPConnection(address)
    with closing(connection):
        content = None if body is None else json.dumps(body)
        connection.request("GET" if body is None else "POST", path, content, JSON | dict(headers))
        response = connection.getresponse()
        response.content = response.read()
        return response


def paths_of(slide):
    return ["/api/slides", f"/api/slides/{slide.id}", f"/api/slides/{slide.id}/picture"]


def skip(daemon, slide, headers=(), tls=None):
    body = {"outcome": "skipped", "by": "someone else", "revision": slide.revision}
    return fetch(daemon, f"/api/slides/{slide.id}/decide", body, headers, tls)
