"""The `slidescout` command. Each command imports what it needs, so that none waits for another's libraries."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, echo

from slidescout.cli.audit import audit
from slidescout.cli.calibration import calibrate, drift, marks, target
from slidescout.cli.options import ConfigFile, Exports
from slidescout.cli.review import approved, open_page, operator
from slidescout.cli.scan import scan
from slidescout.cli.slots import slots
from slidescout.cli.surface import surface
from slidescout.cli.terminal import complain, make_app, progress_bar, reporting_errors
from slidescout.errors import BadRequest, printable
from slidescout.limits import DEFAULT_ENDPOINT

app = make_app("Scan plans for pathology slide scanners, from the preview photo.")

Endpoint = Annotated[str, Option("--connect", help="The daemon's endpoint.")]
KeyFile = Annotated[Path | None, Option("--key", help="A client's key file, if the daemon has keys.")]

_STATUS_TIMEOUT_SECONDS = 3
_RELOAD_TIMEOUT_SECONDS = 30  # it waits its turn, and then loads a model


@app.command()
@reporting_errors
def plan(
    inputs: Annotated[list[Path], Argument(metavar="IMAGE_OR_FOLDER...", help="Previews, or whole-slide files.")],
    out: Annotated[Path, Option(help="Folder for the plan, mask and overlay of each.")],
    config: ConfigFile = None,
    um_per_px: Annotated[float | None, Option(help="The scale. Without it, the slide is taken as 25 mm wide.")] = None,
    profile: Annotated[str, Option(help="default, pale, fast, everything, or one from the settings.")] = "default",
    export: Exports = None,
    barcode: Annotated[bool | None, Option(help="Read the label's barcode into the plan.")] = None,
    corrections: Annotated[Path | None, Option(help="Areas to add or exclude: QuPath GeoJSON, or a PNG mask.")] = None,
    slot: Annotated[str | None, Option(help="Plan only this slot of the holder.")] = None,
    objective: Annotated[str | None, Option(help="One of the settings' objectives.")] = None,
) -> None:
    """Plan the scan of each preview. Exits with 1 if any could not be planned."""
    from slidescout.cli.batch import Batch
    from slidescout.data.options import PlanOptions
    from slidescout.data.record import validated
    from slidescout.exports import check_exports
    from slidescout.files.corrections import read_corrections
    from slidescout.planner import Planner
    from slidescout.results.inputs import find_images
    from slidescout.settings.config import Config

    settings = Config.load(config)
    images = find_images(inputs)
    if corrections and len(images) > 1:
        raise BadRequest("--corrections are drawn on one preview, so give only that one")
    asked = {
        "um_per_px": um_per_px,
        "profile": profile,
        "slot": slot,
        "objective": objective,
        "barcode": barcode,
        "corrections": read_corrections(corrections) if corrections else [],
    }
    options = validated(PlanOptions, asked, "options")
    formats = export or []
    # A mistyped name is one error, not one for each image.
    settings.profile(profile)
    settings.slots(slot)
    settings.scanner_with(objective)
    check_exports(formats, settings)
    out.mkdir(parents=True, exist_ok=True)
    batch = Batch(Planner(settings), options, formats, out)
    failed = 0
    with progress_bar("planning", len(images)) as advance:
        for image, outcome in batch.outcomes(images):
            if isinstance(outcome, str):
                failed += 1
                complain(outcome if outcome.startswith(str(image)) else f"{image}: {outcome}")
            else:
                for slide in outcome:
                    print(f"{printable(image)}: {slide.summary()}")
            advance()
    if failed:
        complain(f"{failed} of {len(images)} could not be planned")
        raise Exit(1)


app.command()(surface)
app.command()(scan)
app.command()(audit)


@app.command()
@reporting_errors
def serve(
    config: ConfigFile = None,
    bind: Annotated[str | None, Option(help="Where to listen.", show_default=DEFAULT_ENDPOINT)] = None,
    watch: Annotated[Path | None, Option(help="Also plan every image in this folder.")] = None,
    out: Annotated[Path | None, Option(help="Folder for the watched folder's answers.")] = None,
    review: Annotated[str | None, Option(metavar="HOST:PORT", help="Also serve the review page there.")] = None,
) -> None:
    """Run the daemon. 'slidescout reload', or SIGHUP, reloads the settings and the model."""
    import logging
    import os

    from slidescout.service.run import serve
    from slidescout.settings.config import Config

    stamp = "" if "JOURNAL_STREAM" in os.environ else "%(asctime)s "  # the journal adds its own
    logging.basicConfig(format=stamp + "%(levelname)s %(message)s")
    logging.getLogger("slidescout").setLevel(logging.INFO)
    overrides = {"bind": bind, "watch": watch, "out": out}
    given = {key: value for key, value in overrides.items() if value}
    page = {"bind": review} if review else {}
    serve(lambda: Config.load(config, service=given, review=page), open_page)


@app.command()
@reporting_errors
def status(
    connect: Endpoint = DEFAULT_ENDPOINT,
    key: KeyFile = None,
    prometheus: Annotated[bool, Option("--prometheus", help="Print Prometheus's text format.")] = False,
) -> None:
    """Print a running daemon's version, hashes, counts, queue, latency, last plan and last error, as JSON."""
    from slidescout.wire.client import Client
    from slidescout.wire.prometheus import prometheus_text

    with Client(connect, timeout=_STATUS_TIMEOUT_SECONDS, retries=0, key=key) as client:
        found = client.status()
    if prometheus:
        echo(prometheus_text(found).encode(), nl=False)  # as bytes, since the format forbids Windows' line ends
    else:
        print(found.model_dump_json(indent=2, ensure_ascii=True))


@app.command()
@reporting_errors
def reload(connect: Endpoint = DEFAULT_ENDPOINT, key: KeyFile = None) -> None:
    """Have a running daemon load its settings and model again. If they are bad, it keeps the old ones."""
    from slidescout.wire.client import Client

    with Client(connect, timeout=_RELOAD_TIMEOUT_SECONDS, retries=0, key=key) as client:
        reloaded = client.reload()
    print(f"reloaded; model {reloaded.model_sha256}; settings {reloaded.settings_sha256}")
    for setting in reloaded.needs_restart:
        print(f"{setting} changed, which takes a restart")


for command in (target, marks, calibrate, drift, slots, approved, operator):
    app.command()(command)


@app.command()
@reporting_errors
def keys(
    folder: Annotated[Path, Argument(help="The folder to name as service.keys.")],
    client: Annotated[list[str], Option(help="A name for a scanner to let in; may be repeated.")],
) -> None:
    """Make the CURVE keys that the daemon needs to listen beyond this machine."""
    from slidescout.wire.keys import make_keys

    for path in make_keys(folder, client):
        print(f"move {path} to its scanner")
