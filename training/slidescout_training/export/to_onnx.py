"""From a checkpoint to the ONNX file that the daemon runs."""

import io
import logging
import tempfile
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from torch import Tensor, nn

from slidescout.detection import METADATA_KEY, Network
from slidescout.errors import BadSettings, SlideScoutError
from slidescout.files import write_whole
from slidescout.imaging import Array
from slidescout_training.export.int8_rewrites import fixed_ranges, tighten
from slidescout_training.model.checkpoint import Checkpoint
from slidescout_training.model.networks import to_scores

# The mean difference from torch, in probability, that is allowed in any picture.
_FLOAT_TOLERANCE = 0.002
_INT8_TOLERANCE = 0.02


class Agreement(NamedTuple):
    mean_difference: float
    """In the worst picture."""
    flipped_share: float
    """Of all pixels, those whose decision on tissue, or on glass, differs."""


class _Probabilities(nn.Module):
    def __init__(self, net: nn.Module) -> None:
        super().__init__()
        self.net = net

    def forward(self, image: Tensor) -> Tensor:
        return to_scores(self.net(image))


class _Feed(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, images: Iterable[Array]) -> None:
        self._images = iter(images)

    def get_next(self) -> dict[str, Array] | None:
        return next(({"image": image} for image in self._images), None)


def export(checkpoint: Checkpoint, images: Sequence[Array], path: Path, int8: bool) -> Agreement:
    """`images` are prepared inputs: they set the int8 ranges, and the written model must agree with torch on them."""
    if int8 and checkpoint.architecture.kind != "scout":
        raise BadSettings("only the scout network can be exported in int8: use --no-int8")
    images = [image[None] for image in images]
    net = _Probabilities(checkpoint.net).eval()
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # the tracer's deprecation; its successor needs further packages
        torch.onnx.export(
            net,
            (torch.from_numpy(images[0]),),
            buffer,  # type: ignore[arg-type]
            input_names=["image"],
            output_names=["scores"],
            dynamic_axes={"image": {1: "height", 2: "width"}, "scores": {2: "rows", 3: "columns"}},
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(buffer.getvalue())
    with tempfile.TemporaryDirectory() as folder:
        trial = Path(folder) / "model.onnx"
        if int8:
            model = tighten(_quantised(model, images, trial), len(checkpoint.info.outputs))
        onnx.helper.set_model_props(model, {METADATA_KEY: checkpoint.info.model_dump_json()})
        onnx.save(model, trial)
        agreement = _compare(net, Network(trial), images)
    if agreement.mean_difference > (_INT8_TOLERANCE if int8 else _FLOAT_TOLERANCE):
        remedy = "; export with --no-int8" if int8 else ""
        raise SlideScoutError(
            f"ONNX differs from torch by {agreement.mean_difference:.3f}, so nothing was written{remedy}"
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, model.SerializeToString())
    return agreement


def _quantised(model: onnx.ModelProto, images: Sequence[Array], scratch: Path) -> onnx.ModelProto:
    logging.disable(logging.WARNING)  # its advice on pre-processing goes to the root logger
    try:
        quantization.quantize_static(
            model,
            scratch,
            _Feed(images),
            quant_format=quantization.QuantFormat.QOperator,
            op_types_to_quantize=["Conv", "Relu", "Add", "Resize"],
            per_channel=True,
            reduce_range=True,  # 7-bit weights cannot saturate on processors without VNNI
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
            extra_options={"TensorQuantOverrides": fixed_ranges(model)},
        )
    finally:
        logging.disable(logging.NOTSET)
    return onnx.load(scratch)


@torch.no_grad()
def _compare(net: nn.Module, network: Network, images: Sequence[Array]) -> Agreement:
    info = network.info
    main = info.outputs.index("glass" if info.finds_slides else "tissue")
    cut = 255 * info.thresholds.mask
    differences = []
    flips = []
    for image in images:
        expected = net(torch.from_numpy(image))[0].numpy()
        got = network(image[0])
        differences.append(np.abs(expected.astype(np.int16) - got).mean(axis=(1, 2)).max() / 255)
        flips.append(((expected[main] > cut) != (got[main] > cut)).mean())
    return Agreement(float(max(differences)), float(np.mean(flips)))
