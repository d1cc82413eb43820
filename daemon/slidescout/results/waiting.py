"""Wait for the watched folder's answer to one file."""

import json
import os
import time
from pathlib import Path
from typing import Any

from slidescout.data.plan import Plan
from slidescout.data.source import Source
from slidescout.errors import BadRequest, NoReply, error_for
from slidescout.files.names import ERROR, PLAN
from slidescout.results.tray_file import for_slot, read_tray_file

_POLL_SECONDS = 0.01


def wait_for_plan(out: str | os.PathLike[str], name: str, content: bytes, timeout: float = 60) -> Plan:
    """The plan for the bytes `content`, which were written to the watched folder as `name`.

    An answer to any other file of that name is passed over. An error file is raised as `Client` would raise it.
    """
    plans = wait_for_tray(out, name, content, timeout)
    if len(plans) > 1:
        raise BadRequest(f"the daemon's holder has {len(plans)} slots, each with a plan: use wait_for_tray")
    return plans[0]


def wait_for_tray(out: str | os.PathLike[str], name: str, content: bytes, timeout: float = 60) -> list[Plan]:
    """As `wait_for_plan`, with a plan for each slot of the holder. With no holder there is one."""
    source = Source.of(content)
    deadline = time.monotonic() + timeout
    while True:
        if plans := _plans_for(source, Path(out), name):
            return plans
        if failed := _answer_to(source, Path(out, name + ERROR)):
            raise error_for(failed["error"]["code"], failed["error"]["message"])
        if time.monotonic() > deadline:
            raise NoReply(f"no plan came to {out} in {timeout:g} s: is that the daemon's --out, and may you read it?")
        time.sleep(_POLL_SECONDS)


def _plans_for(source: Source, out: Path, name: str) -> list[Plan]:
    """All of them, or none."""
    tray = read_tray_file(out, name)
    slots: list[str | None] = [*tray.slots] if tray else [None]
    plans = [_answer_to(source, out / (name + for_slot(slot, PLAN))) for slot in slots]
    return [Plan.model_validate(plan, extra="ignore") for plan in plans] if all(plans) else []


def _answer_to(source: Source, path: Path) -> dict[str, Any] | None:
    try:
        answer: dict[str, Any] = json.loads(path.read_bytes())
    except OSError:  # not there yet; or, on Windows, being replaced
        return None
    if "source" not in answer:
        return None
    answered = Source.model_validate(answer["source"], extra="ignore")
    return answer if answered.stands_for(source) else None
