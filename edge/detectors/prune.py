"""Takes out of a MobileNet the channels that training left unused, which are a tenth of its work."""

import numpy as np
import onnx
from onnx import numpy_helper

UNUSED = 1e-3  # weights under this change no score that matters
BLOCK = 16  # ONNX Runtime's fast convolutions take channels in blocks
BOTTLENECK = ["Conv", "Add", "Clip", "Conv", "Add", "Clip", "Conv"]  # expand, filter each channel, project


def drop_unused_channels(graph: onnx.GraphProto) -> None:
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    makers = {node.output[0]: node for node in graph.node}
    uses = [name for node in graph.node for name in node.input] + [output.name for output in graph.output]
    for last in graph.node:
        chain = [last]
        while len(chain) < len(BOTTLENECK) and chain[0].input[0] in makers and uses.count(chain[0].input[0]) == 1:
            chain.insert(0, makers[chain[0].input[0]])
        if [node.op_type for node in chain] != BOTTLENECK:
            continue
        expand, expand_bias, _, each, each_bias, _, project = chain
        axes = [(expand, 0), (expand_bias, 1), (each, 0), (each_bias, 1), (project, 1)]
        if not all(node.input[1] in tensors and uses.count(node.input[1]) == 1 for node, _ in axes):
            continue
        weights = np.abs(numpy_helper.to_array(tensors[project.input[1]])).max((0, 2, 3))
        if [_groups(node).i for node in (expand, each, project)] != [1, len(weights), 1]:
            continue
        count = max(-(-np.count_nonzero(weights >= UNUSED) // BLOCK) * BLOCK, BLOCK)
        kept = np.sort(np.argsort(-weights, kind="stable")[:count])
        _groups(each).i = len(kept)
        for node, axis in axes:
            tensor = tensors[node.input[1]]
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).take(kept, axis), tensor.name))


def _groups(convolution: onnx.NodeProto) -> onnx.AttributeProto:
    return next(attribute for attribute in convolution.attribute if attribute.name == "group")
