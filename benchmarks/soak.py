"""Eight clients and the watched folder on loopback, with bad input and kills, checked against a local planner.

python benchmarks/soak.py [SLIDES] [--review]

With --review the page is served too, and an operator works at it all along. Its address is printed, for a browser.
"""

import argparse
import json
import socket
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from http.client import HTTPException
from itertools import cycle
from pathlib import Path
from threading import Event
from typing import NamedTuple
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import numpy as np
from common import Daemon

from slidescout import Client, Plan, Planner
from slidescout.errors import BadImage, NoReply, SlideScoutError
from slidescout.files import decode, encode_jpeg, encode_png
from slidescout.imaging.resize import rescale, scaled_size
from slidescout.results import wait_for_plan
from slidescout_sim.scanner.rack import Rack

DEFAULT_SLIDES = 10_000
CLIENTS = 8
FOLDER_SHARE = 0.12
KILLS_AT = (0.1, 0.2, 0.3)  # shares of the run; the rest is one life, in which a leak would show
LAST_ANSWERS_SECONDS = 120
TURN_SECONDS = 0.5  # of the operator's

GOOD_CASES = 40
SCALES_AND_ENCODERS = (
    (0.15, encode_png),
    (0.35, encode_png),
    (0.35, encode_jpeg),
    (0.6, encode_jpeg),
    (1, encode_jpeg),
)
DOUBLED_CASE = 4


class Case(NamedTuple):
    content: bytes
    plan: Plan | None
    """The plan that it must get, or None if it must be refused."""

    def judge(self, ask):
        """`right`, `wrong` or `lost`, by what `ask` gives for the content."""
        try:
            answer = ask(self.content).model_copy(update={"source": None})
        except BadImage:
            answer = None
        except NoReply:
            return "lost"
        except SlideScoutError:
            return "wrong"
        return "right" if answer == self.plan else "wrong"


def make_cases():
    planner = Planner()
    cases = []
    for index in range(GOOD_CASES):
        scale, encode = SCALES_AND_ENCODERS[index % len(SCALES_AND_ENCODERS)]
        if index == DOUBLED_CASE:
            scale *= 2
        image = Rack(4040).slide(index).truth.image
        content = encode(rescale(image, scaled_size(image, scale)))
        cases.append(Case(content, planner.plan(decode(content))))
    cut_short = cases[3].content[:9000]
    return [*cases, Case(cut_short, None), Case(b"no image", None)]


class Operator:
    """Makes the page's requests. It decides only on the socket's slides, since the folder's plans are checked."""

    def __init__(self, address):
        self.address = address
        self.tally = Counter()
        self.is_done = Event()

    def work(self):
        """Each turn takes a slide one step round: a change, a decision, and the reopening."""
        for turn in cycle(range(GOOD_CASES)):
            if self.is_done.wait(TURN_SECONDS):
                return
            try:
                slides = [slide for slide in self.ask("slides")["slides"] if slide["interface"] == "socket"]
                if slides:
                    self.advance(slides[turn % len(slides)]["id"])
                    self.tally["made"] += 1
            except HTTPError:
                self.tally["refused"] += 1
            except (OSError, HTTPException):
                self.tally["met a kill"] += 1

    def advance(self, slide_id):
        view = self.ask(f"slides/{slide_id}")
        slide = view["slide"]
        change = {"revision": slide["revision"], "by": "soak"}
        if slide["state"] == "skipped":
            self.ask(f"slides/{slide_id}/decide", change | {"outcome": "reopened"})
        elif view["last_step_by"]:
            undone = self.ask(f"slides/{slide_id}/undo", change)["slide"]
            self.ask(f"slides/{slide_id}/decide", change | {"revision": undone["revision"], "outcome": "skipped"})
        else:
            self.ask(f"slides/{slide_id}/correct", change | {"profile": "pale"})

    def ask(self, path, body=None):
        content = json.dumps(body).encode() if body else None
        request = Request(f"http://{self.address}/api/{path}", content, {"Content-Type": "application/json"})
        with urlopen(request, timeout=30) as response:
            return json.load(response)


