"""The commands that set a rig up: `target`, `marks`, `calibrate` and `drift`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

from typer import Argument, Exit, Option

from slidescout.cli.options import ConfigFile, SettingsOut
from slidescout.cli.terminal import complain, progress_bar, reporting_errors
from slidescout.errors import BadSettings

if TYPE_CHECKING:
    from slidescout.calibration.points import Marks
    from slidescout.imaging.types import Size
    from slidescout.settings.config import Config

MicroManagerFile = Annotated[
    Path | None, Option("--mm-config", help="A Micro-Manager configuration: measure the stage positions with it.")
]

_POINTS_THAT_ALWAYS_FIT = 3


@reporting_errors
def target(
    out: Annotated[Path, Option(help="A .pdf or .png file.")],
    slides: Annotated[int, Option(help="How many slots of a holder are to get a target.")] = 1,
) -> None:
    """Write the calibration target, to print on clear film."""
    from slidescout.calibration.target import save_target

    save_target(out, slides)
    print(f"wrote {out}: print it, lay each target on a slide with its ink up, and run 'slidescout marks'")


@reporting_errors
def marks(
    out: Annotated[Path, Option(metavar="POINTS.csv", help="For 'slidescout calibrate'.")],
    preview: Annotated[Path | None, Argument(help="A preview of the target. --mm-config can take one.")] = None,
    config: ConfigFile = None,
    mm_config: MicroManagerFile = None,
) -> None:
    """Find the target's marks in a preview, and write their pixels; with a microscope, their stage positions too."""
    from slidescout.calibration.points import read_stage_positions, write_marks
    from slidescout.settings.config import Config

    typed_um = read_stage_positions(out) if out.exists() else {}
    if typed_um and not mm_config:
        raise BadSettings(f"{out} holds stage positions, which would be lost: give another --out")
    seen = _survey(preview, Config.load(config), mm_config, typed_um)
    write_marks(out, seen.marks_px, seen.marks_um)
    print(f"{len(seen.marks_px)} marks, {len(seen.marks_um)} with a stage position; written to {out}")
    command = "slidescout calibrate {} --image-size {}x{} --out SETTINGS.yaml".format(out, *seen.image_size)
    print(f"next: {command}" if seen.marks_um else f"fill in x_um and y_um, then: {command}")


@reporting_errors
def calibrate(
    points: Annotated[Path, Argument(metavar="POINTS.csv", help="With the columns x_px, y_px, x_um and y_um.")],
    image_size: Annotated[str, Option(metavar="WxH", help="The preview's size in pixels, such as 3464x1155.")],
    out: SettingsOut,
) -> None:
    """Fit preview pixels to stage micrometres from matched points."""
    from slidescout.calibration.fit import fit_calibration
    from slidescout.calibration.points import read_points
    from slidescout.calibration.save import save_calibration

    size = re.fullmatch(r"\s*(\d+)\s*[xX*\u00d7]\s*(\d+)\s*", image_size)
    if not size:
        raise BadSettings(f"--image-size must look like 3464x1155, not {image_size!r}")
    width, height = map(int, size.groups())
    fit = fit_calibration(read_points(points), (width, height))
    calibration = fit.calibration
    for line, residual_um in fit.residuals_um.items():
        print(f"line {line}: residual {residual_um:.1f} um")
    print(f"model: {fit.model}")
    if len(fit.residuals_um) == _POINTS_THAT_ALWAYS_FIT:
        print("three points always fit exactly: add a fourth to check them")
    if fit.blind_spot:
        print(
            f"warning: this layout of points cannot show every error: {fit.blind_spot.fault} "
            f"could put positions {fit.blind_spot.error_um:.0f} um further off, unseen. Margins are "
            f"{calibration.unchecked_um:.0f} um wider for it. Use 9 points or more, in three rows that span the frame"
        )
    save_calibration(calibration, out)
    print(f"{calibration.um_per_px:.3f} um a pixel; largest residual {calibration.residual_um} um; written to {out}")


@reporting_errors
def drift(
    config: Annotated[Path, Option(help="The settings, with the calibration to check.")],
    points: Annotated[Path | None, Argument(metavar="[POINTS.csv]", help="Points that were measured anew.")] = None,
    preview: Annotated[Path | None, Option(help="A new preview of the target, to take the pixels from.")] = None,
    mm_config: MicroManagerFile = None,
    tolerance_um: Annotated[
        float | None, Option(min=0, help="The largest error to allow.", show_default="the calibration's, and 2 pixels")
    ] = None,
) -> None:
    """Check a calibration against fresh measurements. Exits with 1 if it has drifted."""
    from slidescout.calibration.drift import measure_drift
    from slidescout.calibration.frame import check_calibrated_size
    from slidescout.calibration.points import matched, read_points, read_stage_positions
    from slidescout.settings.config import Config

    settings = Config.load(config)
    if not settings.calibration:
        raise BadSettings(f"{config} has no calibration: run 'slidescout calibrate'")
    if bool(points) == bool(mm_config):
        raise BadSettings("the stage positions come from POINTS.csv or from --mm-config: give one of them")
    if points and not preview:
        kind = "line"
        fresh = read_points(points)
    else:
        kind = "mark"
        seen = _survey(preview, settings, mm_config, {})
        check_calibrated_size(seen.image_size, settings.calibration)
        fresh = matched(seen.marks_px, read_stage_positions(points) if points else seen.marks_um)

    found = measure_drift(settings.calibration, fresh, tolerance_um)
    for number, error_um in found.errors_um.items():
        print(f"{kind} {number}: off by {error_um:.1f} um")
    shift = "x {:+.0f}, y {:+.0f} um".format(*found.shift_um)
    print(f"shift {shift}; turn {found.turn_degrees:+.3f} degrees; scale {found.scale_percent:+.2f}%")
    largest = f"the largest error is {found.largest_um:.0f} um, and {found.allowed_um:.0f} are allowed"
    if found.is_too_large:
        complain(f"the calibration has drifted: {largest}; calibrate again")
        raise Exit(1)
    print(f"the calibration holds: {largest}")


class _Survey(NamedTuple):
    image_size: "Size"
    marks_px: "Marks"
    marks_um: "Marks"


def _survey(preview: Path | None, settings: "Config", mm_config: Path | None, rough_um: "Marks") -> _Survey:
    """The target's marks in a preview; and on the stage, if there is a microscope."""
    from slidescout.calibration.marks import find_marks
    from slidescout.files import read_preview, to_rgb8
    from slidescout.imaging import size_of

    rgb = read_preview(preview, settings.camera.bits) if preview else None
    if mm_config is None:
        if rgb is None:
            raise BadSettings("give a preview of the target, or --mm-config to take one")
        return _Survey(size_of(rgb), find_marks(rgb), {})

    from slidescout.scanning import measure_marks, open_micro_manager

    with open_micro_manager(mm_config, settings) as microscope:
        if rgb is None:
            rgb = to_rgb8(microscope.take_preview(), settings.camera.bits)
        marks_px = find_marks(rgb)
        marks_um = {}
        if not settings.calibration and not rough_um:
            print("with no calibration yet, fill in three marks' rough x_um and y_um, and run this again")
            return _Survey(size_of(rgb), marks_px, {})
        with progress_bar("measuring", len(marks_px)) as advance:
            for number, place_um in measure_marks(microscope, marks_px, settings, rough_um):
                if place_um:
                    marks_um[number] = place_um
                else:
                    print(f"mark {number} is out of reach, or was not found under the objective")
                advance()
    return _Survey(size_of(rgb), marks_px, marks_um)
