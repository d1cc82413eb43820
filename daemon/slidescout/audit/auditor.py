"""The whole method: a whole-slide file in, what its scan lacks out."""

import os
from pathlib import Path
from typing import NamedTuple

from slidescout.audit.drawn_lines import erase, find_drawn_lines
from slidescout.audit.hints import Hints
from slidescout.audit.layers import MacroLayers, ScanLayers
from slidescout.audit.missed import Missed, find_missed, too_large_for
from slidescout.audit.placing import Placement, Unplaced, place_scan
from slidescout.audit.records import SlideAudit
from slidescout.audit.scan_content import ScanContent
from slidescout.audit.verdict import judge_macro, judge_placed, judge_unplaced
from slidescout.calibration.frame import frame_for
from slidescout.detection import Detection, Detector, load_detector
from slidescout.files.scan_overview import ScanOverview, read_overview
from slidescout.files.slide_file import macro_of, open_slide
from slidescout.imaging import Rgb, size_of
from slidescout.settings.config import Config

_SCALE_TOLERANCE = 0.05  # a guess that is farther off is worth a second look at the macro


class Findings(NamedTuple):
    """An audit, with what its pictures are made from."""

    audit: SlideAudit
    macro: Rgb
    detection: Detection
    scan: ScanOverview
    missed: Missed | None = None
    placement: Placement | None = None


class Auditor:
    """Keeps nothing from one file to the next. With no detector given, it gets the shipped one."""

    def __init__(self, detector: Detector | None = None) -> None:
        self.detector = detector or load_detector(Config())

    def audit(self, path: str | os.PathLike[str]) -> SlideAudit:
        """Raises `BadImage` if the file has no macro, or cannot be read."""
        return self.examine(Path(path)).audit

    def examine(self, path: Path) -> Findings:
        """What is behind `audit`."""
        with open_slide(path) as slide:
            macro = macro_of(slide, path)
            overview = read_overview(slide, path)
            drawn_lines = find_drawn_lines(macro)
            hints = Hints.of(slide.properties, overview.area, drawn_lines)
        scan = ScanContent.of(overview)
        clean = erase(macro, drawn_lines)
        guess_um_per_px = hints.um_per_px or frame_for(clean, None, Config(), self.detector.measure_scale).um_per_px
        detection = self.detector.detect(clean, guess_um_per_px)
        placement = place_scan(scan, detection, hints)
        um_per_px = placement.um_per_px if isinstance(placement, Placement) else guess_um_per_px
        if abs(um_per_px / guess_um_per_px - 1) > _SCALE_TOLERANCE:
            detection = self.detector.detect(clean, um_per_px)
        if audit := judge_macro(detection):
            return Findings(audit, macro, detection, overview)

        layers = MacroLayers.of(detection, size_of(macro), um_per_px)
        if isinstance(placement, Unplaced):
            room_mm2 = scan.most_tissue_mm2()
            missed = too_large_for(layers, room_mm2)
            return Findings(judge_unplaced(missed, layers, room_mm2, placement), macro, detection, overview, missed)
        missed = find_missed(layers, ScanLayers.of(scan, placement, layers, self.detector))
        audit = judge_placed(missed, layers, detection, placement)
        return Findings(audit, macro, detection, overview, missed, placement)
