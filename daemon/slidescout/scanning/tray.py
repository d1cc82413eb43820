"""The whole scan loop: from a loaded tray to a folder of tiles for each slide."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

from slidescout.data.options import PlanOptions
from slidescout.data.plan import Plan
from slidescout.errors import BadImage, BadRequest, BadSettings
from slidescout.files.pixels import to_rgb8
from slidescout.imaging.types import Array, Rgb
from slidescout.planner import Analysis, Planner
from slidescout.results import answers
from slidescout.scanning.fingerprint import fingerprint_of
from slidescout.scanning.microscope import Microscope
from slidescout.scanning.preview import Previewed, preview_and_plan
from slidescout.scanning.progress import Advance, Progress, no_progress
from slidescout.scanning.result import ScanResult
from slidescout.scanning.reviewed import with_approved
from slidescout.scanning.slide import scan_slide
from slidescout.scanning.slide_folder import SlideFolder, TileWriter
from slidescout.scanning.within_limits import WithinLimits
from slidescout.settings.config import Config

_ONLY_SLIDE = "slide"  # its folder's name, where there is no holder


def scan_tray(
    microscope: Microscope,
    planner: Planner,
    out: str | Path,
    options: PlanOptions | None = None,
    *,
    preview: Array | None = None,
    approved: Sequence[Plan] = (),
    force: bool = False,
    progress: Progress = no_progress,
) -> Iterator[ScanResult]:
    """Scans each slide as its result is asked for. It takes up where an earlier run into `out` stopped.

    `preview` stands in for the microscope's own, and `approved` plans of that preview for those that it would get.
    """
    options = options or PlanOptions()
    config = settings_for_scan(planner.config, options)
    plan_tray = partial(planner.analyse_tray, options=options)
    if preview is None:
        tray = preview_and_plan(WithinLimits(microscope, config), plan_tray)
    else:
        tray = Previewed(preview, plan_tray(preview))
    tray = Previewed(tray.pixels, with_approved(tray.slides, approved))
    rgb = to_rgb8(tray.pixels, config.camera.bits)

    folders = [SlideFolder(Path(out) / (slide.plan.slot or _ONLY_SLIDE)) for slide in tray.slides]
    for slide, folder in zip(tray.slides, folders, strict=True):  # all are checked before anything is written
        if folder.has_tiles():
            _check_is_same_slide(folder, slide.plan, rgb)

    for slide, folder in zip(tray.slides, folders, strict=True):
        plan = _plan_to_follow(folder, slide, rgb)
        result = folder.finished_result()
        if result is None:
            titled = partial(_titled, progress, plan.slot)
            with TileWriter(folder, plan) as writer:
                result = scan_slide(microscope, plan, config, writer, force=force, progress=titled)
            folder.finish(plan, result)
        yield result


def settings_for_scan(config: Config, options: PlanOptions) -> Config:
    """With the objective's own field and limits. Refuses what would otherwise fail once the stage is moving."""
    config.profile(options.profile)
    config.slots(options.slot)
    scanner = config.scanner_with(options.objective)
    if not config.calibration:
        raise BadSettings("a scan needs a calibration, to turn the preview's pixels into stage positions")
    if not scanner.z_travel_um:
        raise BadSettings("a scan needs scanner.z_travel_um, the heights between which the objective is safe")
    return config.model_copy(update={"scanner": scanner})


def _check_is_same_slide(folder: SlideFolder, plan: Plan, preview: Rgb) -> None:
    """Or one patient's tiles could join another's, or a new slide pass as already scanned."""
    earlier = folder.plan()
    advice = "scan into another folder, or remove that one"
    if earlier.hashes.settings != plan.hashes.settings:
        raise BadRequest(f"{folder.path} holds a scan with other settings or options: {advice}")
    if plan.verdict == "bad_preview":
        raise BadImage(f"the preview cannot show that {folder.path} is of this slide: {plan.reasons[0].message}")
    codes_differ = earlier.barcode and plan.barcode and earlier.barcode != plan.barcode
    if codes_differ or not folder.fingerprint().matches(fingerprint_of(preview, earlier)):
        raise BadRequest(f"{folder.path} holds a scan of another slide, or of one that has moved since: {advice}")


def _plan_to_follow(folder: SlideFolder, slide: Analysis, preview: Rgb) -> Plan:
    """Once there are tiles, the plan that they follow stays: another preview could give another lattice."""
    if folder.has_tiles():
        return folder.plan()
    folder.begin(slide.plan, answers.picture(slide, "overlay"), fingerprint_of(preview, slide.plan))
    return slide.plan


def _titled(progress: Progress, slot: str | None, title: str, steps: int) -> AbstractContextManager[Advance]:
    return progress(f"slot {slot}: {title}" if slot else title, steps)
