"""The watched folder's dealings with the review desk. They run on the folder's thread, which alone writes answers."""

import os
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from slidescout.data.options import PlanOptions
from slidescout.data.plan import Plan
from slidescout.errors import SlideScoutError, describe
from slidescout.planner import Analysis
from slidescout.results import answers
from slidescout.service.desk.desk import Desk, Opened
from slidescout.service.desk.intake import Arrival
from slidescout.service.desk.store import NotKept
from slidescout.service.state import State
from slidescout.service.watch.attempts import Result
from slidescout.service.watch.inputs import version_of

_RETRY_SECONDS = 1.0


class ReviewedAnswers:
    def __init__(self, watch: Path, out: Path, desk: Desk, state: State) -> None:
        self._watch = watch
        self._out = out
        self._desk = desk
        self._state = state
        self._retry_at: dict[str, float] = {}
        """For each slide whose decision could not be written."""

    def before_delivery(self, name: str, result: Result) -> Result:
        """A slide that needs a person is kept first, so that no kill can leave it answered and not in the queue.

        One that was decided on before gets its decision back.
        """
        arrival = _arrival(name, result)
        if arrival.needs_a_person():
            self._desk.intake.keep(arrival)
        decided = [self._as_decided(arrival, analysis) for analysis in result.analyses]
        if not any(decided):
            return result
        analyses = [old or new for old, new in zip(decided, result.analyses, strict=True)]
        config = self._state.planner.config
        files = answers.tray_files(analyses, config.service.exports, config, result.source)
        return result._replace(outcome=[analysis.plan for analysis in analyses], files=files)

    def after_delivery(self, name: str, result: Result) -> None:
        self._desk.intake.keep(_arrival(name, result))

    def publish_decisions(self) -> None:
        """One that cannot be written yet holds up no other work."""
        unpublished = self._desk.store.unpublished()
        self._retry_at = {slide_id: due for slide_id, due in self._retry_at.items() if slide_id in unpublished}
        for slide_id in unpublished:
            if time.monotonic() >= self._retry_at.get(slide_id, 0):
                self._try_to_publish(slide_id)

    def _try_to_publish(self, slide_id: str) -> None:
        try:
            opened = self._desk.open(slide_id)
            if self._publish(opened):
                self._desk.store.mark_published(opened.slide)
                return
        except (OSError, SlideScoutError) as error:
            if slide_id not in self._retry_at:
                cause = error.strerror if isinstance(error, OSError) else describe(error)  # without the file's name
                self._state.activity.note_trouble(f"the decision on slide {slide_id} cannot be written yet: {cause}")
        self._retry_at[slide_id] = time.monotonic() + _RETRY_SECONDS

    def _publish(self, opened: Opened) -> bool:
        """Gives False while the file awaits its answer: only that will show whether it is still this slide."""
        slide, work = opened
        if slide.state == "replaced" or not (work.decision and work.file_name_hex):
            return True
        name = os.fsdecode(bytes.fromhex(work.file_name_hex))
        present = answers.read_plan(self._out, name, slide.slot)
        if present is None and version_of(self._watch, name):
            return False
        if present and present.hashes.image != slide.image:
            return True
        analysis = _with_barcode(self._desk.analysis(opened), present)
        source = present.source if present else work.draft.source
        config = self._state.planner.config
        files = answers.tray_files([analysis], config.service.exports, config, source)
        answers.publish_slot(self._out, name, analysis.plan, files)
        return True

    def _as_decided(self, arrival: Arrival, fresh: Analysis) -> Analysis | None:
        slide = self._desk.store.get(arrival.id_of(fresh.plan))
        if slide and slide.decision:
            with suppress(NotKept):
                return _with_barcode(self._desk.analysis(self._desk.open(slide.id)), fresh.plan)
        return None


def _arrival(name: str, result: Result) -> Arrival:
    return Arrival("folder", name, list(result.analyses), PlanOptions(), result.source)


def _with_barcode(analysis: Analysis, answered: Plan | None) -> Analysis:
    """The desk keeps none, so it comes from the folder's own plan of the same picture."""
    barcode = answered.barcode if answered else None
    return replace(analysis, plan=analysis.plan.model_copy(update={"barcode": barcode}))
