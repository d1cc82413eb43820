"""Make a detector from the files that the settings name."""

from pathlib import Path

from slidescout.detection.detector import Detector
from slidescout.detection.network import Network
from slidescout.errors import BadSettings
from slidescout.files.read import read_empty_holder
from slidescout.settings.config import Config

SHIPPED_MODEL = Path(__file__).parents[1] / "models" / "scout.onnx"
SHIPPED_FINDER = SHIPPED_MODEL.with_name("finder.onnx")


def load_detector(config: Config, threads: int | None = None) -> Detector:
    network = Network(config.model or SHIPPED_MODEL, threads)
    if network.info.finds_slides:
        raise BadSettings(f"{config.model} is a slide finder: name it as finder_model, not as model")
    finder = Network(config.finder_model or SHIPPED_FINDER, threads)
    if not finder.info.finds_slides:
        raise BadSettings(f"{config.finder_model} is no slide finder: train one with '--preset finder'")
    return Detector(network, finder, read_empty_holder(config.empty_holder, config.camera.bits))
