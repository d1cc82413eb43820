"""What a person can do with a kept slide. Each change names the revision that was looked at."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import NamedTuple

from slidescout.data.corrections import AnyCorrection, FocusCorrection
from slidescout.data.decision import Decision, Outcome
from slidescout.data.plan import Plan
from slidescout.data.reasons import Reason, ReasonCode
from slidescout.data.review import KeptSlide, Review, Step
from slidescout.errors import BadRequest
from slidescout.limits import MAX_CORRECTIONS
from slidescout.planner import Analysis, Planner
from slidescout.service.activity import HASH_DIGITS, Activity, log
from slidescout.service.desk.confining import confined
from slidescout.service.desk.intake import Intake
from slidescout.service.desk.store import Conflict, Store, check_revision
from slidescout.service.desk.work import Work, obstacle_to_approval
from slidescout.settings.config import Config

_MOST_DECISIONS = 100  # of one slide: the first and the latest are kept


class Opened(NamedTuple):
    slide: KeptSlide
    work: Work

    def review(self) -> Review:
        return Review(slide=self.slide, steps=self.work.steps, decisions=self.work.decisions)


class Change(NamedTuple):
    """Who changes which slide."""

    slide_id: str
    revision: int
    by: str


class Desk:
    """Threads may share it."""

    def __init__(self, config: Config, activity: Activity) -> None:
        self.store = Store(config)
        self.intake = Intake(self.store, activity)
        self.on_decision: Callable[[], None] = lambda: None
        """Wakes the watched folder."""

    def close(self) -> None:
        self.intake.close()
        self.store.close()

    def open(self, slide_id: str) -> Opened:
        self.intake.wait_for(slide_id)
        return Opened(*self.store.read(slide_id))

    def analysis(self, opened: Opened) -> Analysis:
        """With what its mask and its overlay are made from."""
        sighting = self.store.unlabelled(opened.slide).sighting
        return Analysis(opened.work.plan(), sighting, sighting.draw(opened.work.options().corrections))

    def correct(
        self, planner: Planner, change: Change, corrections: list[AnyCorrection], profile: str | None
    ) -> Opened:
        opened = self._open_undecided(change)
        if len(opened.work.steps) >= MAX_CORRECTIONS:
            raise BadRequest(f"a slide may have {MAX_CORRECTIONS:,} changes")
        unlabelled = self.store.unlabelled(opened.slide)
        if unlabelled.hidden.all():
            raise BadRequest("none of this slide's picture is kept, so it can be decided on, but not corrected")
        corrections = confined(corrections, unlabelled)
        step = Step(by=change.by, at=datetime.now(UTC), corrections=corrections, profile=profile)
        work = self._with_steps(planner, opened, [*opened.work.steps, step])
        earlier_refusals = _refusals(opened.work.draft)
        new_refusals = [refusal for refusal in _refusals(work.draft) if refusal not in earlier_refusals]
        if new_refusals and any(isinstance(correction, FocusCorrection) for correction in corrections):
            raise BadRequest(new_refusals[-1].message)
        return self._save(change, opened.slide, work)

    def undo(self, planner: Planner, change: Change) -> Opened:
        opened = self._open_undecided(change)
        if not opened.work.steps:
            raise BadRequest("there is nothing to undo")
        *earlier, last = opened.work.steps
        if last.by != change.by:
            raise BadRequest("the last change is another person's, and only they can undo it")
        return self._save(change, opened.slide, self._with_steps(planner, opened, earlier))

    def decide(self, change: Change, outcome: Outcome) -> Opened:
        slide, work = self._open_decided(change) if outcome == "reopened" else self._open_undecided(change)
        if outcome == "approved" and (obstacle := obstacle_to_approval(work.draft)):
            raise BadRequest(obstacle)
        decisions = [*work.decisions, Decision(outcome=outcome, by=change.by, at=datetime.now(UTC))]
        if len(decisions) > _MOST_DECISIONS:
            del decisions[1]
        work = work.model_copy(update={"decisions": decisions})
        decided = self._save(change, slide, work, to_publish=slide.interface == "folder")
        log.info("slide %s image %s: %s", slide.id, slide.image[:HASH_DIGITS], outcome)
        self.on_decision()
        return decided

    def _open_current(self, change: Change) -> Opened:
        opened = self.open(change.slide_id)
        check_revision(opened.slide, change.revision)
        if opened.slide.state == "replaced":
            raise Conflict("another image has taken this one's place in the watched folder")
        return opened

    def _open_undecided(self, change: Change) -> Opened:
        opened = self._open_current(change)
        if opened.slide.state not in ("waiting", "planned"):
            raise Conflict("this slide has been decided on: reopen it first")
        return opened

    def _open_decided(self, change: Change) -> Opened:
        opened = self._open_current(change)
        if opened.slide.state in ("waiting", "planned"):
            raise Conflict("this slide is already open")
        return opened

    def _with_steps(self, planner: Planner, opened: Opened, steps: list[Step]) -> Work:
        work = opened.work.model_copy(update={"steps": steps})
        if not steps:
            return work.model_copy(update={"draft": self.store.first_plan(opened.slide.id)})
        sighting = self.store.unlabelled(opened.slide).sighting
        plan = planner.plan_sighting(sighting, work.options()).plan
        return work.model_copy(update={"draft": plan.model_copy(update={"source": work.draft.source})})

    def _save(self, change: Change, slide: KeptSlide, work: Work, to_publish: bool = False) -> Opened:
        changed = slide.model_copy(update={"state": work.state, "decision": work.decision, "changed_by": change.by})
        return Opened(self.store.change(changed, work, to_publish), work)


def _refusals(plan: Plan) -> list[Reason]:
    return [reason for reason in plan.reasons if reason.code == ReasonCode.FOCUS_POINT_REFUSED]
