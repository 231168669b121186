"""What a source hands to the pipeline."""

from dataclasses import dataclass

from edge.trust.faults import Fault
from trackers.arrays import Array, Detections


@dataclass(frozen=True)
class Frame:
    number: int  # from 1, counting dropped frames too
    t_s: float  # capture time, from the first frame
    image: Array | None  # BGR, of the calibration's aspect but any resolution
    detections: Detections | None = None  # from a source that brings its own; the detector is then not run
    delay_s: float = 0.0  # from its capture until it was read
    key_frame: Array | None = None  # the luma of a compressed stream's latest: the same array until the next comes
    camera: str = ""  # its name, where the site lists its cameras
    failure: Fault | None = None  # why its detections are of no look at all
