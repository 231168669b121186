"""Turns a single-shot detector in OpenVINO's format, an XML graph and a file of weights, into an ONNX graph.

Only the convolutional part is converted, so the result takes a picture of any size. `decode_ssd` does the rest.
"""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import onnx
from onnx import helper, numpy_helper

from edge import InputError
from trackers.arrays import Array

INPUT = "picture"  # BGR planes, 0 to 255
OPSET, IR_VERSION = 13, 8  # which the oldest ONNX Runtime in use reads
PLAIN = {"Add": "Add", "Multiply": "Mul", "ReLU": "Relu"}
RESHAPING = ("Reshape", "Transpose", "SoftMax")
WEIGHT_TYPES = {"f16": np.float16, "f32": np.float32}


@dataclass(frozen=True)
class Level:
    """One grid of anchors. The graph has two outputs for it: box offsets, then class logits."""

    stride_px: float
    anchors_px: Array  # a width and height for each
    variances: Array


@dataclass(frozen=True)
class Ssd:
    model: onnx.ModelProto
    levels: list[Level]
    class_count: int  # with the background, which is the last


def read_ssd(path: Path, most_levels: int | None = None) -> Ssd:
    """The finest levels come first."""
    try:
        return _Reader(path).read(most_levels)
    except (OSError, ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(
            f"{path} with its .bin is not an FP16 or FP32 MobileNet SSD in OpenVINO's format: {error}"
        ) from None


class _Reader:
    def __init__(self, path: Path) -> None:
        root = ElementTree.fromstring(path.read_bytes())
        self._weights = path.with_suffix(".bin").read_bytes()
        self._layers = {layer.attrib["id"]: layer for layer in root.iterfind("layers/layer")}
        self._inputs: dict[str, list[str]] = defaultdict(list)
        for edge in sorted(root.iterfind("edges/edge"), key=lambda edge: int(edge.attrib["to-port"])):
            self._inputs[edge.attrib["to-layer"]].append(edge.attrib["from-layer"])
        self._graph = helper.make_graph([], "ssd", [], [])
        self._names: dict[str, str] = {}

    def read(self, most_levels: int | None) -> Ssd:
        ends = [layer for layer in self._layers if self._type(layer) == "DetectionOutput"]
        if len(ends) != 1:
            raise ValueError("it has no DetectionOutput layer")
        background = int(self._data(ends[0])["background_label_id"])
        offsets, logits, priors = (self._heads(layer)[:most_levels] for layer in self._inputs[ends[0]])
        levels = [self._level(layer) for layer in priors]
        self._graph.input.append(
            helper.make_tensor_value_info(INPUT, onnx.TensorProto.FLOAT, [1, 3, "rows", "columns"])
        )
        for pair in zip(offsets, logits, strict=True):
            for layer in pair:
                self._graph.output.append(
                    helper.make_tensor_value_info(self._emit(layer), onnx.TensorProto.FLOAT, None)
                )
        channels = int(self._layers[logits[0]].findall("output/port/dim")[1].text or 0)
        class_count = channels // len(levels[0].anchors_px)
        if background != class_count - 1:
            raise ValueError("its last class is not the background")
        model = helper.make_model(self._graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION)
        return Ssd(model, levels, class_count)

    def _heads(self, layer: str) -> list[str]:
        """The layers, one for each level, whose results are reshaped and joined to make this one's."""
        kind, inputs = self._type(layer), self._inputs[layer]
        if kind == "Concat":
            return [head for each in inputs for head in self._heads(each)]
        if kind in (*RESHAPING, "Unsqueeze"):
            # The publisher's files do not all put a Reshape's data ahead of its shape.
            return self._heads(next(each for each in inputs if self._type(each) != "ShapeOf"))
        return [layer]

    def _level(self, layer: str) -> Level:
        anchors_px = np.column_stack([self._numbers(layer, "width"), self._numbers(layer, "height")])
        return Level(self._numbers(layer, "step")[0], anchors_px, np.array(self._numbers(layer, "variance")))

    def _emit(self, layer: str) -> str:
        """Add a layer to the graph, after all that it needs. Returns the name of its result."""
        if layer not in self._names:
            self._names[layer] = self._convert(layer)
        return self._names[layer]

    def _convert(self, layer: str) -> str:
        kind, inputs = self._type(layer), self._inputs[layer]
        if kind == "Parameter":
            return INPUT
        if kind in ("Const", "Convert"):
            return self._store(layer, self._constant(layer))
        if kind in PLAIN:
            node = helper.make_node(PLAIN[kind], list(map(self._emit, inputs)), [layer])
        elif kind == "Clamp":
            limits = [self._store(layer + end, np.float32(self._numbers(layer, end)[0])) for end in ("min", "max")]
            node = helper.make_node("Clip", [self._emit(inputs[0]), *limits], [layer])
        elif kind in ("Convolution", "GroupConvolution"):
            weights = self._constant(inputs[1])
            groups = len(weights) if kind == "GroupConvolution" else 1
            strides, dilations, before, after = (
                [int(number) for number in self._numbers(layer, name)]
                for name in ("strides", "dilations", "pads_begin", "pads_end")
            )
            names = [self._emit(inputs[0]), self._store(f"{layer}weights", weights.reshape(-1, *weights.shape[-3:]))]
            node = helper.make_node(
                "Conv", names, [layer], group=groups, strides=strides, dilations=dilations, pads=before + after
            )
        else:
            raise ValueError(f"it has a {kind} layer")
        self._graph.node.append(node)
        return layer

    def _constant(self, layer: str) -> Array:
        if self._type(layer) == "Convert":
            return self._constant(self._inputs[layer][0])
        data, shape = self._data(layer), [int(side) for side in self._numbers(layer, "shape")]
        values = np.frombuffer(self._weights, WEIGHT_TYPES[data["element_type"]], np.prod(shape), int(data["offset"]))
        return values.reshape(shape).astype(np.float32)

    def _store(self, name: str, values: Array | np.float32) -> str:
        self._graph.initializer.append(numpy_helper.from_array(np.asarray(values), name))
        return name

    def _type(self, layer: str) -> str:
        return self._layers[layer].attrib["type"]

    def _data(self, layer: str) -> dict[str, str]:
        return self._layers[layer].findall("data")[0].attrib

    def _numbers(self, layer: str, name: str) -> list[float]:
        return [float(number) for number in self._data(layer)[name].split(",")]
