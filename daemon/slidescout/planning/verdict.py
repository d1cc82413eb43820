"""Sum a plan up in one word, with its reasons."""

from slidescout.data.plan import BlankField, LeftOut, Reason, Region, Verdict
from slidescout.planning.doubts import Doubt
from slidescout.planning.masks import SlideMasks


def judge(
    survey: SlideMasks,
    fault: Reason | None,
    doubts: list[Doubt],
    regions: list[Region],
    blanks: list[BlankField],
    left_out: list[LeftOut],
) -> tuple[Verdict, list[Reason]]:
    if fault:
        return "bad_preview", [fault]
    grave, notes = [doubt.reason for doubt in doubts], []
    if unreached := [piece.area_mm2 for piece in left_out if piece.reason == "out_of_reach"]:
        message = f"{sum(unreached):.2f} mm2 lies outside the travel limits or in a keep-out box; see left_out"
        grave.append(Reason(code="out_of_reach", message=message))
    if any(piece.reason != "speck" for piece in left_out) and not regions and not unreached:
        grave.append(Reason(code="all_left_out", message="all that was found is left out; see left_out"))
    if regions and not any(region.focus_points for region in regions):
        grave.append(Reason(code="no_focus_point", message="nowhere is safe to focus on; focus by hand"))
    for region in regions:
        if region.borrow_focus_from is not None:
            message = f"region {region.id} has no safe focus point; borrow from region {region.borrow_focus_from}"
            notes.append(Reason(code="focus_borrowed", message=message))
    if not blanks:
        notes.append(
            Reason(
                code="no_blank_field",
                message="there is no room for a whole field of clean glass; use a stored blank image",
            )
        )
    if not survey.artifacts:
        message = "this model finds tissue alone: artifacts were not looked for, so a focus point may lie on one"
        notes.append(Reason(code="artifacts_not_checked", message=message))
    if grave:
        return "review", grave + notes
    if not regions:
        return "no_tissue", [Reason(code="no_tissue", message="no tissue was found"), *notes]
    return "ok", notes
