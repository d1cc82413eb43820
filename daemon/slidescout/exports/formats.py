"""Which module writes which format. A new one is named in `ExportFormat`, and gets a module and a row here."""

from collections.abc import Iterable

from slidescout.data.export_formats import ExportFormat
from slidescout.data.plan import Plan
from slidescout.data.surface import Surface
from slidescout.errors import BadRequest, BadSettings
from slidescout.exports import micro_manager, qupath, squid, useq
from slidescout.exports.stops import stops_in_focus, stops_of
from slidescout.settings.config import Config

_STAGE_WRITERS = {ExportFormat.MICRO_MANAGER: micro_manager, ExportFormat.USEQ: useq, ExportFormat.SQUID: squid}

SUFFIXES = (qupath.SUFFIX, *(suffix for writer in _STAGE_WRITERS.values() for suffix in writer.SUFFIXES))


def check_exports(formats: Iterable[ExportFormat], config: Config) -> None:
    """Refuse, before any slide is planned, the formats that `export` would refuse for each."""
    for name in formats:
        if name in _STAGE_WRITERS and not config.calibration:
            raise _needs_calibration(name, "the settings need a calibration")


def suffixes_with_z(formats: Iterable[ExportFormat]) -> list[str]:
    """Of those formats' files that a surface gives Z to."""
    return [suffix for name in formats if name in _STAGE_WRITERS for suffix in _STAGE_WRITERS[name].SUFFIXES.with_z]


def export(plan: Plan, name: ExportFormat | str, config: Config, surface: Surface | None = None) -> dict[str, bytes]:
    """Each file's suffix and content. An empty list gets no file: useq would make one acquisition of it.

    With the plan's `surface`, tiles and blank fields get their Z, and a region that has none is left out.
    """
    if name not in list(ExportFormat):
        raise BadRequest(f"there is no export {name!r}; the exports are {', '.join(ExportFormat)}")
    if plan.is_held_back:  # an export has no place to say so
        raise BadRequest("this plan is not to be scanned, by its review: approve it first")
    if name == ExportFormat.QUPATH:
        return {qupath.SUFFIX: qupath.encode(plan)}
    if plan.frame != "stage":
        raise _needs_calibration(name, "the plan must be made with a calibration")
    writer = _STAGE_WRITERS[ExportFormat(name)]
    scanner = config.scanner_with(plan.objective)
    stops = stops_in_focus(plan, scanner, surface) if surface else stops_of(plan, scanner)
    return {suffix: writer.encode(own, scanner) for suffix, own in zip(writer.SUFFIXES, stops, strict=True) if own}


def _needs_calibration(name: str, need: str) -> BadSettings:
    return BadSettings(f"the {name} export drives a stage, so {need}: run 'slidescout calibrate'")
