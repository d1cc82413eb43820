"""The files of the kept slides. Each is written whole, so another process may read them while the daemon runs."""

import re
import zlib
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from zipfile import BadZipFile

from pydantic import ValidationError

from slidescout.data.review import KeptSlide
from slidescout.files.write import PARTIAL_PREFIX, write_whole
from slidescout.service.desk.work import Work
from slidescout.settings.config import Config

ID_DIGITS = 20
UNREADABLE = (FileNotFoundError, BadZipFile, zlib.error, ValidationError)
"""What reading a slide raises if its files are missing or damaged."""

_ARCHIVE = ".zip"
_STATE = ".jsonl"  # two lines: the slide, which is all that a start reads, and the work
_UNPUBLISHED = ".unpublished"  # an empty file, until the watched folder has written the decision out
_OUR_FILE = re.compile(rf"([0-9a-f]{{{ID_DIGITS}}})(\{_ARCHIVE}|\{_STATE}|\{_UNPUBLISHED})")
_OWNER_ONLY = 0o700  # the names of files and requests may be case numbers


class Shelf:
    def __init__(self, config: Config) -> None:
        out = config.service.out
        self.folder = config.review.folder or (out / ".slidescout-review" if out else Path("slidescout-review"))

    def make(self) -> None:
        self.folder.mkdir(_OWNER_ONLY, parents=True, exist_ok=True)

    def archive(self, slide_id: str) -> Path:
        return self._path(slide_id, _ARCHIVE)

    def ids(self) -> set[str]:
        """Of every slide that has any file."""
        matches = (_OUR_FILE.fullmatch(path.name) for path in self.folder.iterdir())
        return {match[1] for match in matches if match}

    def is_whole(self, slide_id: str) -> bool:
        return self._path(slide_id, _STATE).exists() and self.archive(slide_id).exists()

    def read_slide(self, slide_id: str) -> KeptSlide:
        with self._path(slide_id, _STATE).open("rb") as lines:
            return KeptSlide.model_validate_json(lines.readline())

    def read(self, slide_id: str) -> tuple[KeptSlide, Work]:
        slide, _, work = self._path(slide_id, _STATE).read_bytes().partition(b"\n")
        return KeptSlide.model_validate_json(slide), Work.model_validate_json(work)

    def write_archive(self, slide_id: str, content: bytes) -> None:
        self.make()  # it may lie in an output folder that has been emptied
        write_whole(self.archive(slide_id), content)

    def write(self, slide: KeptSlide, work: Work) -> None:
        text = f"{slide.model_dump_json()}\n{work.model_dump_json()}\n"
        write_whole(self._path(slide.id, _STATE), text.encode())

    def size_bytes(self, slide_id: str) -> int:
        return sum(self._path(slide_id, suffix).stat().st_size for suffix in (_ARCHIVE, _STATE))

    def written_at(self, slide_id: str) -> datetime:
        return datetime.fromtimestamp(self.archive(slide_id).stat().st_mtime, UTC)

    def is_unpublished(self, slide_id: str) -> bool:
        return self._path(slide_id, _UNPUBLISHED).exists()

    def mark_unpublished(self, slide_id: str) -> None:
        write_whole(self._path(slide_id, _UNPUBLISHED), b"")

    def mark_published(self, slide_id: str) -> None:
        self._path(slide_id, _UNPUBLISHED).unlink(missing_ok=True)

    def remove(self, slide_id: str) -> None:
        """A file that a reader holds open on Windows is left, and goes at the next start."""
        for suffix in (_STATE, _ARCHIVE, _UNPUBLISHED):
            with suppress(OSError):
                self._path(slide_id, suffix).unlink()

    def remove_partial_files(self) -> None:
        for leftover in self.folder.glob(PARTIAL_PREFIX + "*"):
            leftover.unlink()

    def _path(self, slide_id: str, suffix: str) -> Path:
        return self.folder / (slide_id + suffix)
