"""YOLOX on the CPU, for pictures of any size that is a multiple of 32.

It runs in floats: in 8 bits, YOLOX-nano was no faster and lost its detections.
"""

from pathlib import Path

import numpy as np
import onnx

from edge.detectors.crops import graph
from edge.detectors.decode import COCO, Classes, decode_yolox
from edge.detectors.network import YOLO
from edge.detectors.sessions import crop_session, numeric, passes
from trackers.arrays import Array


class Yolox:
    traits = YOLO

    def __init__(self, path: Path, classes: Classes = COCO) -> None:
        model = onnx.load_model_from_string(path.read_bytes())
        graph.free_size(model.graph)
        graph.fold_focus(model.graph)
        self._classes, kept = classes, [classes.person, *classes.vehicles, *classes.bikes]
        if graph.prune_head(model.graph, kept):
            first_bike = 1 + len(classes.vehicles)
            self._classes = Classes(0, range(1, first_bike), range(first_bike, len(kept)))
        self._session = crop_session(model.SerializeToString())
        self._input = self._session.get_inputs()[0].name

    def __call__(self, picture: Array) -> Array:
        planes = np.ascontiguousarray(picture.transpose(2, 0, 1)[None], np.float32)
        with passes:
            raw = numeric(self._session.run(None, {self._input: planes})[0][0])
        return decode_yolox(raw, picture.shape[0], picture.shape[1], self._classes)
