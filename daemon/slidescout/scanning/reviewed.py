"""Follow the plans that a person approved, in place of the scan's own."""

from collections.abc import Sequence
from dataclasses import replace

from slidescout.data.plan import Plan
from slidescout.errors import BadRequest
from slidescout.planner import Analysis


def with_approved(slides: Sequence[Analysis], approved: Sequence[Plan]) -> list[Analysis]:
    """Each must be of these very pixels, or one patient's plan could steer the scan of another's slide."""
    by_slot = {slide.plan.slot: slide for slide in slides}
    for plan in approved:
        if not plan.review or plan.review.outcome != "approved":
            raise BadRequest("a plan that was given is not approved: approve it on the review page, or leave it out")
        slide = by_slot.get(plan.slot)
        if slide is None or slide.plan.hashes.image != plan.hashes.image:
            raise BadRequest("an approved plan is of another preview or slot: give the preview that was reviewed")
        if _geometry(plan) != _geometry(slide.plan):
            raise BadRequest("an approved plan was made with another calibration, objective or field: review it again")
        barcode = plan.barcode or slide.plan.barcode
        by_slot[plan.slot] = replace(slide, plan=plan.model_copy(update={"barcode": barcode}))
    return list(by_slot.values())


def _geometry(plan: Plan) -> tuple[object, ...]:
    return plan.frame, plan.px_to_um, plan.lens, plan.objective, plan.field_um
