import pytest

from slidescout.errors import Busy
from slidescout.limits import MAX_QUEUED_BYTES
from slidescout.service.fair_queue import FairQueue


def test_clients_are_taken_in_turn():
    queue = FairQueue(16)
    for client, job in ((b"a", 1), (b"a", 2), (b"a", 3), (b"b", 4), (b"c", 5)):
        queue.put(client, job, 1)
    assert [queue.take() for _ in range(5)] == [1, 4, 5, 2, 3]


def test_an_image_past_the_bound_in_bytes_is_let_in_only_alone():
    queue = FairQueue(16)
    queue.put(b"a", 1, MAX_QUEUED_BYTES + 1)
    with pytest.raises(Busy):
        queue.put(b"b", 2, 1)
