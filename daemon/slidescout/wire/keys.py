"""CURVE keys: a folder holds the daemon's key pair, and `clients/` the public keys that it lets in."""

import os
import re
from pathlib import Path
from typing import Annotated

import zmq
from pydantic import Field, ValidationError

from slidescout.data.record import Record
from slidescout.errors import BadSettings

_SERVER = "server"
_OWNER_ONLY_FILE = 0o600
_OWNER_ONLY_FOLDER = 0o700  # the one mode that Python turns into an access list on Windows

_Z85 = Annotated[str, Field(pattern=r"^[0-9a-zA-Z.:+=^!/*?&<>()\[\]{}@%$#-]{40}$")]


class _Key(Record):
    """In Z85, as every ZeroMQ binding takes them."""

    public: _Z85
    secret: _Z85 = Field(repr=False)
    server_public: _Z85


def make_keys(folder: Path, clients: list[str]) -> list[Path]:
    """Add clients, and the daemon's key if it has none. Gives the files to hand to the clients. Nothing is replaced."""
    _check_names(folder, clients)
    folder.mkdir(_OWNER_ONLY_FOLDER, parents=True, exist_ok=True)
    (folder / "clients").mkdir(exist_ok=True)
    server_file = _key_file(folder, _SERVER)
    server = _read(server_file) if server_file.exists() else _create(server_file, None)
    for name in clients:
        key = _create(_key_file(folder, name), server.public)
        _public_file(folder, name).write_text(key.public)
    return [_key_file(folder, name) for name in clients]


def use_client_key(socket: "zmq.Socket[bytes]", path: Path) -> None:
    """Call it before the socket connects."""
    key = _read(path)
    socket.curve_publickey = key.public.encode()
    socket.curve_secretkey = key.secret.encode()
    socket.curve_serverkey = key.server_public.encode()


class AllowedClients:
    """The folder is read at each new connection."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / "clients"
        self.server_secret = _read(_key_file(folder, _SERVER)).secret.encode()
        if not any(self._folder.glob("*.pub")):
            raise BadSettings(f"{self._folder} allows no client: run 'slidescout keys {folder} --client NAME'")

    def allows(self, public_key: bytes) -> bool:
        """The key is in Z85."""
        return any(_holds(path, public_key) for path in self._folder.glob("*.pub"))


def _holds(path: Path, public_key: bytes) -> bool:
    try:
        return path.read_bytes().strip() == public_key
    except OSError:  # one unreadable file must not shut the other clients out
        return False


def _check_names(folder: Path, clients: list[str]) -> None:
    taken = {_SERVER}
    for name in clients:
        folded = name.casefold()  # on Windows, names that differ only in case are one file
        if folded in taken or not re.fullmatch(r"\w[\w.-]*", name):
            raise BadSettings(
                f"{name!r} cannot name a client: use letters, digits, '-' and '_', once each, and not 'server'"
            )
        if _public_file(folder, name).exists() or _key_file(folder, name).exists():
            raise BadSettings(f"{folder} already has a client {name!r}")
        taken.add(folded)


def _key_file(folder: Path, name: str) -> Path:
    return folder / f"{name}.key.json"


def _public_file(folder: Path, name: str) -> Path:
    return folder / "clients" / f"{name}.pub"


def _read(path: Path) -> _Key:
    try:
        return _Key.model_validate_json(path.read_bytes())
    except ValidationError:
        raise BadSettings(f"{path} is not a key file from 'slidescout keys'") from None


def _create(path: Path, server_public: str | None) -> _Key:
    public, secret = zmq.curve_keypair()
    key = _Key(public=public.decode(), secret=secret.decode(), server_public=server_public or public.decode())
    with open(path, "x", opener=lambda name, flags: os.open(name, flags, _OWNER_ONLY_FILE)) as stream:
        stream.write(key.model_dump_json(indent=1))
    return key
