"""Run a command under a systemd unit's system-call filter, address families and umask, as systemd applies them.

python sandbox.py UNIT COMMAND...
"""

import ctypes
import errno
import os
import socket
import subprocess
import sys
from functools import cache
from pathlib import Path

ALLOW = 0x7FFF0000
FAIL_WITH_ERRNO = 0x00050000
EQUALS = 4
ADDRESS_FAMILIES = range(64)

seccomp = ctypes.CDLL("libseccomp.so.2")
seccomp.seccomp_init.restype = ctypes.c_void_p


class Comparison(ctypes.Structure):
    _fields_ = (
        ("argument", ctypes.c_uint),
        ("operator", ctypes.c_int),
        ("value", ctypes.c_uint64),
        ("second_value", ctypes.c_uint64),
    )


def values(unit, key):
    """Of each line that sets the key."""
    lines = Path(unit).read_text().splitlines()
    return [line.partition("=")[2] for line in lines if line.startswith(f"{key}=")]


@cache
def system_calls(name):
    """A call itself, or all those of one of systemd's groups."""
    if not name.startswith("@"):
        return {name}
    listing = subprocess.check_output(["systemd-analyze", "syscall-filter", name], text=True)
    members = [line.strip() for line in listing.splitlines()[1:]]
    return {call for member in members if member and not member.startswith("#") for call in system_calls(member)}


def allowed_calls(unit):
    allowed = set()
    for value in values(unit, "SystemCallFilter"):
        calls = {call for name in value.removeprefix("~").split() for call in system_calls(name)}
        allowed = allowed - calls if value.startswith("~") else allowed | calls
    return allowed


def load_filter(default_action, rules):
    """Each rule is an action, a system call, and a list of comparisons that must all hold."""
    context = ctypes.c_void_p(seccomp.seccomp_init(default_action))
    for action, call, comparisons in rules:
        number = seccomp.seccomp_syscall_resolve_name(call.encode())
        if number >= 0:  # the others belong to other processors
            array = (Comparison * len(comparisons))(*comparisons)
            assert seccomp.seccomp_rule_add_array(context, action, number, len(array), array) == 0
    assert seccomp.seccomp_load(context) == 0


def confine(unit):
    calls = allowed_calls(unit)
    (error_name,) = values(unit, "SystemCallErrorNumber")
    (family_names,) = values(unit, "RestrictAddressFamilies")
    families = {getattr(socket, name) for name in family_names.split()}
    refused = [Comparison(0, EQUALS, family, 0) for family in ADDRESS_FAMILIES if family not in families]
    load_filter(ALLOW, [(FAIL_WITH_ERRNO | errno.EAFNOSUPPORT, "socket", [family]) for family in refused])
    load_filter(FAIL_WITH_ERRNO | getattr(errno, error_name), [(ALLOW, call, []) for call in calls])
    for umask in values(unit, "UMask"):
        os.umask(int(umask, 8))


if __name__ == "__main__":
    unit, *command = sys.argv[1:]
    confine(unit)
    os.execv(command[0], command)
