"""Time the commands, the library, the socket, the watched folder and training. Linux only.

python benchmarks/run.py [SECTION...]
"""

import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from common import Daemon, command, median_ms, show

from slidescout import Client, Config, Planner
from slidescout.data.options import PlanOptions
from slidescout.data.surface import Height
from slidescout.detection.barcode import read_barcode
from slidescout.exports import export
from slidescout.files import PLAN
from slidescout.files.encode import encode_jpeg
from slidescout.imaging.resize import rescale, scaled_size, size_of
from slidescout.results import answers
from slidescout.service.watch.inputs import Version
from slidescout.service.watch.ledger import Ledger
from slidescout.surface.fit import fit_surface
from slidescout_sim.scanner.daemon import DaemonProcess
from slidescout_sim.scanner.rack import Rack

UM_PER_PX = 21.65
RACK = Rack(20270)
SLIDES = [RACK.slide(index).truth for index in range(16)]
IMAGES = [slide.image for slide in SLIDES]
JPEGS = [encode_jpeg(image, 92) for image in IMAGES]


def commands(folder):
    for name in ("slidescout", "slidescout-sim", "slidescout-train"):
        show(f"`{name} --help`", median_ms(lambda name: command(name, "--help"), [name] * 6))
    for index in range(500):
        (folder / f"{index}.jpg").write_bytes(JPEGS[index % len(JPEGS)])

    def plan(source):
        command("slidescout", "plan", source, "--um-per-px", UM_PER_PX, "--out", folder / "out")

    show("`plan`, one 4 MP JPEG, from cold", median_ms(plan, [folder / f"{index}.jpg" for index in range(6)]))
    show("`plan`, 500 of them, all three outputs", 500_000 / median_ms(plan, [folder / "0.jpg", folder]), "slides/s")
    show(
        "`serve`, from cold to ready",
        median_ms(lambda daemon: daemon.__enter__().__exit__(), [Daemon(folder / "d")] * 4),
    )


def library(_):
    config = Config(calibration={"px_to_um": [[0.76, 21.64, 0], [21.64, -0.76, 0]], "image_size": (3464, 1155)})
    planner = Planner(Config(um_per_px=UM_PER_PX))
    turned = Planner(config)
    show("`Planner.plan`, 4 MP", median_ms(planner.plan, IMAGES))
    show("`Planner.plan`, with no scale given", median_ms(Planner().plan, IMAGES))
    show("`Planner.plan`, camera turned and mirrored", median_ms(turned.plan, IMAGES))
    analyses = [turned.analyse(image, PlanOptions()) for image in IMAGES]
    for kind in ("mask", "overlay"):
        show(f"{kind}, encoded", median_ms(lambda analysis, kind=kind: answers.picture(analysis, kind), analyses))
    show("barcode", median_ms(lambda i: read_barcode(IMAGES[i], analyses[i].detection.slide), range(len(IMAGES))))

    def surface(analysis):
        points = [point for region in analysis.plan.regions for point in region.focus_points]
        fit_surface(analysis.plan, [Height(x_um=p.x_um, y_um=p.y_um, z_um=p.x_um / 500) for p in points])

    show("focus surface", median_ms(surface, analyses))
    for name in ("micro-manager", "useq", "squid", "qupath"):
        show(f"export `{name}`", median_ms(lambda analysis, name=name: export(analysis.plan, name, config), analyses))


def tray(folder):
    width, height = size_of(IMAGES[0])
    slots = [{"name": name, "box_px": [0, row * height, width, (row + 1) * height]} for row, name in enumerate("ABCD")]
    settings = {"um_per_px": UM_PER_PX, "holder": {"slots": slots}}
    trays = [np.vstack(IMAGES[first : first + len(slots)]) for first in range(len(IMAGES) - len(slots))]
    show("`Planner.plan_tray`, four slots, 16 MP", median_ms(Planner(Config(**settings)).plan_tray, trays))
    with DaemonProcess(folder, settings) as daemon, Client(daemon.endpoint) as client:
        show("socket, the same tray, raw", median_ms(client.plan_tray, trays))


