"""The daemon's socket and watched folder."""

from pathlib import Path

from pydantic import Field

from slidescout.data.export_formats import ExportFormat
from slidescout.data.record import Record
from slidescout.limits import DEFAULT_ENDPOINT


class Service(Record):
    bind: str = DEFAULT_ENDPOINT
    keys: Path | None = None
    """The folder that `slidescout keys` made. Any address but loopback needs it."""
    queue: int = Field(default=16, ge=1, le=1024)
    """Requests that may wait; more are answered `busy`."""
    watch: Path | None = None
    out: Path | None = None
    exports: tuple[ExportFormat, ...] = ()
    """Written beside each plan of the watched folder."""
    settle_seconds: float = Field(default=0.5, ge=0, le=600)
    """How long a file must stay unchanged, if no event says that its writer closed it."""
    timeout_seconds: float = Field(default=30, gt=0, le=3600)
    """How long a file of the watched folder may take to plan, or stay in its writer's hands, before it is an error."""
