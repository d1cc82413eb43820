"""From a preview to scores for tissue and for each kind of artifact."""

from slidescout.detection.info import METADATA_KEY, ModelInfo, Output
from slidescout.detection.network import Network
from slidescout.detection.prepare import GLASS_CODE, pad, to_model_scale, to_network_input

__all__ = ["GLASS_CODE", "METADATA_KEY", "ModelInfo", "Network", "Output", "pad", "to_model_scale", "to_network_input"]
