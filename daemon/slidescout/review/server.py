"""The page's web server. Its threads are its own, so a slow browser holds up nothing but itself."""

import logging
import ssl
import threading

from cheroot.ssl.builtin import BuiltinSSLAdapter
from cheroot.wsgi import Server

from slidescout.errors import BadSettings, describe
from slidescout.review.address import Address
from slidescout.review.app import make_app
from slidescout.service.activity import log
from slidescout.service.state import State
from slidescout.settings.review import ReviewSettings

_THREADS = 16  # a browser opens six connections
_SILENCE_SECONDS = 10
_STOP_SECONDS = 1
_MOST_HEADER_BYTES = 64 * 2**10


class _QuietServer(Server):
    def error_log(self, msg: str = "", level: int = logging.INFO, traceback: bool = False) -> None:
        """It remarks on every connection that a browser drops."""
        log.log(level if level >= logging.ERROR else logging.DEBUG, "review page: %s", msg, exc_info=traceback)


class ReviewServer:
    def __init__(self, state: State) -> None:
        settings = state.started_with.review
        address = Address.of(settings)
        self._server = _QuietServer(
            (address.host, address.port),
            make_app(state, address),
            numthreads=_THREADS,
            server_name="SlideScout",
            request_queue_size=4 * _THREADS,
            timeout=_SILENCE_SECONDS,
            shutdown_timeout=_STOP_SECONDS,
        )
        self._server.max_request_header_size = _MOST_HEADER_BYTES
        if address.is_secure:
            self._server.ssl_adapter = _tls(settings)
        try:
            self._server.prepare()
        except OSError as error:
            cause = getattr(error.__cause__, "strerror", None) or error
            raise BadSettings(f"cannot serve the review page at {settings.bind}: {cause}") from None
        self.url = address.url(bound_port=int(self._server.bind_addr[1]))
        self.worker = threading.Thread(target=self._server.serve, name="page", daemon=True)
        self.worker.start()

    def close(self) -> None:
        self._server.stop()
        self.worker.join()


def _tls(settings: ReviewSettings) -> BuiltinSSLAdapter:
    try:
        return BuiltinSSLAdapter(str(settings.certificate), str(settings.private_key))
    except OSError as error:
        cause = "they must be a matching pair, in PEM" if isinstance(error, ssl.SSLError) else describe(error)
        raise BadSettings(f"cannot use {settings.certificate} and {settings.private_key} for TLS: {cause}") from None
