"""The four ways in which each slide is scanned."""

from collections.abc import Iterator
from typing import NamedTuple

from slidescout import Config, Planner
from slidescout.calibration import PixelMap
from slidescout.data import Plan
from slidescout.detection import Detector
from slidescout.scanning import SurfaceFitter
from slidescout_sim.scanner.stage import Stage
from slidescout_sim.scanner.tray import Tray, light_of
from slidescout_sim.scoring.conventional import fit_once, plan_by_otsu
from slidescout_sim.scoring.true_masks import TrueDetector


class Strategy(NamedTuple):
    name: str
    plan: Plan
    config: Config
    fit: SurfaceFitter | None
    """None is the scan loop's own."""


def rivals(like: Plan, tray: Tray, slot: int, stage: Stage, config: Config, detector: Detector) -> Iterator[Strategy]:
    """All but the daemon's own. They have the stage's calibration, whatever the daemon's is."""
    slide = tray.slides[slot]
    assert config.calibration
    pixel_map = PixelMap.of(config.calibration).after(stage.holder.to_preview(slot))
    conventional = plan_by_otsu(slide.truth.image, pixel_map, like, config.scanner)
    one_layer = config.model_copy(update={"microscope": config.microscope.model_copy(update={"layer_reach_um": 0})})
    yield Strategy("otsu", conventional.box, one_layer, fit_once)
    yield Strategy("otsu_tiles", conventional.tiles, one_layer, fit_once)

    told = Planner(config, TrueDetector(detector, slide.truth, light_of(slide)))
    yield Strategy("truth", told.plan(tray.preview, slot=stage.holder.name(slot)), config, None)
