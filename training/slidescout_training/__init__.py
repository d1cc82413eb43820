"""Makes SlideScout's models: annotations, overlays, patch sampling, U-Nets, fitting, evaluation and export."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import slidescout  # noqa: F401 - turns onnxruntime's telemetry off before anything here imports it

if TYPE_CHECKING:
    from slidescout_training.data.annotation import read_annotation
    from slidescout_training.overlays.augment import OverlayAugmenter
    from slidescout_training.overlays.bank import OverlayBank
    from slidescout_training.patches.sampler import PatchSampler

__all__ = ["OverlayAugmenter", "OverlayBank", "PatchSampler", "read_annotation"]

_HOMES = {
    "OverlayAugmenter": "overlays.augment",
    "OverlayBank": "overlays.bank",
    "PatchSampler": "patches.sampler",
    "read_annotation": "data.annotation",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command can say what to install when the `train` extra is missing."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"slidescout_training.{_HOMES[name]}"), name)
