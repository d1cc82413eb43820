"""Carry a plan out through SlideScout's own scan loop, and judge the scan by the slide's truth alone."""

from dataclasses import dataclass

import numpy as np

from slidescout import Config
from slidescout.data import Plan, Record, Surface, needs_a_person
from slidescout.imaging import Array, Mask, Size, Window, rescale_labels, size_of
from slidescout.scanning import ScanResult, SurfaceFitter, Tile, TileImage, scan_slide
from slidescout_sim.scanner.microscope import Exposure, SimulatedMicroscope
from slidescout_sim.scanner.optics import Mounted

SMALLEST_PIECE_MM2 = 0.05
LEAST_SCANNED_SHARE = 0.95  # of a piece that is not lost


class Score(Record):
    tissue_px: int
    in_focus_px: int
    unscanned_px: int
    blank_is_clean: bool
    """False too if there is no blank field."""
    tiles: int
    focus_points: int
    scan_seconds: float
    pieces: int
    lost_pieces: int
    needs_review: bool


@dataclass(frozen=True)
class Scan:
    score: Score
    result: ScanResult
    tiles: list[Window]
    scanned: Mask
    sharp: Mask
    blank: Window | None


class _Judge:
    """A `TileStore` that keeps no image, but notes what each truly showed."""

    def __init__(self, microscope: SimulatedMicroscope, slide: Mounted, plan: Plan) -> None:
        self.tiles: list[Window] = []
        self.scanned = np.zeros_like(slide.tissue)
        self.sharp = np.zeros_like(slide.tissue)
        self._microscope = microscope
        self._slide = slide
        self._field_um = plan.field_um

    def has(self, tile: Tile) -> bool:
        return False

    def start(self, surface: Surface, blank: Array | None) -> None:
        pass

    def put(self, tile: Tile, image: TileImage) -> None:
        exposure = self._microscope.exposures[tile.x_um, tile.y_um]
        window = self._slide.window(exposure.at_um, self._field_um)
        self.tiles.append(window)
        self.scanned[window] = True
        if self.sharp[window].size:
            heights_um = _heights_shown_um(image, exposure, size_of(self.sharp[window]))
            self.sharp[window] |= self._slide.in_focus(window, exposure.at_um, heights_um)


def _heights_shown_um(image: TileImage, exposure: Exposure, size: Size) -> Array:
    """A layer counts only where the tile kept it, and only at a height at which an image was truly taken."""
    claimed_um = np.array(image.z_um) if image.layers_um is None else rescale_labels(image.layers_um, size)
    taken_um = np.array(exposure.heights_um)
    return np.asarray(taken_um[np.abs(claimed_um[..., None] - taken_um).argmin(axis=-1)])


def carry_out(
    microscope: SimulatedMicroscope, slide: Mounted, plan: Plan, config: Config, fit: SurfaceFitter | None = None
) -> Scan:
    """The microscope's clock must be at zero."""
    judge = _Judge(microscope, slide, plan)
    result = scan_slide(microscope, plan, config, judge, fit=fit)
    blank = _blank_window(microscope, slide, plan, result)
    pieces, lost_pieces = _count_pieces(slide, judge.scanned)
    score = Score(
        tissue_px=int(np.count_nonzero(slide.tissue)),
        in_focus_px=int(np.count_nonzero(slide.tissue & judge.sharp)),
        unscanned_px=int(np.count_nonzero(slide.tissue & ~judge.scanned)),
        blank_is_clean=blank is not None and slide.is_bare_glass(blank),
        tiles=result.tiles_taken,
        focus_points=result.focus_points,
        scan_seconds=round(microscope.seconds, 1),
        pieces=pieces,
        lost_pieces=lost_pieces,
        needs_review=needs_a_person(result.verdict),
    )
    return Scan(score, result, judge.tiles, judge.scanned, judge.sharp, blank)


def _blank_window(microscope: SimulatedMicroscope, slide: Mounted, plan: Plan, result: ScanResult) -> Window | None:
    """Where the blank image was taken. A slide with no tiles needs none, and is judged by the plan's first field."""
    if field := result.blank_field:
        return slide.window(microscope.exposures[field.x_um, field.y_um].at_um, plan.field_um)
    if plan.compensation and not result.tiles_taken:
        field = plan.compensation[0]
        return slide.window(np.array([field.x_um, field.y_um]), plan.field_um)
    return None


def _count_pieces(slide: Mounted, scanned: Mask) -> tuple[int, int]:
    """Those that are large enough to count, and those of them that are lost."""
    labels = slide.piece_labels[slide.tissue]
    label_count = len(slide.piece_areas_mm2) + 1
    areas = np.bincount(labels, minlength=label_count)[1:]
    scanned_areas = np.bincount(labels[scanned[slide.tissue]], minlength=label_count)[1:]
    counts = slide.piece_areas_mm2 >= SMALLEST_PIECE_MM2
    is_lost = scanned_areas < LEAST_SCANNED_SHARE * areas
    return int(np.count_nonzero(counts)), int(np.count_nonzero(counts & is_lost))
