"""The verdict on one file. It is `complete` only if nothing stands against that."""

from slidescout.audit.layers import MacroLayers
from slidescout.audit.missed import Missed
from slidescout.audit.placing import Placement, Unplaced
from slidescout.audit.records import SlideAudit
from slidescout.data.reasons import ReasonCode
from slidescout.detection import Detection

_SURELY_TOO_LITTLE = 0.25  # of the macro's tissue: a scan with less room has missed some, wherever it lies
_SERIOUS_DOUBT_MM2 = 0.25
_SERIOUS_DOUBT_PROBABILITY = 0.4
_LEAST_SEEN_SHARE = 0.5  # of the tissue, which the scan helps to find
# The planner's own messages advise on a camera, and an archive has none.
_MAY_HIDE_TISSUE = {
    ReasonCode.GLARE: "glare hides part of the macro",
    ReasonCode.BLURRED: "the macro is out of focus",
    ReasonCode.SLIDE_NOT_FOUND: "the macro's glass could not be told from its label and holder",
}


def judge_macro(detection: Detection) -> SlideAudit | None:
    """The audit, if nothing on this macro can be trusted."""
    for fault in detection.faults:
        if ReasonCode(fault.code).verdict == "bad_preview":
            return SlideAudit(verdict="unknown", note=f"the macro is of no use ({fault.code.replace('_', ' ')})")
    return None


def judge_placed(missed: Missed, macro: MacroLayers, detection: Detection, placement: Placement) -> SlideAudit:
    complete = SlideAudit(
        verdict="complete",
        tissue_mm2=macro.area_mm2(missed.tissue),
        missed_mm2=0,
        macro_um_per_px=round(placement.um_per_px, 2),
    )
    if missed.pieces:
        lost = {"missed_mm2": macro.area_mm2(missed.mask), "pieces": missed.pieces, "doubts": missed.doubts}
        return complete.model_copy(update={"verdict": "missed", **lost})
    if doubt := _doubt(missed, macro, detection):
        unsure = {"missed_mm2": None, "doubts": missed.doubts, "note": doubt}
        return complete.model_copy(update={"verdict": "unknown", **unsure})
    return complete


def judge_unplaced(too_large: Missed, macro: MacroLayers, room_mm2: float, unplaced: Unplaced) -> SlideAudit:
    """`room_mm2` is the most tissue that the scan can hold."""
    tissue_mm2 = macro.area_mm2(too_large.tissue)
    if room_mm2 >= _SURELY_TOO_LITTLE * macro.area_mm2(too_large.mask):
        return SlideAudit(verdict="unknown", tissue_mm2=tissue_mm2, note=unplaced.why)
    return SlideAudit(
        verdict="missed",
        tissue_mm2=tissue_mm2,
        missed_mm2=round(macro.area_mm2(too_large.mask) - room_mm2, 2),
        pieces=too_large.pieces,
        note=f"{unplaced.why}, and holds {room_mm2:.1f} mm2 of tissue at most",
    )


def _doubt(missed: Missed, macro: MacroLayers, detection: Detection) -> str | None:
    """Why a scan in which nothing is seen to be missed may yet lack something."""
    for code, doubt in _MAY_HIDE_TISSUE.items():
        if code.is_among(detection.faults):
            return doubt
    if not missed.tissue.any():
        return "no tissue was found on the macro"
    if macro.area_mm2(macro.tissue()) < _LEAST_SEEN_SHARE * macro.area_mm2(missed.tissue):
        return "most of the scan's tissue was not made out on the macro"
    for piece in missed.doubts:
        if piece.missed_mm2 >= _SERIOUS_DOUBT_MM2 and piece.probability >= _SERIOUS_DOUBT_PROBABILITY:
            return "something was left out that may be tissue"
    return None
