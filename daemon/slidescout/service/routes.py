"""The way back to the client that sent a request."""

from collections import Counter
from typing import NamedTuple

import zmq

_LONGEST_ROUTE = 8  # frames


class Route(NamedTuple):
    frames: list[bytes]
    """What a reply must start with."""
    connection: bytes
    """Tells apart two connections that are open at once, even if they have one routing id."""

    @property
    def client(self) -> bytes:
        """The routing id."""
        return self.frames[0]


def split_route(frames: list[zmq.Frame]) -> tuple[Route, list[memoryview]]:
    """A message's route, and its body."""
    length = _route_length(frames)
    descriptor = frames[-1].get(zmq.SRCFD)
    route = Route([frame.bytes for frame in frames[:length]], str(descriptor).encode())
    return route, [frame.buffer for frame in frames[length:]]


def _route_length(frames: list[zmq.Frame]) -> int:
    """REQ ends its route with an empty frame, which may follow a request id or proxies. DEALER sends none."""
    last = len(frames) - 1
    for index, frame in enumerate(frames[1:_LONGEST_ROUTE], 1):
        may_be_an_image = index == last and index > 1  # a DEALER's empty image, after its header
        if not len(frame) and not may_be_an_image:
            return index + 1
    return 1


class OwedReplies:
    """A new connection can take over a routing id. It must not be handed the plan that the old one asked for."""

    def __init__(self) -> None:
        self._counts: Counter[bytes] = Counter()
        self._connections: dict[bytes, bytes] = {}
        """The latest of each client that is owed a reply."""

    def add(self, route: Route) -> None:
        self._counts[route.client] += 1
        self._connections[route.client] = route.connection

    def heard_from(self, route: Route) -> None:
        if route.client in self._connections:
            self._connections[route.client] = route.connection

    def settle(self, client: bytes, connection: bytes) -> bool:
        """Strike one reply off. Gives whether the connection that asked for it still has the routing id."""
        is_current = self._connections[client] == connection
        self._counts[client] -= 1
        if not self._counts[client]:
            del self._counts[client]
            del self._connections[client]
        return is_current
