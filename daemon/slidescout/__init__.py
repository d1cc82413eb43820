"""SlideScout turns the preview photo of a glass slide into a scan plan."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# onnxruntime reads this once, as it is imported. Every way into the package passes through here first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

if TYPE_CHECKING:
    from slidescout.client import Client
    from slidescout.config import Config
    from slidescout.errors import SlideScoutError
    from slidescout.plan import Plan
    from slidescout.planner import Planner

__all__ = ["Client", "Config", "Plan", "Planner", "SlideScoutError"]


def __getattr__(name: str) -> Any:
    """Import on first use, so that `--help` and `Client` do not wait for OpenCV and onnxruntime."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = "errors" if name == "SlideScoutError" else name.lower()
    return getattr(import_module(f"slidescout.{module}"), name)
