"""The epoch's number, in memory that a data loader's workers share with their parent."""

from collections.abc import Callable
from ctypes import c_int64
from multiprocessing.context import get_spawning_popen
from multiprocessing.sharedctypes import RawValue
from typing import Any


class SharedEpoch:
    """Persistent workers keep their first copy of a dataset, and would otherwise draw one epoch's patches for ever."""

    def __init__(self, cell: c_int64 | int = 0) -> None:
        self.cell = RawValue(c_int64, cell) if isinstance(cell, int) else cell

    def __reduce__(self) -> tuple[Callable[..., "SharedEpoch"], tuple[Any]]:
        """A worker that is being started gets the memory itself. Any other copy gets its own."""
        return SharedEpoch, (self.cell if get_spawning_popen() else self.cell.value,)
