"""What the finished plan itself gives reason for."""

from slidescout.data.plan import BlankField, LeftOut, Region
from slidescout.data.reasons import Reason, ReasonCode
from slidescout.planning.masks import SlideMasks


def judge(masks: SlideMasks, regions: list[Region], blanks: list[BlankField], left_out: list[LeftOut]) -> list[Reason]:
    reasons = []
    unreached_mm2 = [piece.area_mm2 for piece in left_out if piece.reason == "out_of_reach"]
    if unreached_mm2:
        message = f"{sum(unreached_mm2):.2f} mm2 lies outside the travel limits or in a keep-out box; see left_out"
        reasons.append(ReasonCode.OUT_OF_REACH.because(message))
    elif not regions and any(piece.reason != "speck" for piece in left_out):
        reasons.append(ReasonCode.ALL_LEFT_OUT.because("all that was found is left out; see left_out"))
    elif not regions:
        reasons.append(ReasonCode.NO_TISSUE.because("no tissue was found"))

    if regions and not any(region.focus_points for region in regions):
        reasons.append(ReasonCode.NO_FOCUS_POINT.because("nowhere is safe to focus on; focus by hand"))
    borrowing = sum(region.borrow_focus_from is not None for region in regions)
    if borrowing:
        message = f"there is no safe focus point in {borrowing} of the {len(regions)} regions; see borrow_focus_from"
        reasons.append(ReasonCode.FOCUS_BORROWED.because(message))
    if not blanks:
        message = "there is no room for a whole field of clean glass; use a stored blank image"
        reasons.append(ReasonCode.NO_BLANK_FIELD.because(message))
    if not masks.artifacts:
        message = "this model finds tissue alone: artifacts were not looked for, so a focus point may lie on one"
        reasons.append(ReasonCode.ARTIFACTS_NOT_CHECKED.because(message))
    return reasons
