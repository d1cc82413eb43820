"""The scan loop, from a slide's plan on: focus, fit, measure more, blank field, tiles."""

import statistics
from functools import partial

from slidescout.data.plan import Plan
from slidescout.data.reasons import Reason, ReasonCode
from slidescout.errors import BadRequest
from slidescout.scanning.flat_field import Blank, take_blank
from slidescout.scanning.focusing import Focused, SurfaceFitter, find_surface
from slidescout.scanning.layers import TileCamera
from slidescout.scanning.microscope import Microscope, OutOfLimits
from slidescout.scanning.progress import Progress, no_progress
from slidescout.scanning.result import ScanResult, because
from slidescout.scanning.settled import settle_doubts
from slidescout.scanning.tiles import Tile, TileHeight, TileStore, heights_of, tiles_of
from slidescout.scanning.within_limits import WithinLimits
from slidescout.settings.config import Config
from slidescout.surface.fit import fit_surface

# With these, tiles may lie off the glass or show the label.
_MISPLACING = (ReasonCode.SLIDE_NOT_FOUND, ReasonCode.SCALE_DOUBTFUL)


def scan_slide(
    microscope: Microscope,
    plan: Plan,
    config: Config,
    store: TileStore,
    *,
    fit: SurfaceFitter | None = None,
    force: bool = False,
    progress: Progress = no_progress,
) -> ScanResult:
    """Take the plan's tiles that the store lacks. A slide that needs review is scanned as far as is safe.

    `fit` may be a client's `surface`. `force` also scans a plan whose tiles may be misplaced.
    """
    if plan.frame != "stage":
        raise BadRequest("this plan was made with no calibration, so its positions are not the stage's")
    tiles = tiles_of(plan)
    if not tiles:
        return _not_scanned(plan, [])
    if not force and _may_be_misplaced(plan):
        message = "its tiles may lie off the glass or on the label; look at the slide, then force the scan"
        return _not_scanned(plan, [because("not_scanned", message)])

    scanner = config.scanner
    fit = fit or partial(fit_surface, coverslip_side=scanner.coverslip_side, z_travel_um=scanner.z_travel_um)
    limited = WithinLimits(microscope, config)
    limited.retract()  # this slide may lie higher than the last
    try:
        focused = find_surface(limited, plan, fit, progress)
        fitted = zip(tiles, heights_of(plan, focused.surface), strict=True)
        heights = {tile: height for tile, height in fitted if height}
        lacking = [tile for tile in tiles if not store.has(tile)]
        due = {tile: heights[tile] for tile in lacking if tile in heights}
        blank = None
        if due:
            blank = take_blank(limited, plan.compensation, statistics.median(height.z_um for height in due.values()))
        blank_image = blank.image if blank else None
        store.start(focused.surface, blank_image)
        camera = TileCamera(limited, blank_image, plan.field_um, config.microscope.layer_reach_um)
        taken = _take_tiles(limited, camera, due, store, progress)
    finally:
        limited.retract()
    in_focus = {tile for tile, is_in_focus in taken.items() if is_in_focus}
    focused = focused._replace(surface=settle_doubts(focused.surface, heights, in_focus, plan.field_um))
    return _result(plan, focused, blank, unfocused=len(lacking) - len(due), unreached=len(due) - len(taken))


def _may_be_misplaced(plan: Plan) -> bool:
    return plan.verdict == "bad_preview" or any(reason.code in _MISPLACING for reason in plan.reasons)


def _take_tiles(
    microscope: Microscope, camera: TileCamera, heights: dict[Tile, TileHeight], store: TileStore, progress: Progress
) -> dict[Tile, bool]:
    """Gives those that lay within the limits, and whether each is known to be in focus."""
    taken = {}
    with progress("scanning", len(heights)) as advance:
        for tile, height in heights.items():
            advance()
            try:
                microscope.move_to(tile.x_um, tile.y_um)
                image = camera.take(height)
            except OutOfLimits:
                continue
            store.put(tile, image)
            taken[tile] = image.is_in_focus
    return taken


def _not_scanned(plan: Plan, reasons: list[Reason]) -> ScanResult:
    return ScanResult(
        slot=plan.slot,
        verdict=plan.verdict,
        reasons=plan.reasons + reasons,
        tiles_planned=len(tiles_of(plan)),
        tiles_taken=0,
    )


def _result(plan: Plan, focused: Focused, blank: Blank | None, unfocused: int, unreached: int) -> ScanResult:
    planned = len(tiles_of(plan))
    taken = planned - unfocused - unreached
    reasons = plan.reasons + [Reason(code=reason.code, message=reason.message) for reason in focused.surface.reasons]
    if unfocused:
        reasons.append(because("tiles_missing", f"{unfocused} of the tiles have no safe height, and were not taken"))
    if unreached:
        reasons.append(because("tiles_missing", f"the scanner's limits leave no way to {unreached} of the tiles"))
    if taken and not blank:
        reasons.append(because("no_flat_field", "there is no blank field, so the tiles are as the camera gave them"))
    needs_review = focused.surface.verdict == "review" or taken < planned
    return ScanResult(
        slot=plan.slot,
        verdict="review" if needs_review else plan.verdict,
        reasons=reasons,
        tiles_planned=planned,
        tiles_taken=taken,
        focus_points=len(focused.heights),
        blank_field=blank.field if blank else None,
    )
