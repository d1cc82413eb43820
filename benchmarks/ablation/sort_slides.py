"""Sort a labelled folder as the published method's data were sorted, by what is marked on each slide.

python benchmarks/ablation/sort_slides.py DATA OUT

It writes two manifests. OUT/slides has the training slides that bear no pen, and the test slides by their main
artifact. OUT/artifacts has the training slides that do bear pen, to cut overlays from.
"""

import csv
import sys
from pathlib import Path

import numpy as np

from slidescout.data import Artifact
from slidescout.labelled import MANIFEST, find_entries, read_mask

CATEGORIES = {Artifact.PEN: "felt pen", Artifact.BUBBLE: "bubbles", Artifact.DIRT: "dirt"}
COLUMNS = ("file", "split", "category", "case", "um_per_px")


def category_of(image):
    marks = image.with_suffix(".artifact.png")
    marked = np.unique(read_mask(marks)) if marks.exists() else []
    return next((name for artifact, name in CATEGORIES.items() if artifact in marked), "clean")


def write_manifest(folder, rows):
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / MANIFEST).open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([COLUMNS, *rows])


def main(data, out):
    slides = []
    artifacts = []
    for entry in find_entries(data):
        category = category_of(entry.file)
        is_artifact_slide = entry.split == "train" and category == CATEGORIES[Artifact.PEN]
        rows = artifacts if is_artifact_slide else slides
        rows.append((entry.file.resolve(), entry.split, category, entry.case, entry.um_per_px))
    write_manifest(out / "slides", slides)
    write_manifest(out / "artifacts", artifacts)
    print(f"{len(slides)} slides, and {len(artifacts)} artifact slides")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
