"""Run an ONNX model."""

import hashlib
import os
from pathlib import Path
from typing import Protocol

import onnxruntime
from pydantic import ValidationError

from slidescout.data.record import explain
from slidescout.detection.info import METADATA_KEY, ModelInfo
from slidescout.errors import BadSettings
from slidescout.imaging.types import Array

_MOST_THREADS = 4  # the network is too small to keep more busy


class Model(Protocol):
    """Takes one 8-bit image, and gives one plane of probabilities for each output."""

    info: ModelInfo
    sha256: str

    def __call__(self, image: Array) -> Array: ...


class Network:
    """A model in an ONNX file. Threads may share it."""

    def __init__(self, path: Path, threads: int | None = None) -> None:
        data = path.read_bytes()
        self.sha256 = hashlib.sha256(data).hexdigest()
        onnxruntime.disable_telemetry_events()  # ORT_DISABLE_TELEMETRY does not govern Windows
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or min(_MOST_THREADS, os.cpu_count() or 1)
        options.log_severity_level = 4
        # Threads spin just long enough to bridge two layers. For longer they burn 35 ms after each run,
        # and halve the speed whenever they share a core.
        options.add_session_config_entry("session.intra_op.spin_duration_us", "150")
        try:
            self._session = onnxruntime.InferenceSession(data, options, ["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise BadSettings(f"{path} is not an ONNX model that can be run: {error}") from None
        metadata = self._session.get_modelmeta().custom_metadata_map
        if METADATA_KEY not in metadata:
            raise BadSettings(f"{path} has no SlideScout metadata: make it with 'slidescout-train export'")
        try:
            self.info = ModelInfo.model_validate_json(metadata[METADATA_KEY])
        except ValidationError as error:
            raise BadSettings(f"{path} has bad metadata: {explain(error)}") from None
        ends = [(end.type, len(end.shape)) for end in (*self._session.get_inputs(), *self._session.get_outputs())]
        if ends != [("tensor(uint8)", 4)] * 2:
            raise BadSettings(f"{path} must have one 8-bit input and one 8-bit output, of four dimensions each")

    def __call__(self, image: Array) -> Array:
        planes: Array = self._session.run(None, {self._session.get_inputs()[0].name: image[None]})[0][0]
        return planes
