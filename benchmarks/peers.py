"""Published tissue maskers at their defaults, beside SlideScout, on the test split of a folder with a manifest.

pip install --no-deps --target PEERS histolab==0.7.0 hs2p==6.1.0 lazyslide==0.13.0 tiatoolbox==2.1.3 \\
    scikit-image scipy lazy_loader
python benchmarks/peers.py PEERS DATA

Only each peer's masking step runs, without the size filter that would drop small pieces afterwards. A peer makes no
plan, so it is given every field of a fixed grid that its mask touches. Times are on simulated slides of 4 MP.
"""

import importlib
import importlib.abc
import importlib.machinery
import sys
import types
import warnings
from functools import partial
from pathlib import Path
from typing import NamedTuple
from unittest.mock import MagicMock

import numpy as np
from common import median_ms
from PIL import Image

from slidescout import Planner
from slidescout.data import PlanOptions
from slidescout.imaging import Mask
from slidescout.labelled import find_entries, read_pair
from slidescout.settings import Scanner
from slidescout_sim.scanner.rack import Rack
from slidescout_training.evaluation.metrics import score_mask
from slidescout_training.evaluation.plan_scores import scanned_by
from slidescout_training.evaluation.truth import Truth, window

TIMED_SLIDES = 6
SCANNER = Scanner()
# The peers' slide readers, tables and GPU stacks come to several gigabytes, and masking uses none of them.
NOT_NEEDED = ("geopandas", "psutil", "wsidata", "hs2p.configs", "lazyslide.cv.mask", "tiatoolbox.utils")
WITHOUT_THEIR_INIT = ("histolab", "hs2p", "lazyslide", "lazyslide.preprocess", "tiatoolbox", "tiatoolbox.tools")


class StandIns(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def find_spec(self, name, path, target=None):
        if name.startswith(NOT_NEEDED):
            return importlib.machinery.ModuleSpec(name, self, is_package=True)
        return None

    def create_module(self, spec):
        return MagicMock(__spec__=spec, __path__=[])

    def exec_module(self, module):
        pass


def load_peers(site):
    """Each peer's name, with its function from an RGB picture to a mask."""
    sys.path.append(str(site))
    sys.meta_path.insert(0, StandIns())
    for name in WITHOUT_THEIR_INIT:
        package = sys.modules[name] = types.ModuleType(name)
        package.__path__ = [str(site / name.replace(".", "/"))]
    histolab = importlib.import_module("histolab.filters.compositions")
    hs2p = importlib.import_module("hs2p.segmentation")
    lazyslide = importlib.import_module("lazyslide.preprocess._tissue")
    tiatoolbox = importlib.import_module("tiatoolbox.tools.tissuemask")

    histolab_filters = object.__new__(histolab._SlideFiltersComposition).tissue_mask_filters
    hs2p_defaults = types.SimpleNamespace(method="hsv", sthresh=8, sthresh_up=255, mthresh=7, close=4)
    otsu = {"to_hsv": False}
    entropy = {"disk_radius": 4, "relaxed_threshold": True, "invert_check": True, "morph_ksize": 7, "morph_n_iter": 3}
    return {
        "LazySlide, Otsu": lambda rgb: lazyslide._build_tissue_mask(rgb, "otsu", otsu, entropy),
        "LazySlide, entropy": lambda rgb: lazyslide._build_tissue_mask(rgb, "entropy", otsu, entropy),
        "hs2p, HSV": lambda rgb: hs2p.segment_tissue_image(rgb, config=hs2p_defaults),
        "histolab": lambda rgb: histolab_filters(Image.fromarray(rgb)),
        "TIAToolbox, Otsu": lambda rgb: tiatoolbox.OtsuTissueMasker().fit_transform(rgb[None])[0],
    }


class Answer(NamedTuple):
    mask: Mask
    scanned: Mask
    tiles: int


def by_peer(masker, truth):
    slide = truth.slide
    mask = np.asarray(masker(slide.image)) > 0
    step_px = np.divide(SCANNER.step_um, slide.um_per_px)
    rows, columns = np.nonzero(mask)
    places = np.unique(np.column_stack([columns, rows]) // step_px, axis=0)
    scanned = np.zeros_like(mask)
    for place in places:
        scanned[window((place + 0.5) * step_px, np.divide(SCANNER.field_um, slide.um_per_px))] = True
    return Answer(mask, scanned, len(places))


def by_slidescout(planner, truth):
    analysis = planner.analyse(truth.slide.image, PlanOptions(um_per_px=truth.slide.um_per_px))
    return Answer(analysis.mask() > 0, scanned_by(analysis.plan, truth), analysis.plan.estimate.tiles)


def cells(answer_for, truths):
    """The mean F1, the pieces lost, and the tiles against those needed."""
    f1s = []
    lost = tiles = needed = 0
    for truth in truths:
        answer = answer_for(truth)
        f1s.append(score_mask(answer.mask, truth.slide).f1)
        lost += np.count_nonzero(truth.lost_pieces(answer.scanned))
        tiles += answer.tiles
        needed += truth.tiles_needed(np.divide(SCANNER.step_um, truth.slide.um_per_px))
    pieces = sum(truth.piece_count for truth in truths)
    return [f"{np.mean(f1s):.3f}", f"{lost}/{pieces}", f"{tiles / needed:.2f}x"]


def main(site, data):
    previews = []
    others = []
    for entry in find_entries(data):
        if entry.split == "test" and (truth := Truth(read_pair(entry.file, entry.um_per_px))).tissue.any():
            (previews if entry.category == "preview" else others).append(truth)
    timed = [Rack(20270).slide(index).truth for index in range(TIMED_SLIDES)]
    images = [slide.image for slide in timed]
    planner = Planner()
    tools = {"SlideScout": (partial(planner.plan, um_per_px=timed[0].um_per_px), partial(by_slidescout, planner))}
    for name, masker in load_peers(site).items():
        tools[name] = (masker, partial(by_peer, masker))

    print("| Tool | Previews: F1 | Pieces lost | Tiles | Other images: F1 | Pieces lost | Tiles | Time |")
    for name, (run, answer_for) in tools.items():
        row = [name, *cells(answer_for, previews), *cells(answer_for, others), f"{median_ms(run, images):,.0f} ms"]
        print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):
        main(*map(Path, sys.argv[1:]))
