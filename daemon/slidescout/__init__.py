"""SlideScout turns the preview photo of a glass slide into a scan plan."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from slidescout import errors
from slidescout.errors import SlideScoutError

# onnxruntime reads this once, as it is imported. Every way into the package passes through here first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

if TYPE_CHECKING:
    from slidescout.data import Plan
    from slidescout.planner import Planner
    from slidescout.settings import Config
    from slidescout.wire import Client

__version__ = "0.2.0"
__all__ = ["Client", "Config", "Plan", "Planner", "SlideScoutError", "__version__", "errors"]

_HOMES = {"Client": "wire", "Config": "settings", "Plan": "data", "Planner": "planner"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `--help` and `Client` do not wait for OpenCV and onnxruntime."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"slidescout.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
