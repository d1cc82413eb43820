"""What never changes of a kept slide, as one ZIP file: its picture, what was detected on it, and its first plan."""

import io
from dataclasses import fields
from pathlib import Path
from typing import Any, Literal
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import numpy as np
import simplejpeg

from slidescout.calibration.frame import Frame
from slidescout.calibration.pixel_map import PixelMap
from slidescout.data.plan import Plan
from slidescout.data.reasons import Reason
from slidescout.data.record import Record
from slidescout.detection.found import Detection
from slidescout.detection.info import Thresholds
from slidescout.detection.slide import FoundSlide
from slidescout.files.encode import encode_jpeg
from slidescout.imaging import Array, Size, rescale, size_of
from slidescout.planner import Sighting
from slidescout.planning.unseen import Unseen
from slidescout.service.desk.hiding import Unlabelled
from slidescout.settings.holder import Slot

_PICTURE = "picture.jpg"
_PLAN = "plan.json"
_FACTS = "facts.json"
_SCORES = "scores/"
_SLIDE = "slide/"
_UNSEEN = "unseen/"
_JPEG_QUALITY = 93  # a technician looks for faint tissue in it, and a model may be trained on it
_QUICKEST = 1


class _Facts(Record):
    """What a sighting holds besides its arrays, and besides what its plan says."""

    format: Literal[1] = 1
    slot: Slot | None
    is_empty_slot: bool
    um_per_px: float
    error_um: float
    frame_notes: list[Reason]
    picture_size: Size
    faults: list[Reason]
    thresholds: Thresholds
    slide: dict[str, Any]


def pack(unlabelled: Unlabelled, plan: Plan) -> bytes:
    buffer = io.BytesIO()
    with ZipFile(buffer, "w", ZIP_DEFLATED, compresslevel=_QUICKEST) as archive:
        archive.writestr(_PICTURE, encode_jpeg(unlabelled.sighting.rgb, _JPEG_QUALITY), ZIP_STORED)
        archive.writestr(_PLAN, plan.to_json())
        archive.writestr(_FACTS, _facts_of(unlabelled.sighting).model_dump_json())
        for name, array in _arrays_of(unlabelled).items():
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, array)
    return buffer.getvalue()


def read_picture(path: Path) -> bytes:
    """As a JPEG."""
    with ZipFile(path) as archive:
        return archive.read(_PICTURE)


def read_first_plan(path: Path) -> Plan:
    with ZipFile(path) as archive:
        return Plan.model_validate_json(archive.read(_PLAN))


def unpack(path: Path) -> Unlabelled:
    with ZipFile(path) as archive:
        rgb = simplejpeg.decode_jpeg(archive.read(_PICTURE))
        plan = Plan.model_validate_json(archive.read(_PLAN))
        facts = _Facts.model_validate_json(archive.read(_FACTS))
        members = [name for name in archive.namelist() if name.endswith(".npy")]
        arrays = {name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name))) for name in members}
    detection = Detection(
        scores=_under(_SCORES, arrays),
        fine_tissue=arrays["fine_tissue"],
        darkness=arrays["darkness"],
        glass=arrays["glass"],
        inner_glass=arrays["inner_glass"],
        glare=arrays["glare"],
        picture=rescale(rgb, facts.picture_size),
        slide=FoundSlide(**_under(_SLIDE, arrays), **facts.slide),
        faults=facts.faults,
        thresholds=facts.thresholds,
    )
    unseen = _under(_UNSEEN, arrays)
    sighting = Sighting(
        rgb=rgb,
        detection=detection,
        slot=facts.slot,
        is_empty_slot=facts.is_empty_slot,
        image_size=plan.image_size,
        frame=Frame(plan.frame, PixelMap.of(plan), facts.um_per_px, facts.error_um, facts.frame_notes),
        image_digest=plan.hashes.image,
        model_sha256=plan.hashes.model,
        unseen=Unseen(**unseen) if unseen else None,
    )
    return Unlabelled(sighting, arrays["hidden"])


def _facts_of(sighting: Sighting) -> _Facts:
    detection = sighting.detection
    values = _values_of(detection.slide)
    return _Facts(
        slot=sighting.slot,
        is_empty_slot=sighting.is_empty_slot,
        um_per_px=sighting.frame.um_per_px,
        error_um=sighting.frame.error_um,
        frame_notes=sighting.frame.notes,
        picture_size=size_of(detection.picture),
        faults=detection.faults,
        thresholds=detection.thresholds,
        slide={name: value.item() for name, value in values.items() if value.ndim == 0},
    )


def _arrays_of(unlabelled: Unlabelled) -> dict[str, Array]:
    """The detection's are named one by one, so that a new plane is not kept before someone has asked what it shows."""
    detection = unlabelled.sighting.detection
    arrays = {
        "hidden": unlabelled.hidden,
        "fine_tissue": detection.fine_tissue,
        "darkness": detection.darkness,
        "glass": detection.glass,
        "inner_glass": detection.inner_glass,
        "glare": detection.glare,
    }
    arrays |= {_SCORES + name: plane for name, plane in detection.scores.items()}
    arrays |= {_SLIDE + name: value for name, value in _values_of(detection.slide).items() if value.ndim}
    if unseen := unlabelled.sighting.unseen:
        arrays |= {_UNSEEN + name: cells for name, cells in unseen._asdict().items()}
    return arrays


def _values_of(slide: FoundSlide) -> dict[str, Array]:
    """Its masks, and its plain values as arrays with no axis."""
    return {field.name: np.asarray(getattr(slide, field.name)) for field in fields(slide)}


def _under(prefix: str, arrays: dict[str, Array]) -> dict[str, Any]:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
