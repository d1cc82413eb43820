"""How a scan tells of its progress."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

Advance = Callable[[], None]
Progress = Callable[[str, int], AbstractContextManager[Advance]]
"""Given a title and a count of steps, it gives a function that counts one."""


def no_progress(title: str, steps: int) -> AbstractContextManager[Advance]:
    return nullcontext(lambda: None)
