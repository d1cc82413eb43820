"""Messages, keys and the client."""

from slidescout.wire.client import Client
from slidescout.wire.keys import use_client_key

__all__ = ["Client", "use_client_key"]
