"""Add up a run's scores."""

from collections import Counter, defaultdict, deque
from typing import Literal

from slidescout.data import Record
from slidescout_sim.scanner.faults import Fault
from slidescout_sim.scoring.scan import Score


class Outcome(Record):
    name: str
    specimen: str
    look: str
    fault: Fault | None
    events: list[str]
    verdict: str
    planned_as: str
    reasons: list[str]
    strategies: dict[str, Score]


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


class Report(Record):
    simulated: Literal[True] = True
    seed: int
    tissue: str
    slide_count: int
    verdicts: dict[str, int]
    strategies: dict[str, Totals]
    slides: list[Outcome]


class Tally:
    """Sums over every slide, with the details of the last `kept`."""

    def __init__(self, seed: int, tissue: str, kept: int) -> None:
        self._seed, self._tissue = seed, tissue
        self._sums: dict[str, Counter[str]] = defaultdict(Counter)
        self._verdicts: Counter[str] = Counter()
        self.recent: deque[tuple[Outcome, dict[str, bytes]]] = deque(maxlen=kept)

    def add(self, outcome: Outcome, pictures: dict[str, bytes]) -> None:
        self.recent.append((outcome, pictures))
        self._verdicts[outcome.verdict] += 1
        for name, score in outcome.strategies.items():
            self._sums[name].update(score.model_dump())

    def report(self) -> Report:
        count = self._verdicts.total()
        strategies = {
            name: Totals(
                tissue_in_focus=sums["in_focus_px"] / sums["tissue_px"] if sums["tissue_px"] else 1,
                tissue_unscanned=sums["unscanned_px"] / max(sums["tissue_px"], 1),
                clean_blank_fields=sums["blank_is_clean"] / count,
                scan_seconds=round(sums["scan_seconds"], 1),
                tiles=sums["tiles"],
                focus_points=sums["focus_points"],
            )
            for name, sums in self._sums.items()
        }
        slides = [outcome for outcome, _ in self.recent]
        return Report(
            seed=self._seed,
            tissue=self._tissue,
            slide_count=count,
            verdicts=self._verdicts,
            strategies=strategies,
            slides=slides,
        )
