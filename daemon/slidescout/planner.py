"""The whole method: a preview in, a scan plan out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np
import xxhash

from slidescout.calibration.frame import Frame, frame_for
from slidescout.data.corrections import AnyCorrection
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
from slidescout.imaging import Array, Grey, Mask, Rgb, Size, pieces_of, rescale_labels, size_of
from slidescout.imaging.boxes import PixelBox
from slidescout.planning.blank import choose_blank
from slidescout.planning.context import PlanContext
from slidescout.planning.corrections import Corrected, draw_corrections
from slidescout.planning.doubts import find_doubts
from slidescout.planning.estimate import estimate
from slidescout.planning.focus import choose_focus
from slidescout.planning.grid import Grid
from slidescout.planning.masks import cut_masks
from slidescout.planning.operator_focus import FocusGround, correct_focus, worth_focusing_on
from slidescout.planning.regions import describe_regions
from slidescout.planning.scan_area import choose_scan_area, list_artifacts, list_unreached
from slidescout.planning.slots import as_empty_slot, check_slot, is_empty_slot, without_glass
from slidescout.planning.specimen import classify
from slidescout.planning.stage_limits import out_of_reach
from slidescout.planning.suspect_records import describe_suspects
from slidescout.planning.suspects import weigh_suspects
from slidescout.planning.tiles import lay_tiles
from slidescout.planning.unseen import Unseen
from slidescout.planning.verdict import judge
from slidescout.settings.config import Config
from slidescout.settings.holder import Slot


@dataclass(frozen=True)
class Sighting:
    """What was seen of one slide. It can be planned again and again, with no network."""

    rgb: Rgb
    """The slide's own part of the preview, at full resolution."""
    detection: Detection
    slot: Slot | None
    is_empty_slot: bool
    image_size: Size
    """Of the whole preview."""
    frame: Frame
    image_digest: str
    model_sha256: str
    unseen: Unseen | None = None

    @property
    def box(self) -> PixelBox:
        """The part of the preview that `rgb` and `detection` span."""
        return self.slot.box if self.slot else PixelBox.whole(self.image_size)

    def draw(self, corrections: Sequence[AnyCorrection]) -> Corrected | None:
        return draw_corrections(corrections, self.detection, self.box, self.image_size, self.frame.pixel_map)


@dataclass(frozen=True)
class Analysis:
    """A plan, with what it was made from."""

    plan: Plan
    sighting: Sighting
    corrected: Corrected | None
    scan: tuple[Mask, Grid] | None = None
    """The cells that the tiles were laid over, and their grid. A plan that was read back has none."""

    @property
    def detection(self) -> Detection:
        return self.sighting.detection

    @property
    def box(self) -> PixelBox:
        return self.sighting.box

    def mask(self) -> Grey:
        """Tissue, 0 or 255, at the preview's size, with the operator's corrections."""
        size = self.box.size
        is_blind = self.plan.verdict == "bad_preview" or self.plan.is_empty_slot
        cut = 255 if is_blind else 255 * self.detection.thresholds.mask
        scores = cv2.resize(self.detection.fine_tissue, size, interpolation=cv2.INTER_CUBIC)
        _, mask = cv2.threshold(scores, cut, 255, cv2.THRESH_BINARY)
        if self.corrected:
            mask[rescale_labels(self.corrected.excluded.view(np.uint8), size) > 0] = 0
            mask[rescale_labels(self.corrected.added.view(np.uint8), size) > 0] = 255
        if size == self.plan.image_size:
            return mask
        whole = np.zeros(self.plan.image_size[::-1], np.uint8)
        whole[self.box.window] = mask
        return whole


