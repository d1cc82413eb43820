"""Open files with the share modes that Python's `open` does not offer. Windows only."""

import sys

assert sys.platform == "win32"

import ctypes  # noqa: E402 - type checkers on other systems stop at the assertion
import msvcrt  # noqa: E402
import os  # noqa: E402
from ctypes import wintypes  # noqa: E402
from pathlib import Path  # noqa: E402

_GENERIC_READ = 0x80000000
_SHARE_READ = 0x1
_SHARE_WRITE = 0x2
_SHARE_DELETE = 0x4
_OPEN_EXISTING = 3
_INVALID_HANDLE = wintypes.HANDLE(-1).value
_ERROR_SHARING_VIOLATION = 32

_create_file = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
_create_file.restype = wintypes.HANDLE
_create_file.argtypes = (
    wintypes.LPCWSTR,  # the path
    wintypes.DWORD,  # access
    wintypes.DWORD,  # share mode
    wintypes.LPVOID,  # security
    wintypes.DWORD,  # disposition
    wintypes.DWORD,  # flags
    wintypes.HANDLE,  # template
)


def open_shared(path: Path) -> int:
    """A descriptor to read from, which does not stop the scanner from writing, renaming or deleting the file."""
    return _open(path, _SHARE_READ | _SHARE_WRITE | _SHARE_DELETE)


def is_held(path: Path) -> bool:
    """Whether another program has the file open for writing, or has locked readers out."""
    try:
        os.close(_open(path, _SHARE_READ | _SHARE_DELETE))
    except OSError as error:
        return error.winerror == _ERROR_SHARING_VIOLATION
    return False


def _open(path: Path, share_mode: int) -> int:
    handle = _create_file(str(path), _GENERIC_READ, share_mode, None, _OPEN_EXISTING, 0, None)
    if handle == _INVALID_HANDLE:
        raise ctypes.WinError(ctypes.get_last_error())
    return msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT)
