"""report.html: one page that needs no other file."""

import base64
from collections.abc import Sequence

import jinja2

from slidescout_sim.scoring.report import Report, ShownSlide

_TITLES = {
    "slidescout": "SlideScout",
    "otsu": "Otsu, bounding box",
    "otsu_tiles": "Otsu, its own tiles",
    "truth": "SlideScout, given the true masks",
    "preview": "Preview",
    "plan": "SlideScout's plan",
    "stitched": "SlideScout's saved tiles, laid at their positions",
}

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("slidescout_sim.scoring", "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["base64"] = lambda data: base64.b64encode(data).decode()


def render_page(report: Report, slides: Sequence[ShownSlide]) -> bytes:
    template = _TEMPLATES.get_template("report.html.j2")
    tray = [slide for slide in slides if "stitched" in slide.pictures]
    return template.render(report=report, slides=slides, tray=tray, titles=_TITLES).encode()
