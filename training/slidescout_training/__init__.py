"""Makes SlideScout's models: annotations, overlays, patch sampling, U-Nets, fitting, evaluation and export."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from slidescout.errors import missing_extra  # this import also turns onnxruntime's telemetry off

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
    try:
        home = import_module(f"slidescout_training.{_HOMES[name]}")
    except ModuleNotFoundError as error:
        error.add_note(str(missing_extra(name, "train")))
        raise
    return getattr(home, name)
