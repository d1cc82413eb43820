"""The review page, and the slides that are kept for it."""

from pathlib import Path

from pydantic import Field

from slidescout.data.record import Record


class ReviewSettings(Record):
    bind: str | None = None
    """HOST:PORT of the page. Any address but loopback needs `operators`, `certificate` and `private_key`."""
    folder: Path | None = None
    """Where the slides are kept."""
    keep_days: float = Field(default=30, gt=0, le=36_500)
    keep_slides: int = Field(default=5000, ge=1, le=100_000)
    keep_gb: float = Field(default=5, gt=0)
    operators: Path | None = None
    """The file that `slidescout operator` made. With it, the page asks for a login."""
    certificate: Path | None = None
    private_key: Path | None = None
    hosts: tuple[str, ...] = ()
    """The names by which browsers reach the page, besides the one in `bind`."""

    @property
    def is_on(self) -> bool:
        """Whether slides are kept. With a folder and no page, they are reviewed over the socket."""
        return self.bind is not None or self.folder is not None
