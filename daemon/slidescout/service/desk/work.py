"""What changes of a kept slide: the steps that corrected it, the plan that they give, and the decisions."""

from pydantic import Field

from slidescout.data.decision import Decision
from slidescout.data.options import PlanOptions
from slidescout.data.plan import Plan
from slidescout.data.reasons import ReasonCode, Verdict, needs_a_person
from slidescout.data.record import Record, validated
from slidescout.data.review import SlideState, Step
from slidescout.errors import BadRequest


class Work(Record):
    first_options: PlanOptions
    first_verdict: Verdict
    file_name_hex: str | None
    """Of the watched folder's file. A name's bytes need not be text."""
    draft: Plan
    """The plan after all the steps."""
    steps: list[Step] = Field(default_factory=list)
    decisions: list[Decision] = Field(default_factory=list)

    def options(self) -> PlanOptions:
        """The first, with every step. The label is gone, so no barcode is looked for."""
        corrections = list(self.first_options.corrections)
        profile = self.first_options.profile
        for step in self.steps:
            corrections += step.corrections
            profile = step.profile or profile
        changes = {"corrections": corrections, "profile": profile, "barcode": False}
        return validated(PlanOptions, dict(self.first_options) | changes, "this slide", BadRequest)

    @property
    def decision(self) -> Decision | None:
        return self.decisions[-1] if self.decisions else None

    @property
    def state(self) -> SlideState:
        if self.decision and self.decision.outcome != "reopened":
            return self.decision.outcome
        if self.steps or self.decision or needs_a_person(self.first_verdict):
            return "waiting"
        return "planned"

    def plan(self) -> Plan:
        """As a scanner is to see it. Only an approval makes a corrected plan `ok`."""
        verdict = self.draft.verdict
        if self.state == "approved":
            verdict = "ok" if self.draft.regions else "no_tissue"
        elif self.state != "planned" and verdict != "bad_preview":
            verdict = "review"
        return self.draft.model_copy(update={"verdict": verdict, "review": self.decision})


def obstacle_to_approval(plan: Plan) -> str | None:
    if plan.verdict == "bad_preview":
        return "this preview cannot be trusted: ask for a new one, or skip the slide"
    if ReasonCode.NO_FOCUS_POINT.is_among(plan.reasons):
        return "the plan has no focus point: take some tissue, or add a point"
    return None