class _Preview(NamedTuple):
    """What all the slots share."""

    rgb: Rgb
    frame: Frame
    digest: str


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
        self._slot_detectors = {slot: _for_slot(self.detector, slot) for slot in self.config.slots()}

    @property
    def image_size(self) -> Size | None:
        """The one size of preview that the settings allow, if they fix one."""
        if self.config.calibration:
            return self.config.calibration.image_size
        if self.config.holder and self.config.holder.image_size:
            return self.config.holder.image_size
        return size_of(self.detector.empty_holder.rgb) if self.detector.empty_holder else None

    def plan(self, rgb: Array, um_per_px: float | None = None, **options: Any) -> Plan:
        """Plan from grey, RGB or RGBA pixels of 8 or 16 bits. The options are those of `PlanOptions`."""
        return self.analyse(rgb, _checked(um_per_px, options)).plan

    def plan_tray(self, rgb: Array, um_per_px: float | None = None, **options: Any) -> list[Plan]:
        """A plan for each slot of the holder, in its order. With no holder, the one plan of the whole picture."""
        return [analysis.plan for analysis in self.analyse_tray(rgb, _checked(um_per_px, options))]

    def analyse(self, pixels: Array, options: PlanOptions) -> Analysis:
        """What is behind `plan`. Of several slots one must be named, or one patient's plan could pass for another's."""
        slots = self.config.slots(options.slot)
        if len(slots) > 1:
            names = ", ".join(slot.name for slot in slots)
            raise BadRequest(f"the holder has the slots {names}: name one as slot, or ask for all with plan_tray")
        return self.analyse_tray(pixels, options)[0]

    def analyse_tray(self, pixels: Array, options: PlanOptions) -> list[Analysis]:
        """What is behind `plan_tray`."""
        slots = self.config.slots(options.slot)
        rgb = to_rgb8(np.asarray(pixels), self.config.camera.bits)
        if self.detector.empty_holder:
            self.detector.empty_holder.check_size(size_of(rgb))
        frame = frame_for(rgb, options.um_per_px, self.config, lambda part: self.detector.measure_scale(part))
        if options.objective is not None:
            frame = frame.shifted(self.config.objective(options.objective).offset_um)
        preview = _Preview(rgb, frame, _digest(rgb))
        if not slots:
            return [self.plan_sighting(self._sight(preview, None), options)]
        return [self.plan_sighting(self._sight(preview, slot), options) for slot in slots]

    def _sight(self, preview: _Preview, slot: Slot | None) -> Sighting:
        """The networks see only the slot's own pixels."""
        rgb = preview.rgb[slot.box.window] if slot else preview.rgb
        detector = self._slot_detectors[slot] if slot else self.detector
        detection = detector.detect(rgb, preview.frame.um_per_px)
        return Sighting(
            rgb=rgb,
            detection=check_slot(detection, slot, preview.rgb) if slot else detection,
            slot=slot,
            is_empty_slot=slot is not None and is_empty_slot(detection, self.config.slots(), preview.rgb),
            image_size=size_of(preview.rgb),
            frame=preview.frame,
            image_digest=preview.digest,
            model_sha256=self.detector.network.sha256,
        )

    def plan_sighting(self, sighting: Sighting, options: PlanOptions) -> Analysis:
        """The method, from what was seen on. The scale, the slot and the objective's offset are the sighting's."""
        frame = sighting.frame
        slot = sighting.slot
        box = sighting.box
        rgb = sighting.rgb
        pixel_map = frame.pixel_map.after(box.to_picture)
        scanner = self.config.scanner_with(options.objective)
        profile = self.config.profile(options.profile)
        context = PlanContext(profile, scanner, frame.error_um)

        detection = sighting.detection
        corrected = sighting.draw(options.corrections)
        operator_sees_tissue = corrected is not None and corrected.added.any()
        if slot and sighting.is_empty_slot and not operator_sees_tissue:
            detection = as_empty_slot(detection, slot)
        masks = cut_masks(detection, box.size, pixel_map, profile.sensitivity, corrected)
        if verdict_of(detection.faults) == "bad_preview":
            masks = masks.blinded()
        if ReasonCode.EMPTY_SLOT.is_among(detection.faults):
            masks = without_glass(masks)
        pieces = pieces_of(masks.to_scan)
        specimens = classify(masks, pieces)
        suspicions = weigh_suspects(masks, pieces, profile)
        scan, left_out = choose_scan_area(masks, pieces, specimens, suspicions, profile)
        if sighting.unseen:
            scan, suspects = sighting.unseen.settle(suspicions, scan, masks)
        else:
            suspects = describe_suspects(suspicions, scan, masks)

        tiles = lay_tiles(scan, profile.margin_um, masks, context)
        unreached = out_of_reach(scan, tiles.centres_um, masks.grid, scanner)
        left_out += list_unreached(unreached, masks, profile)
        focus_area = worth_focusing_on(scan & ~unreached, masks, pieces)
        focus = choose_focus(masks, pieces, focus_area, specimens.kind, context)
        ground = FocusGround(masks, scan, pieces, scanner)
        focus, refusals = correct_focus(focus, options.corrections, ground, frame.pixel_map)
        blanks = choose_blank(masks, scan, rgb, pixel_map, context)
        # With no focus point, suspects are all there is.
        shown = pieces.within(masks.tissue) if focus.points else pieces
        regions = describe_regions(tiles, focus, shown, masks.grid, scanner)

        wants_barcode = self.config.barcode if options.barcode is None else options.barcode
        barcode, barcode_notes = _barcode(rgb, detection) if wants_barcode else (None, [])
        doubts = find_doubts(masks, suspicions, suspects, profile)
        reasons = summed_up([*detection.faults, *doubts, *judge(masks, regions, blanks, left_out)])
        plan = Plan(
            slot=slot.name if slot else None,
            verdict=verdict_of(reasons),
            reasons=reasons + refusals + frame.notes + barcode_notes,
            frame=frame.name,
            px_to_um=frame.pixel_map.px_to_um.tolist(),
            lens=frame.pixel_map.lens,
            scale_assumed=bool(frame.notes),
            image_size=sighting.image_size,
            field_um=scanner.field_um,
            overlap=scanner.overlap,
            objective=options.objective,
            profile=options.profile,
            specimen=specimens.kind,
            tissue_mm2=round(masks.grid.area_mm2(masks.tissue), 2),
            regions=regions,
            focus_spots=focus.spots,
            compensation=blanks,
            artifacts=list_artifacts(masks),
            suspects=suspects.records,
            left_out=left_out,
            barcode=barcode,
            estimate=estimate(tiles, focus, scanner),
            hashes=self._hashes(sighting, options, wants_barcode),
        )
        return Analysis(plan, sighting, corrected, (scan, masks.grid))

    def _hashes(self, sighting: Sighting, options: PlanOptions, wants_barcode: bool) -> Hashes:
        choices = (self.config.profile(options.profile), sighting.frame.um_per_px, options.corrections, wants_barcode)
        settings = f"{self._settings} {choices!r}"
        if sighting.slot:
            settings += sighting.slot.model_dump_json()
        if options.objective is not None:
            settings += self.config.objective(options.objective).model_dump_json()
        return Hashes(image=sighting.image_digest, model=sighting.model_sha256, settings=_digest(settings.encode()))


def _checked(um_per_px: float | None, options: dict[str, Any]) -> PlanOptions:
    return validated(PlanOptions, {"um_per_px": um_per_px, **options}, "plan", BadRequest)


def _for_slot(detector: Detector, slot: Slot) -> Detector:
    """The same networks, with the slot's own part of the empty holder's picture."""
    if not detector.empty_holder:
        return detector
    return Detector(detector.network, detector.finder, detector.empty_holder.rgb[slot.box.window])


def _barcode(rgb: Rgb, detection: Detection) -> tuple[Barcode | None, list[Reason]]:
    if barcode := read_barcode(rgb, detection.slide):
        return barcode, []
    return None, [ReasonCode.NO_BARCODE.because("no barcode could be read on the label")]


def _digest(data: Any) -> str:
    """XXH3 tells inputs apart in a tenth of SHA-256's time. It is no defence against forgery."""
    return xxhash.xxh3_128_hexdigest(data)
