"""How many lost pieces `slidescout audit` finds in simulated files, how many false alarms it raises, and how fast.

The files are made once and kept in --folder, so a later run with other models only audits them.
"""

import argparse
import os
import pickle
import re
import subprocess
import tempfile
import time
import zlib
from collections import Counter
from itertools import count, islice
from pathlib import Path

import cv2
import numpy as np
from common import BIN
from threadpoolctl import threadpool_limits

from slidescout import Config, Planner
from slidescout.audit import Auditor
from slidescout.detection import load_detector
from slidescout.imaging import compose, dilate, pieces_of, size_of, stretch
from slidescout_sim.archive.scanned_slides import scan_slide
from slidescout_sim.scanner.rack import Rack

LEAST_PIECE_MM2 = 0.25
LOST_SHARE = 0.05
COMPLETE_MM2 = 0.05
NEAR_PX = 2  # 0.1 mm


def made_slides(folder, seed):
    """Each file with its truth. A slide on which the conventional planner sees nothing has no file."""
    planner = Planner()
    for index in count():
        truth = folder / f"{index:04}.truth"
        if not truth.exists():
            slide = scan_slide(Rack(seed), index, planner, folder)
            truth.write_bytes(zlib.compress(pickle.dumps(slide), 1))
        if slide := pickle.loads(zlib.decompress(truth.read_bytes())):
            yield slide


def on_preview(mask, findings, slide):
    """A mask that spans the macro, in the pixels of the truth."""
    to_grid = compose(stretch(size_of(findings.macro), size_of(mask)), slide.to_macro)
    near = dilate(mask, NEAR_PX).view(np.uint8)
    return cv2.warpAffine(near, to_grid, size_of(slide.tissue), flags=cv2.WARP_INVERSE_MAP).view(bool)


def score(slide, findings):
    audit = findings.audit
    pieces = pieces_of(slide.tissue)
    px_mm2 = (slide.um_per_px / 1000) ** 2
    left_out = slide.tissue & ~slide.scanned
    is_lost = (pieces.areas * px_mm2 >= LEAST_PIECE_MM2) & (pieces.count_in(left_out) > LOST_SHARE * pieces.areas)
    nothing = np.zeros_like(left_out)
    sure = on_preview(findings.missed.mask, findings, slide) if audit.pieces else nothing
    doubts = on_preview(findings.missed.doubts_mask, findings, slide) if audit.doubts else nothing
    tally = Counter(lost=is_lost.sum())
    for name, marked in (("sure", sure), ("found", sure | doubts)):
        tally[name] = (is_lost & (pieces.count_in(marked & left_out) > 0)).sum()
        marks = pieces_of(marked)
        tally[f"{name} marks"] = len(marks.areas)
        tally[f"{name} true marks"] = (marks.count_in(left_out) > 0).sum()
    is_complete = left_out.sum() * px_mm2 < COMPLETE_MM2 and not is_lost.any()
    if is_lost.any():
        tally.update(["incomplete", f"incomplete {audit.verdict}"])
    elif is_complete and slide.tissue.any():
        tally.update(["complete", f"complete {audit.verdict}"])
    tally["placed"] = findings.placement is not None
    return tally


def show_share(name, part, whole):
    print(f"| {name} | {part} of {whole} ({part / max(whole, 1):.1%}) |")


def accuracy(slides):
    cv2.setNumThreads(1)
    threadpool_limits(1)
    auditor = Auditor(load_detector(Config(), threads=1))
    tally = Counter()
    for slide in slides:
        started = time.process_time()
        findings = auditor.examine(slide.path)
        tally.update(files=1, seconds=time.process_time() - started)
        tally.update(score(slide, findings))
    show_share("Lost pieces that are outlined", tally["found"], tally["lost"])
    show_share("Lost pieces that are outlined as missed, not as in doubt", tally["sure"], tally["lost"])
    show_share("Outlines of missed tissue that are right", tally["sure true marks"], tally["sure marks"])
    show_share("All outlines that are right", tally["found true marks"], tally["found marks"])
    for verdict in ("missed", "unknown"):
        show_share(f"Complete scans called `{verdict}`", tally[f"complete {verdict}"], tally["complete"])
    for verdict in ("missed", "unknown", "complete"):
        show_share(f"Scans with a lost piece called `{verdict}`", tally[f"incomplete {verdict}"], tally["incomplete"])
    show_share("Scans that were placed", tally["placed"], tally["files"])
    print(f"| CPU time for a file, without its pictures | {1000 * tally['seconds'] / tally['files']:.0f} ms |")


def resident_mb(pid):
    """Of a process and its children, on Linux."""
    try:
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        own = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    except OSError:  # it has just ended
        return 0
    return (int(own[1]) / 1024 if own else 0) + sum(map(resident_mb, children))


def speed(slides, folder, files):
    """The whole command, on hard links to the files."""
    paths = [slide.path for slide in slides]
    with tempfile.TemporaryDirectory(dir=folder) as temporary:
        for number in range(files):
            path = paths[number % len(paths)]
            os.link(path, Path(temporary, f"{number:05}{path.suffix}"))
        started = time.monotonic()
        command = subprocess.Popen([BIN / "slidescout", "audit", temporary, "--out", Path(temporary, "out")])
        memory_mb = []
        while command.poll() is None:
            memory_mb.append(resident_mb(command.pid))
            time.sleep(0.2)
        print(f"| Files a second, of {files:,} | {files / (time.monotonic() - started):.1f} |")
        peaks = ", ".join(f"{quarter.max():.0f}" for quarter in np.array_split(memory_mb, 4))
        print(f"| Peak memory of all its processes, in each quarter of the run | {peaks} MB |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=104, help="The method was tuned on 1 to 3, and 100 to 103.")
    parser.add_argument("--slides", type=int, default=200)
    parser.add_argument("--folder", type=Path, default=Path("out/audit-benchmark"))
    parser.add_argument("--speed", type=int, metavar="FILES", help="Instead, time the command on so many files.")
    arguments = parser.parse_args()
    folder = arguments.folder.resolve() / f"seed-{arguments.seed}"
    folder.mkdir(parents=True, exist_ok=True)
    slides = islice(made_slides(folder, arguments.seed), arguments.slides)
    if arguments.speed:
        speed(slides, folder, arguments.speed)
    else:
        accuracy(slides)


if __name__ == "__main__":
    main()
