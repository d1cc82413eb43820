"""Rewrites of a quantised ScoutNet that keep it in 8 bits from end to end. They save a third of its time."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from slidescout.detection import GLASS_CODE
from slidescout.imaging import Array

_STEM_STRIDE = 4
_LOGIT_RANGE = 8.0  # beyond it the 8-bit probability is 0 or 255 anyway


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


def tighten(model: onnx.ModelProto, outputs: int) -> onnx.ModelProto:
    """The model must have been quantised with `fixed_ranges`."""
    graph = model.graph
    nodes = list[onnx.NodeProto]()

    def add(kind: str, *inputs: str | Array, output: str | None = None, **attributes: object) -> str:
        names = []
        for value in inputs:
            if not isinstance(value, str):
                graph.initializer.append(numpy_helper.from_array(value, f"constant{len(graph.initializer)}"))
            names.append(value if isinstance(value, str) else graph.initializer[-1].name)
        nodes.append(helper.make_node(kind, names, [output or f"step{len(nodes)}"], **attributes))  # type: ignore[arg-type]
        return str(nodes[-1].output[0])

    grouped = add("Reshape", "image", np.array([0, 0, -1, 3 * _STEM_STRIDE]))
    add("Transpose", grouped, perm=[0, 3, 1, 2], output=_only(model, "QuantizeLinear").output[0])
    _regroup_stem(model)
    for node in graph.node:
        if node.op_type.startswith("QLinear"):
            nodes.append(node)
        elif node.op_type == "Resize":
            # onnxruntime runs these layers channels-last, where doubling is a copy of whole pixels, then of whole rows.
            last = add("Transpose", node.input[0], perm=[0, 2, 3, 1])
            shape = add("Mul", add("Shape", last), np.array([1, 2, 2, 1]))
            wide = add("Reshape", add("Concat", last, last, axis=3), np.array([0, 0, -1]))
            add(
                "Transpose",
                add("Reshape", add("Concat", wide, wide, axis=2), shape),
                perm=[0, 3, 1, 2],
                output=node.output[0],
            )

    logits = list(_only(model, "DequantizeLinear").input)
    scores = add(
        "QLinearSigmoid", *logits, np.array(1 / 255, np.float32), np.array(0, np.uint8), domain="com.microsoft"
    )
    # Unfold each cell to 2 x 2, in two moves of whole runs: DepthToSpace, which goes byte by byte, takes 2 ms.
    size = add("Slice", add("Shape", "image"), np.array([1]), np.array([3]))
    rows = add("Reshape", add("Transpose", scores, perm=[0, 2, 3, 1]), np.array([0, 0, 0, 2 * outputs, 2]))
    rows = add("Reshape", add("Transpose", rows, perm=[0, 3, 1, 2, 4]), np.array([0, 0, 0, -1]))
    shape = add(
        "Concat",
        np.array([outputs, 2, -1]),
        add("Div", add("Slice", size, np.array([1]), np.array([2])), np.array([2])),
        axis=0,
    )
    rows = add("Transpose", add("Reshape", rows, shape), perm=[0, 2, 1, 3])
    add(
        "Reshape", rows, add("Concat", np.array([1, outputs]), add("Div", size, np.array([2])), axis=0), output="scores"
    )

    used = {name for node in nodes for name in node.input}
    weights = [tensor for tensor in graph.initializer if tensor.name in used]
    tight = helper.make_graph(nodes, "scout", graph.input, graph.output, weights)
    return helper.make_model(tight, ir_version=model.ir_version, opset_imports=model.opset_import)
