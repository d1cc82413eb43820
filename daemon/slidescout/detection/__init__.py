"""From a preview to scores for tissue and for each kind of artifact."""

from slidescout.detection.detector import Detector
from slidescout.detection.found import CELL_UM, Detection
from slidescout.detection.info import METADATA_KEY, FinderOutput, ModelInfo, Output, Thresholds
from slidescout.detection.light import FLAT_GLASS, flatten
from slidescout.detection.loading import SHIPPED_FINDER, SHIPPED_MODEL, load_detector
from slidescout.detection.network import Model, Network
from slidescout.detection.outline import CORE_INSET
from slidescout.detection.prepare import (
    GLASS_CODE,
    network_input,
    pad,
    padded_size,
    to_finder_input,
    to_model_scale,
    to_network_input,
)
from slidescout.detection.slide import GLASS_BORDER_UM, FoundSlide, find_slide

__all__ = [
    "CELL_UM",
    "CORE_INSET",
    "FLAT_GLASS",
    "GLASS_BORDER_UM",
    "GLASS_CODE",
    "METADATA_KEY",
    "SHIPPED_FINDER",
    "SHIPPED_MODEL",
    "Detection",
    "Detector",
    "FinderOutput",
    "FoundSlide",
    "Model",
    "ModelInfo",
    "Network",
    "Output",
    "Thresholds",
    "find_slide",
    "flatten",
    "load_detector",
    "network_input",
    "pad",
    "padded_size",
    "to_finder_input",
    "to_model_scale",
    "to_network_input",
]
