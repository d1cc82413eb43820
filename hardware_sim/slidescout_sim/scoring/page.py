"""report.html: one page that needs no other file."""

import base64
from collections.abc import Callable, Iterable
from html import escape

from slidescout_sim.scoring.report import Outcome, Report, Totals
from slidescout_sim.scoring.scan import Score

_TITLES = {"slidescout": "SlideScout", "otsu": "Conventional (Otsu)", "preview": "Preview", "plan": "SlideScout's plan"}
ROWS: dict[str, Callable[[Totals], str]] = {
    "Tissue scanned in focus": lambda t: f"{t.tissue_in_focus:.2%}",
    "Tissue left unscanned": lambda t: f"{t.tissue_unscanned:.3%}",
    "Clean blank fields": lambda t: f"{t.clean_blank_fields:.1%}",
    "Scan time": lambda t: f"{t.scan_seconds:,.0f} s",
    "Tiles": lambda t: f"{t.tiles:,}",
    "Focus points": lambda t: f"{t.focus_points:,}",
}
_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; margin: 2rem auto; max-width: 92rem; padding: 0 1rem; color: #1d2127 }
table { border-collapse: collapse } th, td { padding: .3rem 1rem; border-bottom: 1px solid #d5d9df; text-align: right }
th:first-child { text-align: left; padding-left: 0 } h2 { margin: 2rem 0 .3rem; font-size: 1.1rem }
h2 small, figcaption, li { color: #555d68; font-weight: normal } ul { margin: .3rem 0 } figure { margin: 0 }
.pictures { display: grid; gap: .8rem; grid-template-columns: repeat(auto-fit, minmax(min(32rem, 100%), 1fr)) }
img { width: 100%; display: block } b { color: #1d2127 }
"""


def _describe(score: Score) -> str:
    focus = f"{score.in_focus_px / score.tissue_px:.1%} in focus, " if score.tissue_px else ""
    return f"{focus}blank field {'clean' if score.blank_is_clean else 'not clean'}, {score.scan_seconds:.0f} s"


def _slide(outcome: Outcome, pictures: dict[str, bytes]) -> str:
    figures = "".join(
        f'<figure><img alt="{escape(_TITLES[name])}" src="data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}">'
        f"<figcaption><b>{escape(_TITLES[name])}</b> "
        f"{_describe(outcome.strategies[name]) if name in outcome.strategies else ''}</figcaption></figure>"
        for name, jpeg in pictures.items()
    )
    about = f"{outcome.specimen}, {outcome.look} camera" + (f", fault: {outcome.fault}" if outcome.fault else "")
    notes = "".join(f"<li>{escape(note)}</li>" for note in outcome.events + outcome.reasons)
    heading = f"<h2>{escape(outcome.name)}: {escape(outcome.verdict)} <small>{escape(about)}</small></h2>"
    return f'<section>{heading}<ul>{notes}</ul><div class="pictures">{figures}</div></section>'


def render_page(report: Report, slides: Iterable[tuple[Outcome, dict[str, bytes]]]) -> bytes:
    head = "".join(f"<th>{_TITLES[name]}</th>" for name in report.strategies)
    rows = "".join(
        f"<tr><th>{title}</th>{''.join(f'<td>{show(totals)}</td>' for totals in report.strategies.values())}</tr>"
        for title, show in ROWS.items()
    )
    verdicts = ", ".join(f"{count} {verdict}" for verdict, count in report.verdicts.items())
    return f"""<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>SlideScout: simulated scans</title><style>{_STYLE}</style><h1>SlideScout: simulated scans</h1>
<p>{report.slide_count} simulated slides, seed {report.seed}, tissue: {escape(report.tissue)}.
Verdicts: {escape(verdicts)}. No figure here comes from a real scanner.</p>
<table><tr><th></th>{head}</tr>{rows}</table>
<p>In each scan, dark is not scanned, red is tissue left out, and amber is tissue out of focus.
Whatever lay in the blank field shows as a bright mark on every tile. Labels are hidden.</p>
{"".join(_slide(*slide) for slide in slides)}</html>""".encode()
