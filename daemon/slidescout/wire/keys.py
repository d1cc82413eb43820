"""CURVE keys: a folder holds the daemon's key pair, and `clients/` the public keys that it lets in."""

import os
import re
from pathlib import Path

import zmq
from pydantic import Field, ValidationError

from slidescout.data.record import Record
from slidescout.errors import BadSettings

_SERVER = "server.key.json"


class _Key(Record):
    """In Z85, as every ZeroMQ binding takes them."""

    public: str = Field(min_length=40, max_length=40)
    secret: str = Field(min_length=40, max_length=40, repr=False)
    server_public: str = Field(min_length=40, max_length=40)


def _read(path: Path) -> _Key:
    try:
        return _Key.model_validate_json(path.read_bytes())
    except ValidationError:
        raise BadSettings(f"{path} is not a key file from 'slidescout keys'") from None


def _create(path: Path, server_public: str | None) -> _Key:
    public, secret = (half.decode() for half in zmq.curve_keypair())
    key = _Key(public=public, secret=secret, server_public=server_public or public)
    with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as stream:
        stream.write(key.model_dump_json(indent=1))
    return key


def make_keys(folder: Path, clients: list[str]) -> list[Path]:
    """Add clients, and the daemon's key if it has none. Gives the files to hand to the clients. Nothing is replaced."""
    for name in clients:
        if not re.fullmatch(r"\w[\w.-]*", name) or name == "server" or clients.count(name) > 1:
            raise BadSettings(
                f"{name!r} cannot name a client: use letters, digits, '-' and '_', once each, and not 'server'"
            )
        if (folder / "clients" / f"{name}.pub").exists() or (folder / f"{name}.key.json").exists():
            raise BadSettings(f"{folder} already has a client {name!r}")
    (folder / "clients").mkdir(parents=True, exist_ok=True)
    server = _read(folder / _SERVER) if (folder / _SERVER).exists() else _create(folder / _SERVER, None)
    for name in clients:
        (folder / "clients" / f"{name}.pub").write_text(_create(folder / f"{name}.key.json", server.public).public)
    return [folder / f"{name}.key.json" for name in clients]


def use_client_key(socket: "zmq.Socket[bytes]", path: Path) -> None:
    key = _read(path)
    socket.curve_publickey, socket.curve_secretkey = key.public.encode(), key.secret.encode()
    socket.curve_serverkey = key.server_public.encode()


class AllowedClients:
    """The credentials provider for pyzmq's authenticator. The folder is read at each new connection."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / "clients"
        self.server_secret = _read(folder / _SERVER).secret.encode()
        if not any(self._folder.glob("*.pub")):
            raise BadSettings(f"{self._folder} allows no client: run 'slidescout keys {folder} --client NAME'")

    def callback(self, domain: str, key: bytes) -> bool:
        try:
            return any(path.read_bytes().strip() == key for path in self._folder.glob("*.pub"))
        except OSError:  # an exception would end the authenticator's thread
            return False
