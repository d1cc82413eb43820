"""Add up a run's scores."""

from collections import Counter, defaultdict, deque
from typing import Literal, NamedTuple

from slidescout.data import Record
from slidescout_sim.scanner.faults import Fault
from slidescout_sim.scoring.scan import Score


class Outcome(Record):
    name: str
    slot: str | None
    specimen: str
    look: str
    fault: Fault | None
    events: list[str]
    verdict: str
    """The plan's."""
    planned_as: str
    reasons: list[str]
    strategies: dict[str, Score]


class ShownSlide(NamedTuple):
    outcome: Outcome
    pictures: dict[str, bytes]
    """JPEGs: the preview, the plan, and each strategy's scan. A long run may have them for only some slides."""


class Totals(Record):
    tissue_in_focus: float
    """Of all the tissue on all slides, by area. So is `tissue_unscanned`."""
    tissue_unscanned: float
    clean_blank_fields: float
    """Of the slides. One with no blank field counts as not clean."""
    scan_seconds: float
    """Over all slides, as are the counts."""
    tiles: int
    focus_points: int
    pieces: int
    lost_pieces: int
    review_share: float
    """Of the slides, by the plan's verdict or the focus surface's. The conventional planners have neither."""

    def described(self) -> dict[str, str]:
        """Each figure as it is shown, under its title."""
        return {
            "Tissue scanned in focus": f"{self.tissue_in_focus:.2%}",
            "Tissue left unscanned": f"{self.tissue_unscanned:.3%}",
            "Pieces lost": f"{self.lost_pieces:,} of {self.pieces:,}",
            "Sent to review": f"{self.review_share:.1%}",
            "Clean blank fields": f"{self.clean_blank_fields:.1%}",
            "Scan time": f"{self.scan_seconds:,.0f} s",
            "Tiles": f"{self.tiles:,}",
            "Focus points": f"{self.focus_points:,}",
        }


class Report(Record):
    simulated: Literal[True] = True
    seed: int
    tissue: str
    slide_count: int
    verdicts: dict[str, int]
    strategies: dict[str, Totals]
    slides: list[Outcome]

    def table(self) -> dict[str, list[str]]:
        """The rows by title, each with a cell for every strategy."""
        rows = defaultdict(list)
        for totals in self.strategies.values():
            for title, cell in totals.described().items():
                rows[title].append(cell)
        return rows


class Tally:
    """Sums over every slide, with the details of the last `kept`."""

    def __init__(self, seed: int, tissue: str, kept: int) -> None:
        self.recent: deque[ShownSlide] = deque(maxlen=kept)
        self._seed = seed
        self._tissue = tissue
        self._sums: dict[str, Counter[str]] = defaultdict(Counter)
        self._verdicts: Counter[str] = Counter()

    def add(self, slide: ShownSlide) -> None:
        self.recent.append(slide)
        self._verdicts[slide.outcome.verdict] += 1
        for name, score in slide.outcome.strategies.items():
            self._sums[name].update(score.model_dump())

    def report(self) -> Report:
        slide_count = self._verdicts.total()
        return Report(
            seed=self._seed,
            tissue=self._tissue,
            slide_count=slide_count,
            verdicts=self._verdicts,
            strategies={name: _totals(sums, slide_count) for name, sums in self._sums.items()},
            slides=[slide.outcome for slide in self.recent],
        )


def _totals(sums: Counter[str], slide_count: int) -> Totals:
    """`sums` are those of the fields of a `Score`."""
    tissue_px = sums["tissue_px"]
    return Totals(
        tissue_in_focus=sums["in_focus_px"] / tissue_px if tissue_px else 1,
        tissue_unscanned=sums["unscanned_px"] / tissue_px if tissue_px else 0,
        clean_blank_fields=sums["blank_is_clean"] / slide_count,
        scan_seconds=round(sums["scan_seconds"], 1),
        tiles=sums["tiles"],
        focus_points=sums["focus_points"],
        pieces=sums["pieces"],
        lost_pieces=sums["lost_pieces"],
        review_share=sums["needs_review"] / slide_count,
    )
