"""Whether a new model is worse than the one that it started from."""

from collections.abc import Sequence

from slidescout_training.evaluation.plan_scores import REVIEW_SECONDS, PlanScores, total
from slidescout_training.evaluation.scoring import SlideScores

# Tiles fall a little differently with any change of the weights, so a share may drop this far by chance.
_COVERED_SLACK = 0.005
_PALE_SLACK = 0.02
_FOCUS_SLACK = 0.03
_FOCUS_SLACK_POINTS = 3
_LEAST_PALE_MM2 = 5.0  # less is a few tiles
_COST_SLACK = 0.25  # of the start's cost, on top of one review


def faults(start: Sequence[SlideScores], new: Sequence[SlideScores], is_own: bool) -> list[str]:
    """Each way in which `new` is worse, in words. The lab's own slides must not cost more, either."""
    before = total(slide.plan for slide in start)
    after = total(slide.plan for slide in new)
    found = _lost_tissue(before, after)
    bad_before = _bad_focus_share(before)
    bad_after = _bad_focus_share(after)
    slack = max(_FOCUS_SLACK, _FOCUS_SLACK_POINTS / max(after.focus_points, 1))
    if bad_after > bad_before + slack:
        found.append(f"{bad_after:.1%} of its focus points are bad, against {bad_before:.1%}")
    most_seconds = before.cost_seconds + _COST_SLACK * abs(before.cost_seconds) + REVIEW_SECONDS
    if is_own and not found and after.cost_seconds > most_seconds:
        found.append(f"its plans waste {after.mean_cost_seconds:.0f} s a slide, against {before.mean_cost_seconds:.0f}")
    return found


def _lost_tissue(before: PlanScores, after: PlanScores) -> list[str]:
    found = []
    if after.lost > before.lost:
        found.append(f"it loses {after.lost} of {after.pieces} pieces, against {before.lost}")
    if after.mean_covered < before.mean_covered - _COVERED_SLACK:
        found.append(f"it scans {after.mean_covered:.1%} of the tissue, against {before.mean_covered:.1%}")
    pale_before = before.pale_scanned_share
    pale_after = after.pale_scanned_share
    if after.pale_mm2 >= _LEAST_PALE_MM2 and pale_after < pale_before - _PALE_SLACK:
        found.append(f"it scans {pale_after:.1%} of the pale tissue, against {pale_before:.1%}")
    return found


def _bad_focus_share(scores: PlanScores) -> float:
    return (scores.focus_points - scores.good_focus_points) / max(scores.focus_points, 1)


def most_harmed(start: Sequence[SlideScores], new: Sequence[SlideScores]) -> list[int]:
    """The indices of the slides that have become worse, from the worst down."""
    harms = [_harm(before.plan, after.plan) for before, after in zip(start, new, strict=True)]
    harmed = [index for index, harm in enumerate(harms) if any(part > 0 for part in harm)]
    return sorted(harmed, key=harms.__getitem__, reverse=True)


def _harm(before: PlanScores, after: PlanScores) -> tuple[float, ...]:
    return (
        after.lost - before.lost,
        before.covered - after.covered,
        _bad_focus_share(after) - _bad_focus_share(before),
        after.cost_seconds - before.cost_seconds,
    )
