"""How much simulated tissue one perfect height a tile would have in focus: python benchmarks/focus_ceiling.py"""

import argparse
from pathlib import Path

import numpy as np

from slidescout import Config, Planner
from slidescout.detection import load_detector
from slidescout_sim.scanner.optics import DEPTH_OF_FIELD_UM
from slidescout_sim.scanner.rack import Rack, real_tissue
from slidescout_sim.scanner.stage import Stage
from slidescout_sim.scanner.tray import Tray, light_of
from slidescout_sim.scoring.true_masks import TrueDetector


def sharp_at_best(levels_um, tissue):
    """Where one tile is in focus, at the height that suits most of its tissue."""
    bottoms_um = np.unique(levels_um[tissue])
    choices = [(levels_um >= bottom_um) & (levels_um <= bottom_um + 2 * DEPTH_OF_FIELD_UM) for bottom_um in bottoms_um]
    return max(choices, key=lambda sharp: np.count_nonzero(sharp & tissue), default=False)


def sharp_px(slide, plan):
    sharp = np.zeros_like(slide.tissue)
    for region in plan.regions:
        for centre_um in np.array(region.tiles_um):
            window = slide.window(centre_um, plan.field_um)
            sharp[window] |= sharp_at_best(slide.levels_um[window], slide.tissue[window])
    return np.count_nonzero(sharp & slide.tissue)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slides", type=int, default=100)
    parser.add_argument("--seed", type=int, default=501)
    parser.add_argument("--tissue", type=Path, help="a folder of real sections with masks")
    parser.add_argument("--split")
    options = parser.parse_args()
    rack = Rack(options.seed, real_tissue(options.tissue, options.split, "section") if options.tissue else None)
    stage = Stage.of_seed(options.seed, 1)
    config = Config.model_validate(stage.settings())
    detector = load_detector(config)

    tissue_px = 0
    in_focus_px = 0
    for index in range(options.slides):
        tray = Tray.load(rack, [index], stage)
        (slide,) = tray.slides
        (mounted,) = tray.mounted
        plan = Planner(config, TrueDetector(detector, slide.truth, light_of(slide))).plan(tray.preview)
        tissue_px += np.count_nonzero(mounted.tissue)
        in_focus_px += sharp_px(mounted, plan)
    print(f"{in_focus_px / tissue_px:.2%} of the tissue")


if __name__ == "__main__":
    main()
