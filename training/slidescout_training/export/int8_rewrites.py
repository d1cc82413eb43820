"""Rewrites of a quantised ScoutNet that keep it in 8 bits from end to end. They save a third of its time."""

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from slidescout.detection import GLASS_CODE
from slidescout.imaging import Array

_STEM_STRIDE = 4
_LOGIT_RANGE = 8.0  # beyond it the 8-bit probability is 0 or 255 anyway
_CHANNELS_FIRST = (0, 3, 1, 2)
_CHANNELS_LAST = (0, 2, 3, 1)


def _only(model: onnx.ModelProto, kind: str) -> onnx.NodeProto:
    node: onnx.NodeProto
    (node,) = (node for node in model.graph.node if node.op_type == kind)
    return node


def fixed_ranges(model: onnx.ModelProto) -> dict[str, list[dict[str, Array]]]:
    """For the quantiser: the input keeps the codes that it arrives in, and the logits spend none on certainty."""
    convolutions = [node for node in model.graph.node if node.op_type == "Conv"]
    ranges = {
        convolutions[0].input[0]: (1 / GLASS_CODE, GLASS_CODE),
        convolutions[-1].output[0]: (_LOGIT_RANGE / 128, 128),
    }
    return {
        name: [{"scale": np.array(scale, np.float32), "zero_point": np.array(zero, np.uint8)}]
        for name, (scale, zero) in ranges.items()
    }


def _regroup_stem(model: onnx.ModelProto) -> None:
    """onnxruntime's quick convolution cannot take three channels. So the stem reads four pixels as one of twelve
    channels, which is the same memory, with its 6 x 6 filters spread over three such columns."""
    stem = next(node for node in model.graph.node if node.op_type == "QLinearConv")
    weights = next(tensor for tensor in model.graph.initializer if tensor.name == stem.input[3])
    filters = np.pad(numpy_helper.to_array(weights), ((0, 0), (0, 0), (0, 0), (3, 3)))
    filters = filters.reshape(len(filters), 3, 6, 3, _STEM_STRIDE).transpose(0, 4, 1, 2, 3)
    weights.CopyFrom(numpy_helper.from_array(filters.reshape(len(filters), -1, 6, 3), weights.name))
    changed = {"kernel_shape": [6, 3], "strides": [_STEM_STRIDE, 1]}
    for attribute in stem.attribute:
        if attribute.name in changed:
            attribute.ints[:] = changed[attribute.name]


class _Steps:
    """The nodes of the new graph, in order. Constants go into the old graph's initializers."""

    def __init__(self, graph: onnx.GraphProto) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self._graph = graph

    def add(self, kind: str, *inputs: str | Array, output: str | None = None, **attributes: Any) -> str:
        """Gives the name of the node's output."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = output or f"step{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def reshape(self, tensor: str, *shape: int) -> str:
        """0 keeps a dimension, and -1 takes the rest."""
        return self.add("Reshape", tensor, np.array(shape))

    def transpose(self, tensor: str, order: tuple[int, ...], output: str | None = None) -> str:
        return self.add("Transpose", tensor, perm=order, output=output)

    def _constant(self, value: Array) -> str:
        name = f"constant{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(value, name))
        return name


def tighten(model: onnx.ModelProto, outputs: int) -> onnx.ModelProto:
    """The model must have been quantised with `fixed_ranges`."""
    graph = model.graph
    steps = _Steps(graph)
    grouped = steps.reshape("image", 0, 0, -1, 3 * _STEM_STRIDE)
    steps.transpose(grouped, _CHANNELS_FIRST, output=_only(model, "QuantizeLinear").output[0])
    _regroup_stem(model)
    for node in graph.node:
        if node.op_type.startswith("QLinear"):
            steps.nodes.append(node)
        elif node.op_type == "Resize":
            _double(steps, node)

    logits = _only(model, "DequantizeLinear").input
    scale = np.array(1 / 255, np.float32)
    zero_point = np.array(0, np.uint8)
    scores = steps.add("QLinearSigmoid", *logits, scale, zero_point, domain="com.microsoft")
    _unfold(steps, scores, outputs)

    used = {name for node in steps.nodes for name in node.input}
    weights = [tensor for tensor in graph.initializer if tensor.name in used]
    tight = helper.make_graph(steps.nodes, "scout", graph.input, graph.output, weights)
    return helper.make_model(tight, ir_version=model.ir_version, opset_imports=model.opset_import)


def _double(steps: _Steps, resize: onnx.NodeProto) -> None:
    """onnxruntime runs these layers channels-last, where doubling is a copy of whole pixels, then of whole rows."""
    pixels = steps.transpose(resize.input[0], _CHANNELS_LAST)
    doubled_shape = steps.add("Mul", steps.add("Shape", pixels), np.array([1, 2, 2, 1]))
    pixels_twice = steps.add("Concat", pixels, pixels, axis=3)
    rows = steps.reshape(pixels_twice, 0, 0, -1)
    rows_twice = steps.add("Concat", rows, rows, axis=2)
    doubled = steps.add("Reshape", rows_twice, doubled_shape)
    steps.transpose(doubled, _CHANNELS_FIRST, output=resize.output[0])


def _unfold(steps: _Steps, scores: str, outputs: int) -> None:
    """Each cell becomes 2 x 2, in two moves of whole runs. DepthToSpace, which goes byte by byte, takes 2 ms."""
    image_size = steps.add("Slice", steps.add("Shape", "image"), np.array([1]), np.array([3]))
    size = steps.add("Div", image_size, np.array([2]))
    width = steps.add("Slice", size, np.array([1]), np.array([2]))

    cells = steps.transpose(scores, _CHANNELS_LAST)
    pairs = steps.reshape(cells, 0, 0, 0, 2 * outputs, 2)  # each holds the left and the right of one row of a cell
    pairs = steps.transpose(pairs, (0, 3, 1, 2, 4))
    rows = steps.reshape(pairs, 0, 0, 0, -1)

    upper_and_lower = steps.add("Reshape", rows, steps.add("Concat", np.array([outputs, 2, -1]), width, axis=0))
    interleaved = steps.transpose(upper_and_lower, (0, 2, 1, 3))
    steps.add("Reshape", interleaved, steps.add("Concat", np.array([1, outputs]), size, axis=0), output="scores")
