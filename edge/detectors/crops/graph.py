"""Cuts a YOLOX graph down to what crops of people need. The weights stay the publisher's."""

import numpy as np
import onnx
from onnx import helper, numpy_helper


def free_size(graph: onnx.GraphProto) -> None:
    """The network is fully convolutional: only its declared shapes tie it to one size."""
    for axis, name in ((2, "height"), (3, "width")):
        graph.input[0].type.tensor_type.shape.dim[axis].dim_param = name
    graph.output[0].type.tensor_type.ClearField("shape")
    del graph.value_info[:]


def prune_head(graph: onnx.GraphProto, classes: list[int]) -> bool:
    """Keep only these classes, and drop the coarsest level, which finds things larger than any crop holds.

    Returns False, with the graph untouched, if it was not exported as the publisher's are.
    """
    makers = {name: node for node in graph.node for name in node.output}
    weights = {tensor.name: tensor for tensor in graph.initializer}
    try:
        levels = makers[makers[graph.output[0].name].input[0]]
        reshapes = [makers[name] for name in levels.input]
        convolutions = [makers[makers[makers[reshape.input[0]].input[2]].input[0]] for reshape in reshapes]
        tensors = [weights[name] for convolution in convolutions for name in convolution.input[1:]]
    except (KeyError, IndexError):
        return False
    if len(reshapes) != 3 or {node.op_type for node in convolutions} != {"Conv"}:
        return False
    for tensor in tensors:
        tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor)[classes], tensor.name))
    graph.initializer.append(numpy_helper.from_array(np.array([1, 5 + len(classes), -1]), "pruned_shape"))
    for reshape in reshapes:
        reshape.input[1] = "pruned_shape"
    del levels.input[2]
    _drop_unused(graph)
    return True


def fold_focus(graph: onnx.GraphProto) -> None:
    """Slicing the picture into four phases and convolving 3 by 3 is one 6 by 6 convolution of stride 2."""
    first = next(node for node in graph.node if node.op_type == "Conv")
    tensor = next(tensor for tensor in graph.initializer if tensor.name == first.input[1])
    sliced = numpy_helper.to_array(tensor)
    if sliced.shape[1:] == (12, 3, 3):
        # The phases run top left, bottom left, top right, bottom right.
        whole = sliced.reshape(-1, 2, 2, 3, 3, 3).transpose(0, 3, 4, 2, 5, 1).reshape(-1, 3, 6, 6)
        tensor.CopyFrom(numpy_helper.from_array(whole, tensor.name))
        inputs = [graph.input[0].name, *first.input[1:]]
        first.CopyFrom(helper.make_node("Conv", inputs, first.output, strides=[2, 2], pads=[2] * 4))
        _drop_unused(graph)


def _drop_unused(graph: onnx.GraphProto) -> None:
    needed = {graph.output[0].name}
    for index in reversed(range(len(graph.node))):
        if needed.intersection(graph.node[index].output):
            needed.update(graph.node[index].input)
        else:
            del graph.node[index]
    for index in reversed(range(len(graph.initializer))):
        if graph.initializer[index].name not in needed:
            del graph.initializer[index]
