"""`slidescout surface`: from measured heights to exports with Z."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from slidescout.cli.options import ConfigFile, Exports
from slidescout.cli.terminal import complain, reporting_errors


@reporting_errors
def surface(
    plan_file: Annotated[Path, Argument(metavar="PLAN.json", help="One slide's plan.")],
    heights_file: Annotated[
        Path, Argument(metavar="HEIGHTS.csv", help="x_um, y_um and z_um, which is empty where autofocus failed.")
    ],
    out: Annotated[Path, Option(help="Folder for the surface and the exports.")],
    export: Exports = None,
    config: ConfigFile = None,
) -> None:
    """Give every tile of a plan its Z. Exits with 1 if a region gets none, and so is in no export."""
    from slidescout.files.heights import read_heights
    from slidescout.results.surfaces import publish_surface, read_plan
    from slidescout.settings.config import Config
    from slidescout.surface import fit_surface

    settings = Config.load(config)
    plan = read_plan(plan_file)
    heights = read_heights(heights_file)
    scanner = settings.scanner_with(plan.objective)
    fitted = fit_surface(plan, heights, scanner.coverslip_side, scanner.z_travel_um)
    written = publish_surface(out, plan_file, plan, fitted, export or [], settings)

    print(f"{fitted.verdict}: {len(heights)} heights, {len(fitted.rejected)} failed or rejected")
    for reason in fitted.reasons:
        print(f"{reason.code}: {reason.message}")
    for point in fitted.measure_instead:
        print(f"measure next: x {point.x_um:.1f}, y {point.y_um:.1f} um")
    for path in written:
        print(f"wrote {path}")
    if withheld := [str(region.id) for region in fitted.regions if region.z_um is None]:
        complain(f"these regions have no safe Z, and are in no export: {', '.join(withheld)}; measure more heights")
        raise Exit(1)
