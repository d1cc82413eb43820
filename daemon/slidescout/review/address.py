"""Where the page listens, and by which names it may be reached."""

from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

from slidescout.errors import BadSettings
from slidescout.service.endpoint import is_loopback
from slidescout.settings.review import ReviewSettings

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_EVERY_INTERFACE = ("0.0.0.0", "::")


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    is_secure: bool
    names: tuple[str, ...]
    """What a request's `Host` may be, the usual one first. Any other is a site that has pointed its own name here."""

    @classmethod
    def of(cls, settings: ReviewSettings) -> Self:
        host, port = _split(str(settings.bind))
        if (settings.certificate is None) != (settings.private_key is None):
            raise BadSettings("TLS needs both review.certificate and review.private_key")
        is_secure = settings.certificate is not None
        names = [name.lower() for name in settings.hosts]
        if host not in _EVERY_INTERFACE:
            names.append(host)
        if host == "localhost" or is_loopback(host):
            return cls(host, port, is_secure, (*names, *_LOOPBACK_NAMES))
        if not (settings.operators and is_secure):
            raise BadSettings(
                f"the review page at {settings.bind} is open to other machines, so it needs a login and TLS: "
                "set review.operators, review.certificate and review.private_key"
            )
        if not names:
            raise BadSettings(f"list the names that browsers will use for {settings.bind} as review.hosts")
        return cls(host, port, is_secure, tuple(names))

    def url(self, bound_port: int) -> str:
        name = self.names[0]
        host = f"[{name}]" if ":" in name else name
        return f"{'https' if self.is_secure else 'http'}://{host}:{bound_port}/"

    def is_named_by(self, host_header: str) -> bool:
        try:
            return urlsplit(f"//{host_header}").hostname in self.names
        except ValueError:
            return False


def _split(bind: str) -> tuple[str, int]:
    refusal = BadSettings(f"cannot serve the review page at {bind!r}: it should look like 127.0.0.1:5600")
    try:
        parts = urlsplit(f"//{bind}")
        port = parts.port
    except ValueError:
        raise refusal from None
    if not parts.hostname or port is None or parts.netloc != bind:
        raise refusal
    return parts.hostname, port
