"""Let in only the clients that have a listed key."""

from pathlib import Path

import zmq
from zmq.utils import z85

from slidescout.wire.keys import AllowedClients

_ZAP_ENDPOINT = "inproc://zeromq.zap.01"


class Gate:
    """Answers ZeroMQ's question about each new connection (ZAP, its RFC 27). Without one, CURVE accepts any key.

    The server's loop polls `socket`. pyzmq's own authenticator needs an event loop that Windows does not give it.
    """

    def __init__(self, context: "zmq.Context[zmq.Socket[bytes]]", keys: Path) -> None:
        self.clients = AllowedClients(keys)
        self.socket = context.socket(zmq.REP)
        self.socket.linger = 0
        self.socket.bind(_ZAP_ENDPOINT)

    def answer(self) -> None:
        version, question_id, _domain, _address, _routing_id, mechanism, *credentials = self.socket.recv_multipart()
        is_allowed = mechanism == b"CURVE" and self.clients.allows(z85.encode(credentials[0]))
        verdict = [b"200", b"OK"] if is_allowed else [b"400", b"Unknown key"]
        user_id = metadata = b""
        self.socket.send_multipart([version, question_id, *verdict, user_id, metadata])

    def close(self) -> None:
        self.socket.close()