def growth(_):
    fabric = np.resize(max((slide.image[slide.tissue] for slide in SLIDES), key=len), IMAGES[0].shape)

    def timed(name, planner, image):
        plan = planner.plan(image, UM_PER_PX)
        counts = f"{plan.estimate.tiles:,} tiles, {len(plan.regions)} regions"
        show(f"{name}: {counts}", median_ms(lambda image: planner.plan(image, UM_PER_PX), [image] * 6))

    for columns, rows in ((20, 5), (59, 17)):
        cores = np.zeros(fabric.shape[:2], np.uint8)
        for x, y in np.ndindex(columns, rows):
            cv2.circle(cores, (100 + 56 * x, 100 + 58 * y), 15, 1, cv2.FILLED)
        timed(f"microarray of {columns * rows:,} cores", Planner(), np.where(cores[..., None], fabric, np.uint8(238)))
    largest = max(SLIDES, key=lambda slide: slide.tissue.sum()).image
    for side in (800, 250, 80):
        timed(f"{side} um field", Planner(Config(scanner={"field_um": (side, side)})), largest)


def socket(folder):
    for megapixels in (0.5, 4, 40):
        images = [
            rescale(image, scaled_size(image, (megapixels / 4) ** 0.5))
            for image in IMAGES[: 6 if megapixels > 4 else 16]
        ]
        with Daemon(folder) as daemon, Client(daemon.endpoint) as client:
            plan = partial(client.plan, um_per_px=UM_PER_PX * (4 / megapixels) ** 0.5)
            show(f"socket, {megapixels} MP raw", median_ms(plan, images))
            for suffix in (".jpg", ".png", ".tif", ".bmp"):
                files = [cv2.imencode(suffix, image[..., ::-1])[1].tobytes() for image in images]
                show(f"socket, {megapixels} MP {suffix}", median_ms(plan, files))
            show(f"daemon's peak memory at {megapixels} MP", daemon.memory_mb("VmHWM"), "MB")

    def scanner(_):
        with Client(daemon.endpoint) as client:
            return median_ms(partial(client.plan, um_per_px=UM_PER_PX), JPEGS)

    with Daemon(folder) as daemon, ThreadPoolExecutor(8) as pool:
        start = time.perf_counter()
        show("socket, 8 clients of 4 MP JPEGs, each waits", np.median(list(pool.map(scanner, range(8)))))
        show("socket, 8 clients, in all", 8 * len(JPEGS) / (time.perf_counter() - start), "slides/s")


def watched(folder):
    def drop(index):
        (daemon.inbox / f"{index}.jpg").write_bytes(JPEGS[index])
        while not (daemon.out / f"{index}.jpg.plan.json").exists():
            time.sleep(0.002)

    with Daemon(folder) as daemon:
        show("watched folder, from close to plan", median_ms(drop, range(len(JPEGS))))
        small = encode_jpeg(rescale(IMAGES[0], (300, 100)))
        start = time.perf_counter()
        for index in range(5000):
            (daemon.inbox / f"burst-{index}.jpg").write_bytes(small)
        while len(list(daemon.out.glob("burst-*.plan.json"))) < 5000:
            time.sleep(2)
        show("watched folder, a burst of 5,000 small files", time.perf_counter() - start, "s")


def idle(folder):
    daemon = Daemon(folder)
    daemon.out.mkdir()
    with closing(Ledger(daemon.out)) as ledger:
        for name in (f"old-{index}.jpg" for index in range(100_000)):
            (daemon.inbox / name).touch()
            (daemon.out / (name + PLAN)).touch()
            ledger.note(name, Version.of(os.stat(daemon.inbox / name)), None)
    with daemon:
        time.sleep(10)
        before = daemon.cpu_seconds()
        time.sleep(200)
        show("watched folder, idle with 100,000 finished files", (daemon.cpu_seconds() - before) / 2, "% of a core")


def training(folder):
    from slidescout_training import OverlayAugmenter, OverlayBank
    from slidescout_training.overlays.settings import OverlaySettings

    def render(count):
        command("slidescout-sim", "render", "--slides", count, "--seed", 7, "--out", folder)

    show("`slidescout-sim render`, a slide with its files", median_ms(render, [1, 20]) / 20)
    augment = OverlayAugmenter(OverlayBank.build(drawn=30), OverlaySettings(count=(1, 1), chance=1))
    show(
        "a pen overlay on 512 x 1024, every transform",
        median_ms(lambda s: augment(s, ["pen"]), [SLIDES[0].resized((1024, 512))] * 200),
    )


if __name__ == "__main__":
    sections = {
        section.__name__: section for section in (commands, library, tray, growth, socket, watched, idle, training)
    }
    for name in sys.argv[1:] or sections:
        with tempfile.TemporaryDirectory() as scratch:
            sections[name](Path(scratch))
