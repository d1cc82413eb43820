"""A plan in the formats that scan-control software reads."""

from collections.abc import Iterable

from slidescout.data.export_formats import ExportFormat
from slidescout.data.plan import Plan
from slidescout.errors import BadSettings
from slidescout.exports import micro_manager, qupath, squid, useq
from slidescout.exports.stops import stops_of
from slidescout.settings.config import Config

_STAGE_FORMATS = {"micro-manager": micro_manager, "useq": useq, "squid": squid}

SUFFIXES = (qupath.SUFFIX, *(suffix for module in _STAGE_FORMATS.values() for suffix in module.SUFFIXES))


def check_exports(formats: Iterable[ExportFormat], config: Config) -> None:
    if not config.calibration and (driving := sorted(_STAGE_FORMATS.keys() & formats)):
        raise BadSettings(
            f"the {driving[0]} export drives a stage, so the settings need a calibration: run 'slidescout calibrate'"
        )


def export(plan: Plan, name: ExportFormat, config: Config) -> dict[str, bytes]:
    """Each file's suffix and content. An empty list gets no file: useq would make one acquisition of it."""
    if name == "qupath":
        return {qupath.SUFFIX: qupath.encode(plan)}
    check_exports([name], config)
    module = _STAGE_FORMATS[name]
    lists = zip(module.SUFFIXES, stops_of(plan, config.scanner), strict=True)
    return {suffix: module.encode(stops, config.scanner) for suffix, stops in lists if stops}
