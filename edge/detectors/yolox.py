"""YOLOX on ONNX Runtime, for pictures of any size that is a multiple of 32."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from edge.errors import InputError
from trackers.arrays import Array

STRIDES = (8, 16, 32)
PERSON, VEHICLES = 0, [2, 5, 7]  # COCO's car, bus and truck
LEAST_SCORE = 0.1


class Yolox:
    def __init__(self, path: Path) -> None:
        try:
            model = onnx.load_model_from_string(path.read_bytes())
            _free_size(model.graph)
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = 1  # crops are too small to share out
            options.enable_mem_pattern = False  # it would keep a plan for every shape ever seen
            options.log_severity_level = 4
            self._session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
            self._input = self._session.get_inputs()[0].name
            self(np.zeros((64, 96, 3), np.uint8))
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise InputError(f"{path} is not a YOLOX model in ONNX format: {error}") from None

    def __call__(self, picture: Array) -> Array:
        """Rows of left, top, right, bottom, person score and vehicle score, before suppression of overlaps."""
        raw = self._session.run(None, {self._input: picture.transpose(2, 0, 1)[None].astype(np.float32)})[0][0]
        likely = raw[:, 4] > LEAST_SCORE
        raw, cells = raw[likely], _cells(*picture.shape[:2])[likely]
        centres, halves = (raw[:, :2] + cells[:, :2]) * cells[:, 2:], np.exp(raw[:, 2:4]) * cells[:, 2:] / 2
        scores = raw[:, 5:] * raw[:, 4:5]
        return np.column_stack([centres - halves, centres + halves, scores[:, PERSON], scores[:, VEHICLES].max(1)])


def _free_size(graph: onnx.GraphProto) -> None:
    """The network is fully convolutional: only its declared shapes tie it to one size."""
    for axis, name in ((2, "height"), (3, "width")):
        graph.input[0].type.tensor_type.shape.dim[axis].dim_param = name
    graph.output[0].type.tensor_type.shape.dim[1].dim_param = "cells"
    del graph.value_info[:]


@lru_cache(64)
def _cells(height: int, width: int) -> Array:
    """Column, row and stride of each output row."""
    return np.array([(x, y, s) for s in STRIDES for y in range(height // s) for x in range(width // s)], float)
