"""A daemon's status in Prometheus's text format."""

from datetime import datetime
from typing import Literal

from slidescout.wire.messages import Status

_Samples = dict[str, float | None]
"""Values by their labels, as Prometheus writes them. One that is None is left out."""


def prometheus_text(status: Status) -> str:
    identity = _labels(
        version=status.version, model_sha256=status.model_sha256, settings_sha256=status.settings_sha256 or ""
    )
    answers: _Samples = {_labels(outcome=outcome): count for outcome, count in status.counts.items()}
    latencies: _Samples = {_labels(percentile=name[1:]): round(ms / 1000, 4) for name, ms in status.latency_ms.items()}
    last_plan = _timestamp(status.last_plan_at)
    last_error = _timestamp(status.last_error.at if status.last_error else None)
    metrics = [
        _metric("info", "gauge", "What is running.", {identity: 1}),
        _metric("uptime_seconds", "gauge", "Time since the start.", {"": status.uptime_seconds}),
        _metric("answers_total", "counter", "Answers by verdict or error code.", answers),
        _metric("queue_depth", "gauge", "Requests that wait.", {"": status.queue_depth}),
        _metric("folder_backlog", "gauge", "Images that wait in the watched folder.", {"": status.folder_backlog}),
        _metric("latency_seconds", "gauge", "From arrival to reply, over the last 1,000 plans.", latencies),
        _metric("last_plan_timestamp_seconds", "gauge", "When the last plan was made.", {"": last_plan}),
        _metric("last_error_timestamp_seconds", "gauge", "When the last error came.", {"": last_error}),
    ]
    return "".join(metrics)


def _metric(name: str, kind: Literal["counter", "gauge"], meaning: str, samples: _Samples) -> str:
    name = f"slidescout_{name}"
    lines = [f"# HELP {name} {meaning}\n", f"# TYPE {name} {kind}\n"]
    lines += [f"{name}{labels} {value}\n" for labels, value in samples.items() if value is not None]
    return "".join(lines)


def _labels(**labels: str) -> str:
    """Every value is a code, a hash or a version, so none needs escaping."""
    pairs = [f'{name}="{value}"' for name, value in labels.items()]
    return "{" + ",".join(pairs) + "}"


def _timestamp(moment: datetime | None) -> float | None:
    return round(moment.timestamp(), 3) if moment else None
