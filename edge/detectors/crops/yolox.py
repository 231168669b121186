"""YOLOX on the CPU, for pictures of any size that is a multiple of 32."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from edge.detectors.crops import graph
from edge.detectors.decode import COCO_PERSON, COCO_VEHICLES, decode_yolox
from trackers.arrays import Array


class Yolox:
    def __init__(self, path: Path, person: int = COCO_PERSON, vehicles: Sequence[int] = COCO_VEHICLES) -> None:
        model = onnx.load_model_from_string(path.read_bytes())
        graph.free_size(model.graph)
        graph.fold_focus(model.graph)
        self._classes = person, vehicles
        if graph.prune_head(model.graph, [person, *vehicles]):
            self._classes = 0, range(1, len(vehicles) + 1)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # crops are too small to share out, and idle threads spin
        options.enable_mem_pattern = False  # it would keep a plan for every shape ever seen
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
        self._input = self._session.get_inputs()[0].name

    def __call__(self, picture: Array) -> Array:
        planes = np.ascontiguousarray(picture.transpose(2, 0, 1)[None], np.float32)
        raw = self._session.run(None, {self._input: planes})[0][0]
        if np.isnan(raw[:, 4].max()):  # every comparison with it is false, which would read as nobody there
            raise RuntimeError("the network's output is not a number")
        return decode_yolox(raw, picture.shape[0], picture.shape[1], *self._classes)
