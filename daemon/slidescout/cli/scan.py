"""`slidescout scan`."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from slidescout.cli.terminal import complain, progress_bar, reporting_errors
from slidescout.errors import printable


@reporting_errors
def scan(
    config: Annotated[Path, Option(help="Settings, in YAML, with a calibration and scanner.z_travel_um.")],
    mm_config: Annotated[Path, Option(help="The rig's Micro-Manager configuration file.")],
    out: Annotated[Path, Option(help="Gets a folder for each slide. A scan that was stopped there is taken up.")],
    slot: Annotated[str | None, Option(help="Scan only this slot of the holder.")] = None,
    profile: Annotated[str, Option(help="default, pale, fast, everything, or one from the settings.")] = "default",
    objective: Annotated[str | None, Option(help="Which of the settings' objectives is in place.")] = None,
    corrections: Annotated[Path | None, Option(help="Areas to add or exclude: QuPath GeoJSON, or a PNG mask.")] = None,
    preview: Annotated[Path | None, Option(help="A fresh preview, if Micro-Manager does not take it.")] = None,
    approved: Annotated[list[Path] | None, Option(help="An approved plan of --preview; may be repeated.")] = None,
    force: Annotated[bool, Option("--force", help="Also scan a slide whose outline or scale is in doubt.")] = False,
) -> None:
    """Scan the loaded tray on a Micro-Manager rig. Exits with 1 if any slide needs a person's look."""
    from slidescout.data.options import PlanOptions
    from slidescout.data.reasons import needs_a_person
    from slidescout.data.record import validated
    from slidescout.files.corrections import read_corrections
    from slidescout.files.read import read_preview
    from slidescout.planner import Planner
    from slidescout.results.surfaces import read_plan
    from slidescout.scanning.micro_manager import open_micro_manager
    from slidescout.scanning.tray import scan_tray, settings_for_scan
    from slidescout.settings.config import Config

    settings = Config.load(config)
    asked = {
        "slot": slot,
        "profile": profile,
        "objective": objective,
        "corrections": read_corrections(corrections) if corrections else [],
    }
    options = validated(PlanOptions, asked, "options")
    rig_settings = settings_for_scan(settings, options)
    pixels = read_preview(preview, settings.camera.bits) if preview else None
    plans = [read_plan(path) for path in approved or []]
    planner = Planner(settings)
    out.mkdir(parents=True, exist_ok=True)

    verdicts = []
    with open_micro_manager(mm_config, rig_settings) as microscope:
        results = scan_tray(
            microscope, planner, out, options, preview=pixels, approved=plans, force=force, progress=progress_bar
        )
        for result in results:
            print(result.summary(), flush=True)
            verdicts.append(result.verdict)
    print(f"The scans are in {printable(out)}")
    if in_doubt := sum(map(needs_a_person, verdicts)):
        complain(f"{in_doubt} of {len(verdicts)} need a look: see their overlay.jpg and result.json")
        raise Exit(1)
