"""Put each planned slide in the store."""

import os
import threading
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

import xxhash

from slidescout.data.options import PlanOptions
from slidescout.data.plan import Hashes, Plan
from slidescout.data.reasons import ReasonCode, needs_a_person
from slidescout.data.review import Interface, KeptSlide
from slidescout.data.source import Source
from slidescout.errors import Busy, printable
from slidescout.planner import Analysis
from slidescout.service.activity import Activity, log
from slidescout.service.desk import archive
from slidescout.service.desk.hiding import without_label
from slidescout.service.desk.shelf import ID_DIGITS
from slidescout.service.desk.store import NotKept, Store
from slidescout.service.desk.work import Work
from slidescout.service.fair_queue import FairQueue

_MOST_PENDING = 64  # one lane may use half of this, and half of MAX_QUEUED_BYTES
_ONE_LANE = b""
_REPLY_FIRST_SECONDS = 0.01  # the plan's reply is being written, and should not share the interpreter
_LONGEST_WAIT_SECONDS = 5
_PRUNE_EVERY_SECONDS = 60


class Arrival(NamedTuple):
    """One preview, with a slide for each slot."""

    interface: Interface
    name: str | None
    """The file's name, or the request's id."""
    analyses: list[Analysis]
    options: PlanOptions
    source: Source | None = None

    def id_of(self, plan: Plan) -> str:
        if self.interface == "socket":
            return socket_slide_id(plan.hashes, plan.slot)
        return _digest(self.interface, self.name, plan.hashes.image, plan.slot)  # a decision outlasts the settings

    def ids(self) -> set[str]:
        return {self.id_of(analysis.plan) for analysis in self.analyses}

    def needs_a_person(self) -> bool:
        return any(needs_a_person(analysis.plan.verdict) for analysis in self.analyses)


def socket_slide_id(hashes: Hashes, slot: str | None) -> str:
    """The same pixels, planned in the same way, are the same slide, however often they are sent."""
    return _digest("socket", hashes.image, hashes.model, hashes.settings, slot)


def _digest(*parts: str | None) -> str:
    return xxhash.xxh3_128_hexdigest(ascii(parts).encode())[:ID_DIGITS]


class Intake:
    """A slide that cannot be kept is reported, and costs no plan."""

    def __init__(self, store: Store, activity: Activity) -> None:
        self._store = store
        self._activity = activity
        self._queue: FairQueue[Arrival] = FairQueue(_MOST_PENDING)
        self._pending_ids: set[str] = set()
        self._kept = threading.Condition()
        self._closed = threading.Event()
        self._is_overrun = False
        self.workers = [
            threading.Thread(target=self._keep_pending, name="intake", daemon=True),
            threading.Thread(target=self._prune_now_and_then, name="pruning", daemon=True),
        ]
        for worker in self.workers:
            worker.start()

    def keep(self, arrival: Arrival) -> None:
        try:
            if arrival.interface == "folder":
                self._mark_replaced(arrival)
            for analysis in arrival.analyses:
                if self._is_news(arrival.id_of(analysis.plan), analysis.plan):
                    self._add(arrival, analysis)
        except OSError as error:
            self._activity.note_trouble(f"a slide could not be kept for review: {error.strerror}")
        except Exception:
            log.exception("a slide could not be kept for review")

    def keep_later(self, arrival: Arrival) -> None:
        """Returns at once, unless previews come faster than they can be kept, and this one needs a person."""
        size_bytes = sum(analysis.sighting.rgb.nbytes for analysis in arrival.analyses)
        try:
            with self._kept:
                self._queue.put(_ONE_LANE, arrival, size_bytes)
                self._pending_ids |= arrival.ids()
        except Busy:
            self._overrun_by(arrival)

    def wait_for(self, slide_id: str) -> None:
        """Until it is in the store, if it is on its way there."""
        with self._kept:
            self._kept.wait_for(lambda: slide_id not in self._pending_ids, _LONGEST_WAIT_SECONDS)

    def close(self) -> None:
        self._closed.set()
        left = self._queue.close()
        for worker in self.workers:
            worker.join()
        for arrival in left:
            self.keep(arrival)

    def _overrun_by(self, arrival: Arrival) -> None:
        if arrival.needs_a_person():
            self.keep(arrival)
        elif not self._is_overrun:
            self._is_overrun = True
            log.warning("previews come faster than they can be kept, so some that need no review are not")

    def _keep_pending(self) -> None:
        while arrival := self._queue.take():
            if not len(self._queue):
                self._is_overrun = False
                self._closed.wait(_REPLY_FIRST_SECONDS)
            self.keep(arrival)
            with self._kept:
                self._pending_ids -= arrival.ids()
                self._kept.notify_all()
            del arrival  # or an idle daemon would hold the last preview, with its label

    def _prune_now_and_then(self) -> None:
        while not self._closed.wait(_PRUNE_EVERY_SECONDS):
            self._store.prune()

    def _is_news(self, slide_id: str, plan: Plan) -> bool:
        """A file that is planned again with other settings takes its own place, unless someone has worked on it."""
        try:
            slide, work = self._store.read(slide_id)
        except NotKept:
            return True
        return slide.changed_by is None and work.draft.hashes != plan.hashes

    def _mark_replaced(self, arrival: Arrival) -> None:
        """A file's name can pass to another image, and come back."""
        name = printable(arrival.name)
        ids = arrival.ids()
        for slide in self._store.slides():
            is_replaced = slide.id not in ids
            if slide.interface == "folder" and slide.name == name and is_replaced != (slide.state == "replaced"):
                with suppress(NotKept):
                    self._store.set_replaced(slide.id, is_replaced)

    def _add(self, arrival: Arrival, analysis: Analysis) -> None:
        unlabelled = without_label(analysis)
        plan = unlabelled.untraced(analysis.plan).model_copy(update={"source": arrival.source})
        file_name = arrival.name if arrival.interface == "folder" else None
        work = Work(
            first_options=PlanOptions(**{key: getattr(arrival.options, key) for key in PlanOptions.model_fields}),
            first_verdict=plan.verdict,
            file_name_hex=os.fsencode(file_name).hex() if file_name else None,
            draft=plan,
        )
        codes = [reason.code for reason in plan.reasons if ReasonCode(reason.code).verdict != "ok"]
        slide = KeptSlide(
            id=arrival.id_of(plan),
            revision=0,
            state=work.state,
            interface=arrival.interface,
            name=printable(arrival.name) if arrival.name else None,
            slot=plan.slot,
            image=plan.hashes.image,
            arrived=datetime.now(UTC),
            verdict=plan.verdict,
            reasons=codes,
        )
        self._store.add(slide, work, archive.pack(unlabelled, plan))
