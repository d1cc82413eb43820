"""Keep numpy's linear algebra on one thread for the length of a fit.

The fit's matrices are small, and OpenBLAS's threads spin while they wait for each other. On a machine that is busy
scanning, that makes a fit many times slower than one thread would be.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_LOCK = threading.Lock()  # the limit is the whole process's, and two fits at once would restore each other's


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    with _LOCK, _thread_pools().limit(limits=1, user_api="blas"):
        yield
