"""Turns a MobileNet's body into 8-bit integers, which a CPU runs in little over half the time. Its heads stay floats.

Weights get a scale for each channel. The range of each layer's results is measured on a drawn picture, so no footage
is needed.
"""

import cv2
import numpy as np
import onnx
from onnx import helper, numpy_helper

from edge.detectors.openvino import INPUT
from edge.detectors.sessions import crop_session
from trackers.arrays import Array

LARGEST_WEIGHT = 63  # x86 processors without VNNI add two products in 16 bits, which 8-bit weights would overflow
HEADROOM = 1.7  # a street excites the network more than the drawn picture does
MICROSOFT = "com.microsoft"


class Unquantisable(Exception):
    """The graph is not of a kind that this knows."""


def quantised(model: onnx.ModelProto) -> onnx.ModelProto:
    """The result takes a BGRA picture as it is: bytes, by row, column and channel.

    It ignores the fourth channel, without which ONNX Runtime has only a slow kernel for the first layer.
    """
    graph = _Builder(model).graph
    opsets = [*model.opset_import, helper.make_opsetid(MICROSOFT, 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=model.ir_version)


def dead_leaves(side_px: int = 192) -> Array:
    """Discs of all sizes and shades over one another, which have the statistics of a photograph."""
    random, picture = np.random.RandomState(0), np.full((side_px, side_px, 3), 128, np.uint8)
    for radius_px in np.sort(2 / np.sqrt(random.uniform(0.001, 1, 1500)))[::-1]:
        colour = (random.uniform(0, 255) + random.normal(0, 25, 3)).clip(0, 255).tolist()
        cv2.circle(picture, random.randint(0, side_px, 2).tolist(), int(radius_px), colour, -1)
    return picture


class _Builder:
    def __init__(self, model: onnx.ModelProto) -> None:
        self._constants = {each.name: numpy_helper.to_array(each) for each in model.graph.initializer}
        self._makers = {node.output[0]: node for node in model.graph.node}
        self._ranges = _measure(
            model, [name for name, node in self._makers.items() if node.op_type in ("Add", "Relu", "Clip")]
        )
        self._scales: dict[str, tuple[float, int]] = {}  # and zero points, of the tensors made so far
        picture = helper.make_tensor_value_info(INPUT, onnx.TensorProto.UINT8, [1, "rows", "columns", 4])
        self.graph = helper.make_graph([], "quantised", [picture], model.graph.output)
        for output in model.graph.output:
            conv, bias = self._convolution(output.name)
            source = self._tensor(conv.input[0])
            self._add("DequantizeLinear", [source, *self._coding(source)], f"{output.name}/in")
            weights = self._store(self._constants[conv.input[1]]), self._store(bias)
            self._add("Conv", [f"{output.name}/in", *weights], output.name).attribute.extend(conv.attribute)

    def _tensor(self, name: str) -> str:
        """Adds what makes that tensor, in bytes."""
        if name in self._scales:
            return name
        if name not in self._ranges:
            raise Unquantisable(name)
        node = self._makers[name]
        activated = node.op_type in ("Clip", "Relu")
        low, high = self._ranges[name]
        if node.op_type == "Clip":
            high = min(high, float(self._constants[node.input[2]]))
        self._scales[name] = (high - low) / 255, round(-255 * low / (high - low))
        if node.op_type == "Add" and not self._constants.keys() & set(node.input):
            inputs = [part for each in map(self._tensor, node.input) for part in (each, *self._coding(each))]
            self._add("QLinearAdd", [*inputs, *self._coding(name)], name, domain=MICROSOFT)
        else:  # the bytes' own limits do the clipping
            self._add_convolution(*self._convolution(node.input[0] if activated else name), name)
        return name

    def _add_convolution(self, conv: onnx.NodeProto, bias: Array, name: str) -> None:
        weights = self._constants[conv.input[1]]
        if weights.shape[1] == 3:
            source, weights, bias = self._picture(conv.input[0], weights, bias)
        else:
            source = self._tensor(conv.input[0])
        scales = np.maximum(np.abs(weights).max((1, 2, 3)) / LARGEST_WEIGHT, 1e-6).astype(np.float32)
        coded = np.rint(weights / scales[:, None, None, None]).astype(np.int8), scales, np.zeros(len(scales), np.int8)
        coded_bias = np.rint(bias / (scales * self._scales[source][0])).astype(np.int32)
        inputs = [source, *self._coding(source), *map(self._store, coded), *self._coding(name), self._store(coded_bias)]
        self._add("QLinearConv", inputs, name).attribute.extend(conv.attribute)

    def _picture(self, name: str, weights: Array, bias: Array) -> tuple[str, Array, Array]:
        """Folds the scaling and shifting of the input into the first convolution."""
        gain, offset = np.ones(3), np.zeros(3)
        while name != INPUT:
            node = self._makers[name]
            if node.op_type not in ("Add", "Mul") or not self._constants.keys() & set(node.input):
                raise Unquantisable(name)
            name, constant = sorted(node.input, key=lambda each: each in self._constants)
            if node.op_type == "Add":
                offset = offset + gain * self._constants[constant].ravel()
            else:
                gain = gain * self._constants[constant].ravel()
        grey = int(np.clip(np.mean(-offset / gain), 0, 255).round())  # with which the picture is padded
        self._scales["planes"] = 1.0, grey
        self._add("Transpose", [INPUT], "planes", perm=[0, 3, 1, 2])
        scaled = np.pad(weights * gain[:, None, None], [(0, 0), (0, 1), (0, 0), (0, 0)])
        return "planes", scaled, bias + weights.sum((2, 3)) @ (offset + gain * grey)

    def _convolution(self, name: str) -> tuple[onnx.NodeProto, Array]:
        """The convolution and the bias whose sum is that tensor."""
        add = self._makers[name]
        conv = self._makers.get(add.input[0])
        if add.op_type != "Add" or not conv or conv.op_type != "Conv" or add.input[1] not in self._constants:
            raise Unquantisable(name)
        return conv, self._constants[add.input[1]].ravel()

    def _coding(self, name: str) -> list[str]:
        scale, zero = self._scales[name]
        return [self._store(np.array(scale, np.float32)), self._store(np.array(zero, np.uint8))]

    def _store(self, values: Array) -> str:
        name = f"constant{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(values, name))
        return name

    def _add(self, kind: str, inputs: list[str], output: str, **attributes: object) -> onnx.NodeProto:
        self.graph.node.append(helper.make_node(kind, inputs, [output], **attributes))  # type: ignore[arg-type]
        return self.graph.node[-1]


def _measure(model: onnx.ModelProto, names: list[str]) -> dict[str, list[float]]:
    """Each tensor's range, in quarters, so that every processor finds the same."""
    probe = onnx.ModelProto()
    probe.CopyFrom(model)
    del probe.graph.output[:]
    probe.graph.output.extend(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in names)
    planes = dead_leaves().transpose(2, 0, 1)[None].astype(np.float32, order="C")
    results = crop_session(probe.SerializeToString()).run(None, {INPUT: planes})
    return {
        name: [np.floor(4 * HEADROOM * min(each.min(), 0)) / 4, np.ceil(4 * HEADROOM * max(each.max(), 0.1)) / 4]
        for name, each in zip(names, results)
    }