class Soak:
    def __init__(self, slides, daemon):
        self.daemon = daemon
        self.cases = make_cases()
        self.per_client = int(slides * (1 - FOLDER_SHARE)) // CLIENTS
        self.for_folder = self.draw(CLIENTS, slides - CLIENTS * self.per_client)
        self.latencies_ms = []
        self.memory_mb = []

    def draw(self, seed, count):
        indices = np.random.default_rng(seed).integers(len(self.cases), size=count)
        return [self.cases[index] for index in indices]

    def run(self):
        """Counts the answers that were right, wrong and lost."""
        with self.daemon, ThreadPoolExecutor(CLIENTS) as pool:
            scanners = [pool.submit(self.scan, seed) for seed in range(CLIENTS)]
            self.drop_files_and_kill(scanners)
            tallies = [scanner.result() for scanner in scanners]
            return sum(tallies, self.collect_files())

    def scan(self, seed):
        tally = Counter()
        with Client(self.daemon.endpoint, timeout=5, retries=5) as client:
            for case in self.draw(seed, self.per_client):
                start = time.perf_counter()
                tally[case.judge(client.plan)] += 1
                self.latencies_ms.append(1000 * (time.perf_counter() - start))
        return tally

    def drop_files_and_kill(self, scanners):
        """In step with the scanners' progress."""
        kills = list(KILLS_AT)
        dropped = 0
        while dropped < len(self.for_folder):
            is_running = wait(scanners, 0.2).not_done
            progress = len(self.latencies_ms) / (CLIENTS * self.per_client) if is_running else 1
            while dropped < progress * len(self.for_folder):
                (self.daemon.inbox / f"{dropped}.png").write_bytes(self.for_folder[dropped].content)
                dropped += 1
            if not kills:
                self.memory_mb.append(self.daemon.memory_mb())
            elif progress > kills[0]:
                kills.pop(0)
                self.daemon.crash_and_restart()

    def collect_files(self):
        deadline = time.monotonic() + LAST_ANSWERS_SECONDS
        tally = Counter()
        for number, case in enumerate(self.for_folder):

            def ask(content, name=f"{number}.png"):
                return wait_for_plan(self.daemon.out, name, content, deadline - time.monotonic())

            tally[case.judge(ask)] += 1
        return tally


def run_with_page(soak, address):
    print(f"the page is at http://{address}/", flush=True)
    operator = Operator(address)
    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(operator.work)
        try:
            tally = soak.run()
        finally:
            operator.is_done.set()
    working.result()
    print("the operator's changes:", ", ".join(f"{count} {fate}" for fate, count in operator.tally.items()))
    return tally + Counter(refused=operator.tally["refused"])


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"127.0.0.1:{probe.getsockname()[1]}"


def main(slides, folder, with_page):
    address = free_address() if with_page else None
    soak = Soak(slides, Daemon(folder, {"review": {"bind": address}}))
    tally = run_with_page(soak, address) if with_page else soak.run()
    sent = f"{len(soak.latencies_ms)} slides by socket, {len(soak.for_folder)} by folder"
    print(f"{sent}, {len(KILLS_AT)} kills: {tally['lost']} lost, {tally['wrong']} wrong")
    p50, p99 = np.percentile(soak.latencies_ms, (50, 99))
    print(f"round trip with {CLIENTS} clients at once: p50 {p50:.0f} ms, p99 {p99:.0f} ms")
    fifths = [f"{np.median(part):.0f}" for part in np.array_split(soak.memory_mb, 5)]
    print("resident MB in each fifth of the last life:", *fifths)
    return tally["right"] != slides or tally["refused"] > 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("slides", type=int, nargs="?", default=DEFAULT_SLIDES)
    parser.add_argument("--review", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(arguments.slides, Path(scratch), arguments.review))
