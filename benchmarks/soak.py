"""Eight clients and the watched folder on loopback, with bad input and kills, checked against a local planner.

python benchmarks/soak.py [SLIDES]
"""

import json
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np
from common import Daemon

from slidescout import Client, Planner
from slidescout.errors import BadImage
from slidescout.files.decode import decode
from slidescout.files.encode import encode_jpeg, encode_png
from slidescout.imaging.resize import rescale, scaled_size
from slidescout_sim.scanner.rack import Rack

CLIENTS, FOLDER_SHARE = 8, 0.12
KILLS_AT = (0.1, 0.2, 0.3)  # shares of the run; the rest is one life, in which a leak would show


def make_cases():
    """Files, each with the plan that it must get, or None if it must be refused."""
    planner, cases = Planner(), []
    for index in range(40):
        image = Rack(4040).slide(index).truth.image
        image = rescale(image, scaled_size(image, (0.15, 0.35, 0.35, 0.6, 1)[index % 5] * (2 if index == 4 else 1)))
        data = encode_png(image) if index % 5 < 2 else encode_jpeg(image)
        cases.append((data, planner.plan(decode(data)).to_json()))
    return [*cases, (cases[3][0][:9000], None), (b"no image", None)]


def main(slides, folder):
    cases, daemon, latencies, memory = make_cases(), Daemon(folder), [], []
    by_socket = int(slides * (1 - FOLDER_SHARE)) // CLIENTS
    by_folder = np.random.default_rng(CLIENTS).integers(len(cases), size=slides - CLIENTS * by_socket)

    def scanner(seed):
        wrong = 0
        with Client(daemon.endpoint, timeout=5, retries=5) as client:
            for index in np.random.default_rng(seed).integers(len(cases), size=by_socket):
                start = time.perf_counter()
                try:
                    answer = client.plan(cases[index][0]).to_json()
                except BadImage:
                    answer = None
                latencies.append(time.perf_counter() - start)
                wrong += answer != cases[index][1]
        return wrong

    def folder_answer(number):
        plan, error = (daemon.out / f"{number}.png.{kind}.json" for kind in ("plan", "error"))
        if plan.exists() == error.exists():
            return "lost"
        return (
            plan.read_bytes()
            if plan.exists()
            else {"bad_image": None}.get(json.loads(error.read_text())["error"]["code"], "")
        )

    with daemon, ThreadPoolExecutor(CLIENTS) as pool:
        scanners, kills, dropped = [pool.submit(scanner, seed) for seed in range(CLIENTS)], list(KILLS_AT), 0
        while dropped < len(by_folder):
            progress = len(latencies) / (CLIENTS * by_socket) if wait(scanners, 0.2).not_done else 1
            while dropped < progress * len(by_folder):
                (daemon.inbox / f"{dropped}.png").write_bytes(cases[by_folder[dropped]][0])
                dropped += 1
            if kills and progress > kills[0]:
                kills.pop(0)
                daemon.__exit__()
                daemon.__enter__()
            elif not kills:
                memory.append(daemon.memory_mb())
        wrong, deadline = sum(future.result() for future in scanners), time.monotonic() + 120
        while "lost" in (answers := [folder_answer(n) for n in range(dropped)]) and time.monotonic() < deadline:
            time.sleep(1)
    lost = answers.count("lost")
    wrong += sum(answer != cases[index][1] for answer, index in zip(answers, by_folder, strict=True)) - lost
    p50, p99 = 1000 * np.percentile(latencies, (50, 99))
    print(f"{len(latencies)} slides by socket, {dropped} by folder, {len(KILLS_AT)} kills: {lost} lost, {wrong} wrong")
    print(f"round trip with {CLIENTS} clients at once: p50 {p50:.0f} ms, p99 {p99:.0f} ms")
    print(
        "resident MB in each fifth of the last life:", *(f"{np.median(part):.0f}" for part in np.array_split(memory, 5))
    )
    return bool(lost or wrong)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 10_000, Path(scratch)))
