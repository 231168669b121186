"""Intel's surveillance detectors, from the Open Model Zoo, on ONNX Runtime."""

import contextlib
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from edge import InputError
from edge.config.detector import DetectorConfig
from edge.detectors.decode import decode_ssd, find_classes
from edge.detectors.network import BIKE, PERSON, SSD, VEHICLE
from edge.detectors.openvino import INPUT, read_ssd
from edge.detectors.prune import drop_unused_channels
from edge.detectors.quantise import Unquantisable, quantised
from edge.detectors.sessions import NotStarted, crop_session, numeric, passes, whole_session
from trackers.arrays import Array

# The files name no classes. These are the publisher's, by their number, the background left out.
NAMES = {1: {0: "person"}, 3: {0: "vehicle", 1: "person", 2: "bike"}}
BIKE_WITH_PERSON = 0.75  # the share of that which is given back; all of it would make people of parked bikes


class SsdNetwork:
    traits = SSD

    def __init__(
        self,
        path: Path,
        settings: DetectorConfig,
        size_px: tuple[int, int],
        accelerator: str,
        options: dict[str, Any],
        most_levels: int | None = None,
    ) -> None:
        """On the CPU it takes pictures of any size, and elsewhere only those of `size_px`.

        The first level finds people of the size that crops show. The second finds vehicles, for a quarter more work.
        """
        self.backend, self.size_px = f"onnxruntime-{accelerator}", size_px
        self._turn = passes if accelerator == "cpu" else contextlib.nullcontext()  # a GPU can hang
        ssd = read_ssd(path, most_levels)
        drop_unused_channels(ssd.model.graph)
        model, self._takes_bytes = ssd.model, False
        count = ssd.class_count - 1
        classes = find_classes(settings, count, NAMES.get(count, {}))
        self._levels, self._columns = ssd.levels, np.zeros(ssd.class_count, np.int64)
        for column, numbers in ((BIKE, classes.bikes), (VEHICLE, classes.vehicles), (PERSON, [classes.person])):
            self._columns[list(numbers)] = column
        try:
            if accelerator == "cpu":
                with contextlib.suppress(Unquantisable):
                    model, self._takes_bytes = quantised(model), True
                self._session = crop_session(model.SerializeToString())
                self(np.zeros((32, 32, 3), np.uint8))
            else:
                rows, columns = model.graph.input[0].type.tensor_type.shape.dim[2:]
                columns.dim_value, rows.dim_value = size_px
                self._session = whole_session(model.SerializeToString(), accelerator, options)
                self(np.zeros((*size_px[::-1], 3), np.uint8))
        except InputError:
            raise
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise NotStarted(f"{accelerator} cannot run {path}: {error}") from None

    def __call__(self, picture: Array) -> Array:
        with self._turn:
            if self._takes_bytes:
                given = cv2.cvtColor(picture, cv2.COLOR_BGR2BGRA)
            else:
                given = picture.transpose(2, 0, 1).astype(np.float32, order="C")
            outputs = self._session.run(None, {INPUT: given[None]})
        rows = [
            decode_ssd(
                offsets[0], numeric(logits[0]), level.stride_px, level.anchors_px, level.variances, self._columns
            )
            for level, offsets, logits in zip(self._levels, outputs[::2], outputs[1::2])
        ]
        found = np.vstack(rows)
        # The classes share one total, so a bicycle or a wheelchair takes from the score of the person who is with it.
        found[:, PERSON] /= 1 - BIKE_WITH_PERSON * found[:, BIKE]
        return found
