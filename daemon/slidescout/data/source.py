"""Which file an answer of the watched folder is for."""

import hashlib
from typing import Self

from slidescout.data.record import Record


class Source(Record):
    size: int
    """In bytes."""
    sha256: str | None
    """Of the file's bytes, in lower-case hex. Null for a file that was not read whole, such as a whole-slide file."""

    @classmethod
    def of(cls, content: bytes) -> Self:
        return cls(size=len(content), sha256=hashlib.sha256(content).hexdigest())

    def stands_for(self, file: "Source") -> bool:
        """Whether an answer with this source is the answer to `file`."""
        return self.size == file.size and self.sha256 in (None, file.sha256)
