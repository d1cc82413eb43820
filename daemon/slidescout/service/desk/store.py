"""The kept slides: their list in memory, one change at a time, and the bounds on their size and age."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from slidescout.data.plan import Plan
from slidescout.data.review import KeptSlide, Reviews
from slidescout.errors import BadRequest, BadSettings
from slidescout.service.activity import log
from slidescout.service.desk import archive
from slidescout.service.desk.hiding import Unlabelled
from slidescout.service.desk.shelf import UNREADABLE, Shelf
from slidescout.service.desk.work import Work
from slidescout.settings.config import Config

_LOCK_FILE = "lock.db"
_UNPACKED_SLIDES = 2  # each holds its preview's pixels
_BYTES_PER_GB = 1e9


class NotKept(BadRequest):
    def __init__(self) -> None:
        super().__init__("no such slide is kept: it may be too old, or have been planned while review was off")


class Conflict(BadRequest):
    """The slide is no longer as the caller last saw it."""


class Store:
    """Threads may share it. Reading waits for no writer."""

    def __init__(self, config: Config) -> None:
        self.shelf = Shelf(config)
        self._settings = config.review
        self._slides: dict[str, KeptSlide] = {}
        self._sizes_bytes: dict[str, int] = {}
        self._unpublished: set[str] = set()
        self._writing = threading.RLock()
        self._unpacked = lru_cache(_UNPACKED_SLIDES)(self._unpack)
        self._claim = _claim(self.shelf)
        self._load()
        self._revision = max((slide.revision for slide in self._slides.values()), default=0)
        self.prune()

    def close(self) -> None:
        self._claim.close()

    def get(self, slide_id: str) -> KeptSlide | None:
        return self._slides.get(slide_id)

    def slides(self) -> list[KeptSlide]:
        return list(self._slides.copy().values())

    def changed_after(self, revision: int) -> Reviews:
        latest = self._revision  # read first, so that a change made meanwhile comes twice, and not never
        slides = self.slides()
        changed = sorted((slide for slide in slides if slide.revision > revision), key=lambda slide: slide.revision)
        return Reviews(revision=latest, count=len(slides), slides=changed)

    def read(self, slide_id: str) -> tuple[KeptSlide, Work]:
        with self._reading(slide_id):
            return self.shelf.read(slide_id)

    def picture(self, slide_id: str) -> bytes:
        with self._reading(slide_id):
            return archive.read_picture(self.shelf.archive(slide_id))

    def first_plan(self, slide_id: str) -> Plan:
        with self._reading(slide_id):
            return archive.read_first_plan(self.shelf.archive(slide_id))

    def unlabelled(self, slide: KeptSlide) -> Unlabelled:
        return self._unpacked(slide.id, slide.arrived)

    def add(self, slide: KeptSlide, work: Work, packed: bytes) -> None:
        """It takes the place of any slide of its id, unless someone has worked on that."""
        with self._writing:
            earlier = self.get(slide.id)
            if earlier and earlier.changed_by:
                return
            self.shelf.write_archive(slide.id, packed)
            self._write(slide, work)
            self.prune()

    def change(self, slide: KeptSlide, work: Work, to_publish: bool = False) -> KeptSlide:
        """`slide` has the revision that the change was made to. If another has come first, nothing is written."""
        with self._writing:
            check_revision(self.get(slide.id), slide.revision)
            if to_publish:  # first, so that no kill can part a decision from its mark
                self.shelf.mark_unpublished(slide.id)
            changed = self._write(slide, work)
            if to_publish:
                self._unpublished.add(slide.id)
            return changed

    def set_replaced(self, slide_id: str, is_replaced: bool) -> None:
        with self._writing:
            slide, work = self.read(slide_id)
            self._write(slide.model_copy(update={"state": "replaced" if is_replaced else work.state}), work)

    def unpublished(self) -> set[str]:
        return self._unpublished.copy()

    def mark_published(self, slide: KeptSlide) -> None:
        """Unless it has changed again meanwhile."""
        with self._writing:
            if self.get(slide.id) == slide:
                self.shelf.mark_published(slide.id)
                self._unpublished.discard(slide.id)

    def prune(self) -> None:
        """Remove what is too old. Then make room, at the cost of an unfinished slide only if there is no other."""
        with self._writing:
            oldest_kept = self._oldest_kept()
            for slide in self.slides():
                if slide.arrived < oldest_kept:
                    self._remove(slide)
            while self._is_overfull():
                self._remove(min(self.slides(), key=self._worth_keeping))

    def _oldest_kept(self) -> datetime:
        return datetime.now(UTC) - timedelta(days=self._settings.keep_days)

    def _is_overfull(self) -> bool:
        size_gb = sum(self._sizes_bytes.values()) / _BYTES_PER_GB
        return len(self._slides) > self._settings.keep_slides or size_gb > self._settings.keep_gb

    def _worth_keeping(self, slide: KeptSlide) -> tuple[bool, bool, bool, datetime]:
        return slide.id in self._unpublished, slide.state == "waiting", slide.decision is not None, slide.arrived

    def _load(self) -> None:
        self.shelf.remove_partial_files()
        for slide_id in self.shelf.ids():
            if not self.shelf.is_whole(slide_id):  # the daemon died as it came or went
                self.shelf.remove(slide_id)
                continue
            try:
                self._slides[slide_id] = self.shelf.read_slide(slide_id)
            except UNREADABLE:
                self._set_aside(slide_id)
                if self.shelf.written_at(slide_id) < self._oldest_kept():
                    self.shelf.remove(slide_id)
                continue
            self._sizes_bytes[slide_id] = self.shelf.size_bytes(slide_id)
            if self.shelf.is_unpublished(slide_id):
                self._unpublished.add(slide_id)

    def _write(self, slide: KeptSlide, work: Work) -> KeptSlide:
        # Microseconds, so that revisions go on rising after a restart, even if the last slide to change has gone.
        revision = max(self._revision + 1, time.time_ns() // 1000)
        slide = slide.model_copy(update={"revision": revision})
        self.shelf.write(slide, work)
        self._sizes_bytes[slide.id] = self.shelf.size_bytes(slide.id)
        self._slides[slide.id] = slide
        self._revision = revision
        return slide

    def _remove(self, slide: KeptSlide) -> None:
        if slide.state == "waiting":
            log.warning(
                "slide %s is no longer kept, though nobody reviewed it: it is too old, or room ran out", slide.id
            )
        self._forget(slide.id)
        self.shelf.remove(slide.id)

    def _set_aside(self, slide_id: str) -> None:
        """Its files stay for their time, since another version may be able to read them."""
        log.warning("slide %s cannot be reviewed: its files in the review folder are missing or damaged", slide_id)
        self._forget(slide_id)

    def _forget(self, slide_id: str) -> None:
        with self._writing:
            self._slides.pop(slide_id, None)
            self._sizes_bytes.pop(slide_id, None)
            self._unpublished.discard(slide_id)

    def _unpack(self, slide_id: str, _arrived: datetime) -> Unlabelled:
        """The time tells the cache that a slide has gone and come again."""
        with self._reading(slide_id):
            return archive.unpack(self.shelf.archive(slide_id))

    @contextmanager
    def _reading(self, slide_id: str) -> Iterator[None]:
        if slide_id not in self._slides:
            raise NotKept
        try:
            yield
        except UNREADABLE:
            if slide_id in self._slides:
                self._set_aside(slide_id)
            raise NotKept from None


def check_revision(slide: KeptSlide | None, revision: int) -> None:
    if slide is None:
        raise NotKept
    if slide.revision != revision:
        raise Conflict("the slide has changed since that revision, so nothing was done: look at it again")


def _claim(shelf: Shelf) -> sqlite3.Connection:
    """Keeps a second daemon out until it is closed. SQLite's lock ends with the process, on every system."""
    refusal = f"cannot keep slides in {shelf.folder} (review.folder)"
    try:
        shelf.make()
        claim = sqlite3.connect(shelf.folder / _LOCK_FILE, timeout=1)
        claim.execute("BEGIN EXCLUSIVE")
    except OSError as error:
        raise BadSettings(f"{refusal}: {error.strerror}") from None
    except sqlite3.Error as error:
        cause = "another daemon is using it" if error.sqlite_errorcode == sqlite3.SQLITE_BUSY else error
        raise BadSettings(f"{refusal}: {cause}") from None
    return claim
