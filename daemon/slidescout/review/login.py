"""Who is at the page. With no file of operators there is no login, and each person gives their own name."""

import hashlib
import secrets
import threading
import time
from datetime import timedelta
from pathlib import Path

from flask import Flask, session
from werkzeug.exceptions import TooManyRequests, Unauthorized
from werkzeug.security import check_password_hash, generate_password_hash

from slidescout.files.write import rewrite_whole
from slidescout.review.operators import read_operators

_KEY_FILE = "session.key"
_KEY_BYTES = 32
_OWNER_ONLY = 0o600
_LOGIN_LASTS = timedelta(hours=12)
_PAUSE_AFTER_FAILURE_SECONDS = 1.0


class Login:
    def __init__(self, app: Flask, operators: Path, key_folder: Path, is_secure: bool) -> None:
        self._operators = operators
        read_operators(operators)  # a bad file stops the start
        self._nobodys_hash = generate_password_hash(secrets.token_hex())
        self._checking = threading.Lock()
        self._next_try_at = 0.0
        app.secret_key = _key_in(key_folder)
        app.permanent_session_lifetime = _LOGIN_LASTS
        app.config.update(
            SESSION_COOKIE_NAME="slidescout", SESSION_COOKIE_SAMESITE="Strict", SESSION_COOKIE_SECURE=is_secure
        )

    def operator(self) -> str | None:
        """The file is read each time, so a removal or a new password ends a login at once."""
        name: str | None = session.get("name")
        password_hash = read_operators(self._operators).get(name) if name else None
        if password_hash and session.get("stamp") == _stamp(password_hash):
            return name
        return None

    def log_in(self, name: str, password: str) -> None:
        """One check runs at a time, and none just after a failure: that bounds guessing, and scrypt's work."""
        with self._checking:
            if time.monotonic() < self._next_try_at:
                raise TooManyRequests("wait a moment, and try again")
            # An unknown name takes as long as a known one.
            password_hash = read_operators(self._operators).get(name, self._nobodys_hash)
            if not check_password_hash(password_hash, password):
                self._next_try_at = time.monotonic() + _PAUSE_AFTER_FAILURE_SECONDS
                raise Unauthorized("the name or the password is wrong")
        session.update(name=name, stamp=_stamp(password_hash))

    def log_out(self) -> None:
        session.clear()


def _key_in(folder: Path) -> bytes:
    """It is kept, so that a restart logs nobody out."""
    path = folder / _KEY_FILE
    path.touch(_OWNER_ONLY)  # whoever reads it can forge a login
    if not path.read_bytes():
        rewrite_whole(path, secrets.token_bytes(_KEY_BYTES))
    return path.read_bytes()


def _stamp(password_hash: str) -> str:
    """A browser can read its cookie, so that holds no hash to guess against."""
    return hashlib.sha256(password_hash.encode()).hexdigest()
