"""The scanner's side of the conversation with a real daemon process."""

import time
from pathlib import Path
from typing import NamedTuple

import zmq

from slidescout.data import Plan
from slidescout.files import OVERLAY, encode_jpeg
from slidescout.imaging import Rgb
from slidescout.results import wait_for_tray, withdraw
from slidescout.wire import Client, use_client_key

_ANSWER_SECONDS = 60
_HALF_WRITTEN_SECONDS = 1.0


class Planned(NamedTuple):
    plan: Plan
    overlay: bytes


class Link:
    """Asks for plans over the socket, or through the daemon's watched folder if its two folders are given."""

    def __init__(self, endpoint: str, folders: tuple[Path, Path] | None, key: Path | None = None) -> None:
        self.client = Client(endpoint, key=key)
        self._folders = folders
        self._key = key

    def ask(self, name: str, jpeg: bytes, um_per_px: float, half_written: bool = False) -> list[Planned]:
        """Half written, a file is finished after a pause; a frame on the socket stays cut."""
        if self._folders:
            watch, out = self._folders
            return _ask_by_folder(watch, out, name, jpeg, half_written)
        frame = jpeg[: len(jpeg) // 2] if half_written else jpeg
        answers = self.client.plan_tray_with(frame, ["overlay"], um_per_px)
        return [Planned(plan, pictures["overlay"]) for plan, pictures in answers]

    def is_calibrated(self, empty_holder: Rgb, um_per_px: float) -> bool:
        """Only a plan says whether the daemon has a calibration."""
        return self.client.plan_tray(encode_jpeg(empty_holder), um_per_px)[0].frame == "stage"

    def lose_a_reply(self, jpeg: bytes) -> None:
        """Send a request, and hang up on its reply."""
        line: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.REQ)
        with line:
            line.linger = 0
            if self._key:
                use_client_key(line, self._key)
            line.connect(self.client.endpoint)
            line.send_multipart([b'{"op": "plan_tray"}', jpeg])
            line.poll(1000 * _ANSWER_SECONDS)


def _ask_by_folder(watch: Path, out: Path, name: str, jpeg: bytes, half_written: bool) -> list[Planned]:
    image = watch / f"{name}-{time.time_ns()}.jpg"  # several simulators may share one daemon
    half = len(jpeg) // 2
    with image.open("xb", buffering=0) as stream:
        stream.write(jpeg[:half])
        if half_written:
            time.sleep(_HALF_WRITTEN_SECONDS)
        stream.write(jpeg[half:])
    try:
        plans = wait_for_tray(out, image.name, jpeg, _ANSWER_SECONDS)
        return [Planned(plan, _overlay_of(plan, out, image.name)) for plan in plans]
    finally:  # a scanner that runs without end must clear up after itself
        image.unlink()
        withdraw(out, image.name)


def _overlay_of(plan: Plan, out: Path, name: str) -> bytes:
    stem = f"{name}.{plan.slot}" if plan.slot else name
    return (out / (stem + OVERLAY)).read_bytes()
