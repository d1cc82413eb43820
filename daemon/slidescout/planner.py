"""The whole method: a preview in, a scan plan out."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import xxhash

from slidescout.calibration.frame import frame_for
from slidescout.data.options import PlanOptions
from slidescout.data.plan import Barcode, Hashes, Plan
from slidescout.data.reasons import Reason, ReasonCode, summed_up, verdict_of
from slidescout.data.record import validated
from slidescout.detection.barcode import read_barcode
from slidescout.detection.detector import Detector
from slidescout.detection.found import Detection
from slidescout.detection.loading import load_detector
from slidescout.errors import BadRequest
from slidescout.files.pixels import to_rgb8
from slidescout.imaging import Array, Grey, Rgb, Size, pieces_of, rescale_labels, size_of
from slidescout.planning.blank import choose_blank
from slidescout.planning.context import PlanContext
from slidescout.planning.corrections import Corrected, draw_corrections
from slidescout.planning.doubts import find_doubts
from slidescout.planning.estimate import estimate
from slidescout.planning.focus import choose_focus
from slidescout.planning.masks import cut_masks
from slidescout.planning.regions import describe_regions
from slidescout.planning.scan_area import choose_scan_area, list_artifacts, list_unreached
from slidescout.planning.specimen import classify
from slidescout.planning.stage_limits import out_of_reach
from slidescout.planning.suspect_records import describe_suspects
from slidescout.planning.suspects import weigh_suspects
from slidescout.planning.tiles import lay_tiles
from slidescout.planning.verdict import judge
from slidescout.settings.config import Config


@dataclass(frozen=True)
class Analysis:
    """A plan, with what its mask and its picture are made from."""

    plan: Plan
    detection: Detection
    corrected: Corrected | None

    def mask(self) -> Grey:
        """Tissue, 0 or 255, at the preview's size, with the operator's corrections."""
        size = self.plan.image_size
        cut = 255 if self.plan.verdict == "bad_preview" else 255 * self.detection.thresholds.mask
        scores = cv2.resize(self.detection.fine_tissue, size, interpolation=cv2.INTER_CUBIC)
        _, mask = cv2.threshold(scores, cut, 255, cv2.THRESH_BINARY)
        if self.corrected:
            mask[rescale_labels(self.corrected.excluded.view(np.uint8), size) > 0] = 0
            mask[rescale_labels(self.corrected.added.view(np.uint8), size) > 0] = 255
        return mask


class Planner:
    """Keeps nothing from one plan to the next. Threads may share it.

    With no detector given, it gets the one that the settings describe.
    """

    def __init__(self, config: Config | None = None, detector: Detector | None = None) -> None:
        self.config = config or Config()
        self.detector = detector or load_detector(self.config)
        self._settings = self.config.model_dump_json(include={"calibration", "scanner"}) + self.detector.finder.sha256
        if self.detector.empty_holder:
            self._settings += _digest(self.detector.empty_holder.rgb)

    @property
    def image_size(self) -> Size | None:
        """The one size of preview that the settings allow, if they fix one."""
        if self.config.calibration:
            return self.config.calibration.image_size
        return size_of(self.detector.empty_holder.rgb) if self.detector.empty_holder else None

    def plan(self, rgb: Array, um_per_px: float | None = None, **options: Any) -> Plan:
        """Plan from grey, RGB or RGBA pixels of 8 or 16 bits. The options are those of `PlanOptions`."""
        asked = validated(PlanOptions, {"um_per_px": um_per_px, **options}, "plan", BadRequest)
        return self.analyse(rgb, asked).plan

    def analyse(self, pixels: Array, options: PlanOptions) -> Analysis:
        """The method behind `plan`."""
        rgb = to_rgb8(np.asarray(pixels), self.config.camera.bits)
        size = size_of(rgb)
        scanner = self.config.scanner
        profile = self.config.profile(options.profile)
        frame = frame_for(size, options.um_per_px, self.config, lambda: self.detector.measure_scale(rgb))
        context = PlanContext(profile, scanner, frame.error_um)

        detection = self.detector.detect(rgb, frame.um_per_px)
        corrected = draw_corrections(options.corrections, size_of(detection.glass), size)
        masks = cut_masks(detection, size, frame.px_to_um, profile.sensitivity, corrected)
        if verdict_of(detection.faults) == "bad_preview":
            masks = masks.blinded()
        pieces = pieces_of(masks.to_scan)
        specimens = classify(masks, pieces)
        suspicions = weigh_suspects(masks, pieces, profile)
        scan, left_out = choose_scan_area(masks, pieces, specimens, suspicions, profile)
        suspects = describe_suspects(suspicions, scan, masks)

        tiles = lay_tiles(scan, profile.margin_um, masks, context)
        unreached = out_of_reach(scan, tiles.centres_um, masks.grid, scanner)
        left_out += list_unreached(unreached, masks, profile)
        focus = choose_focus(masks, pieces, scan & ~unreached, specimens.kind, context)
        blanks = choose_blank(masks, scan, rgb, frame.px_to_um, context)
        regions = describe_regions(tiles, focus, pieces, masks.grid, scanner)

        wants_barcode = self.config.barcode if options.barcode is None else options.barcode
        barcode, barcode_notes = _barcode(rgb, detection) if wants_barcode else (None, [])
        doubts = find_doubts(masks, suspicions, suspects, profile)
        reasons = summed_up([*detection.faults, *doubts, *judge(masks, regions, blanks, left_out)])
        plan = Plan(
            verdict=verdict_of(reasons),
            reasons=reasons + frame.notes + barcode_notes,
            frame=frame.name,
            px_to_um=frame.px_to_um.tolist(),
            scale_assumed=bool(frame.notes),
            image_size=size,
            field_um=scanner.field_um,
            profile=options.profile,
            specimen=specimens.kind,
            tissue_mm2=round(masks.grid.area_mm2(masks.tissue), 2),
            regions=regions,
            compensation=blanks,
            artifacts=list_artifacts(masks),
            suspects=suspects.records,
            left_out=left_out,
            barcode=barcode,
            estimate=estimate(tiles, focus, scanner),
            hashes=self._hashes(rgb, profile, frame.um_per_px, options.corrections, wants_barcode),
        )
        return Analysis(plan, detection, corrected)

    def _hashes(self, rgb: Rgb, *choices: object) -> Hashes:
        settings = _digest(f"{self._settings} {choices!r}".encode())
        return Hashes(image=_digest(rgb), model=self.detector.network.sha256, settings=settings)


def _barcode(rgb: Rgb, detection: Detection) -> tuple[Barcode | None, list[Reason]]:
    if barcode := read_barcode(rgb, detection.slide):
        return barcode, []
    return None, [ReasonCode.NO_BARCODE.because("no barcode could be read on the label")]


def _digest(data: Any) -> str:
    """XXH3 tells inputs apart in a tenth of SHA-256's time. It is no defence against forgery."""
    return xxhash.xxh3_128_hexdigest(data)
