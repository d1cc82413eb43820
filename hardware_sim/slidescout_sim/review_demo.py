"""A daemon with its review page, and a rack of simulated slides for it, about half of them in doubt."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from slidescout import Client
from slidescout.files import encode_jpeg, write_whole
from slidescout_sim.render.slide import SlideSpec, render
from slidescout_sim.scanner.daemon import DaemonProcess
from slidescout_sim.scanner.rack import LOOKS

_USUAL = SlideSpec(camera=LOOKS["back-lit"])
_GRITTY = replace(_USUAL, specimen="biopsy", filthy=True, camera=LOOKS["grey"])  # with no colour, grit may be tissue
_RACK = (
    _GRITTY,
    replace(_USUAL, specimen="section"),
    _GRITTY,
    replace(_USUAL, specimen="tma"),
    replace(_USUAL, specimen="section", filthy=True, camera=LOOKS["grey"]),
    replace(_USUAL, specimen="biopsy"),
    replace(_USUAL, specimen="biopsy", filthy=True, camera=LOOKS["dim and yellow"]),
    replace(_USUAL, specimen="section", camera=replace(_USUAL.camera, exposure=0.02)),  # the lamp has failed
    _GRITTY,
    replace(_USUAL, specimen="section", camera=replace(_USUAL.camera, blur_um=300)),
)
_SLIDES_IN_A_RACK = 20
_PAGE = re.compile(r"the review page is at (\S+)")


def reviewing_daemon(folder: Path, bind: str) -> DaemonProcess:
    settings = {"um_per_px": _USUAL.um_per_px, "review": {"bind": bind}}
    return DaemonProcess(folder, settings, watching=True)


def page_of(daemon: DaemonProcess) -> str:
    """The address of a running daemon's review page."""
    (url,) = _PAGE.findall(daemon.log())
    return str(url)


def load_slides(daemon: DaemonProcess, count: int, seed: int) -> Iterator[str]:
    """Gives each slide's name as it is handed over. They go by the socket and the watched folder in turn."""
    with Client(daemon.endpoint) as client:
        for index in range(count):
            rng = np.random.default_rng([seed, index])
            spec = replace(_RACK[index % len(_RACK)], barcode=f"SIM{rng.integers(10**9):09}")
            preview = render(rng, spec).image
            rack, position = divmod(index, _SLIDES_IN_A_RACK)
            if index % 2:
                name = f"rack{rack + 1}-{position + 1:02}.jpg"
                write_whole(daemon.inbox / name, encode_jpeg(preview))
            else:
                name = f"Rack {rack + 1}, position {position + 1}"
                client.plan(preview, id=name)
            yield name
