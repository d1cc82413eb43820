"""The whole method: a preview in, a scan plan out."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import xxhash

from slidescout.calibration.frame import frame_for
from slidescout.data.options import PlanOptions
from slidescout.data.plan import Hashes, Plan, Reason
from slidescout.data.record import validated
from slidescout.detection.detector import Detection, Detector
from slidescout.detection.label import read_barcode
from slidescout.detection.network import SHIPPED_MODEL, Network
from slidescout.errors import BadRequest
from slidescout.files.pixels import to_rgb8
from slidescout.files.read import read_empty_holder
from slidescout.imaging.pieces import pieces_of
from slidescout.imaging.resize import size_of
from slidescout.imaging.types import Array
from slidescout.planning import exposure
from slidescout.planning.blank import choose_blank
from slidescout.planning.context import PlanContext
from slidescout.planning.doubts import find_doubts
from slidescout.planning.estimate import estimate
from slidescout.planning.focus import choose_focus
from slidescout.planning.masks import ADDED, draw_corrections, survey
from slidescout.planning.regions import describe_regions
from slidescout.planning.scan_area import extent, list_artifacts, list_unreached
from slidescout.planning.specimen import classify
from slidescout.planning.stage_limits import out_of_reach
from slidescout.planning.tiles import lay_tiles
from slidescout.planning.verdict import judge
from slidescout.settings.config import Config

_NO_BARCODE = Reason(code="no_barcode", message="no barcode could be read on the label")


@dataclass(frozen=True)
class Analysis:
    """A plan, with what its mask and its picture are made from."""

    plan: Plan
    detection: Detection
    options: PlanOptions

    def mask(self) -> Array:
        """Tissue, 0 or 255, at the preview's size, with the operator's corrections."""
        size = self.plan.image_size
        cut = 255 if self.plan.verdict == "bad_preview" else 255 * self.detection.thresholds.mask
        mask = cv2.threshold(
            cv2.resize(self.detection.tissue, size, interpolation=cv2.INTER_CUBIC), cut, 255, cv2.THRESH_BINARY
        )[1]
        if self.options.corrections:
            drawn = draw_corrections(self.options.corrections, size, size)
            np.copyto(mask, (drawn == ADDED) * np.uint8(255), where=drawn > 0)
        return mask


class Planner:
    """Loads its model once, and keeps nothing from one plan to the next. Threads may share it."""

    def __init__(self, config: Config | None = None) -> None:
        self.config = config or Config()
        holder = read_empty_holder(self.config.empty_holder, self.config.camera.bits)
        self.image_size = None if holder is None else size_of(holder)
        """The one size of preview that the settings allow, if they fix one."""
        if self.config.calibration:
            self.image_size = self.config.calibration.image_size
        self.detector = Detector(Network(self.config.model or SHIPPED_MODEL), holder)
        self._settings = self.config.model_dump_json(include={"calibration", "scanner"})
        self._settings += "" if holder is None else _digest(holder)

    def plan(self, rgb: Array, um_per_px: float | None = None, **options: Any) -> Plan:
        """Plan from grey, RGB or RGBA pixels of 8 or 16 bits. The options are those of `PlanOptions`."""
        return self.analyse(rgb, validated(PlanOptions, {"um_per_px": um_per_px, **options}, "plan", BadRequest)).plan

    def analyse(self, rgb: Array, options: PlanOptions) -> Analysis:
        """The method behind `plan`."""
        rgb = to_rgb8(np.asarray(rgb), self.config.camera.bits)
        scanner, profile = self.config.scanner, self.config.profile(options.profile)
        frame = frame_for(size_of(rgb), options.um_per_px, self.config)
        rules = PlanContext(profile, scanner, frame.error_um)

        detection = self.detector.detect(rgb, frame.um_per_px)
        seen = survey(detection, size_of(rgb), frame.px_to_um, profile.sensitivity, options.corrections)
        if fault := exposure.fault(detection, seen):
            seen = seen.blinded()
        pieces = pieces_of(seen.likely)
        specimen = classify(seen, pieces)
        doubts = [] if fault else find_doubts(seen, profile) + exposure.overexposure(detection, seen)

        scan, margin_um, left_out = extent(seen, pieces, specimen, doubts, profile)
        tiles = lay_tiles(scan, margin_um, seen, rules)
        unreached = out_of_reach(scan, tiles.centres_um, seen.grid, scanner)
        left_out += list_unreached(unreached, seen, profile)
        focus = choose_focus(seen, pieces, scan & ~unreached, specimen, rules)
        blanks = choose_blank(seen, scan, rgb, frame.px_to_um, rules)
        regions = describe_regions(tiles, focus, pieces, seen.grid, scanner)
        verdict, reasons = judge(seen, fault, doubts, regions, blanks, left_out)

        wants_barcode = self.config.barcode if options.barcode is None else options.barcode
        barcode = read_barcode(rgb, detection) if wants_barcode else None
        plan = Plan(
            verdict=verdict,
            reasons=reasons + frame.notes + ([_NO_BARCODE] if wants_barcode and not barcode else []),
            frame=frame.name,
            px_to_um=frame.px_to_um.tolist(),
            scale_assumed=bool(frame.notes),
            image_size=size_of(rgb),
            field_um=scanner.field_um,
            profile=options.profile,
            specimen=specimen,
            tissue_mm2=round(seen.grid.area_mm2(seen.tissue), 2),
            regions=regions,
            compensation=blanks,
            artifacts=list_artifacts(seen),
            left_out=left_out,
            barcode=barcode,
            estimate=estimate(tiles, focus, scanner),
            hashes=self._hashes(rgb, profile, frame.um_per_px, options.corrections, wants_barcode),
        )
        return Analysis(plan, detection, options)

    def _hashes(self, rgb: Array, *choices: object) -> Hashes:
        settings = _digest(f"{self._settings} {choices!r}".encode())
        return Hashes(image=_digest(rgb), model=self.detector.network.sha256, settings=settings)


def _digest(data: Any) -> str:
    """XXH3 tells inputs apart in a tenth of SHA-256's time. It is no defence against forgery."""
    return xxhash.xxh3_128_hexdigest(data)
