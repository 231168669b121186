"""The Visual Object Tracking challenge's supervised protocol. Regions are four corners, and may be rotated."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import shapely

from trackers.arrays import Array
from trackers.metrics.otb import Follower

RESTART_FRAMES = 5  # from a failure to the next start
BURN_IN_FRAMES = 10  # left out of accuracy, counting from each start
NOISE_SHARE, NOISE_RAD = 0.1, 0.1
TYPICAL_MASS = 0.5


@dataclass
class Segment:
    """From one start to a failure or the end. The frame of the start has no overlap, and that of a failure has 0."""

    overlaps: list[float] = field(default_factory=list)
    failed: bool = False


def supervise(
    tracker: Follower, frames: Iterable[Array], regions: Array, noise: np.random.Generator | None = None
) -> list[Segment]:
    """Run a tracker, restarting it after each frame in which it has no overlap with the truth."""
    segments: list[Segment] = []
    start = 0
    for number, (frame, region) in enumerate(zip(frames, regions)):
        truth = _visible(region, frame)
        if number < start or truth.area == 0:  # an object out of view can neither be started on nor missed
            if number > start and not segments[-1].failed:
                tracker.update(frame)
            start += number == start
        elif number == start:
            noisy = region if noise is None else perturb(region, noise)
            tracker.init(frame, bounding_boxes(noisy if _visible(noisy, frame).area else region))
            segments.append(Segment())
        else:
            guess = _visible(corners(np.array(tracker.update(frame)[1])), frame)
            shared = truth.intersection(guess).area
            segments[-1].overlaps.append(shared / (truth.area + guess.area - shared))
            if shared == 0:
                segments[-1].failed, start = True, number + RESTART_FRAMES
    return segments


def accuracy(segments: Iterable[Segment]) -> float:
    """The mean overlap while tracking; 0 for a tracker that never outlasted the burn-in."""
    kept = [overlap for segment in segments for overlap in segment.overlaps[BURN_IN_FRAMES - 1 :] if overlap > 0]
    return float(np.mean(kept)) if kept else 0.0


def failures(segments: Iterable[Segment]) -> int:
    return sum(segment.failed for segment in segments)


def accuracy_and_robustness(sequences: Sequence[Sequence[Sequence[Segment]]], lengths: Sequence[int]) -> Array:
    """From the segments of each run of each sequence. As in VOT's toolkit, a sequence weighs as its length."""
    means = [np.mean([(accuracy(run), failures(run)) for run in runs], 0) for runs in sequences]
    return np.average(means, 0, lengths)


def expected_overlaps(segments: Iterable[Segment], longest: int) -> Array:
    """For each length from 1, the average overlap expected of a run of so many frames without restarts.

    A failed segment goes on with zeros. One that the sequence cut short says nothing about longer runs.
    """
    total, count = np.zeros((2, longest))
    for segment in segments:
        overlaps = np.pad(segment.overlaps, (0, longest * segment.failed))[:longest]
        total[: len(overlaps)] += overlaps.cumsum() / np.arange(1, len(overlaps) + 1)
        count[: len(overlaps)] += 1
    return total / np.where(count, count, np.nan)


def typical_lengths(lengths: Sequence[int]) -> tuple[int, int]:
    """The range round the commonest length that holds half of a kernel density estimate of the lengths."""
    if min(lengths) == max(lengths):
        return lengths[0], lengths[0]
    width = np.std(lengths, ddof=1) * len(lengths) ** -0.2  # Scott's rule
    axis = np.arange(1, max(lengths) + 1)
    density = np.sum([np.exp(-0.5 * ((axis - length) / width) ** 2) for length in lengths], 0)
    order = np.argsort(-density, kind="stable")
    kept = axis[order[: np.searchsorted(density[order].cumsum(), TYPICAL_MASS * density.sum()) + 1]]
    return int(kept.min()), int(kept.max())


def expected_average_overlap(curve: Array, lengths: tuple[int, int]) -> float:
    known = curve[lengths[0] - 1 : lengths[1]]
    return float(np.nanmean(known)) if np.isfinite(known).any() else np.nan


def perturb(region: Array, noise: np.random.Generator) -> Array:
    """Moved and resized by up to a tenth of its size, and turned a little."""
    centre, turn = region.mean(0), noise.uniform(-NOISE_RAD, NOISE_RAD)
    shift, stretch = noise.uniform(-NOISE_SHARE, NOISE_SHARE, (2, 2))
    rotation = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    return centre + shift * np.ptp(region, axis=0) + ((region - centre) * (1 + stretch)) @ rotation


def corners(boxes: Array) -> Array:
    """From left, top, width and height."""
    return boxes[..., None, :2] + boxes[..., None, 2:] * np.array([[0, 0], [1, 0], [1, 1], [0, 1]])


def bounding_boxes(regions: Array) -> Array:
    return np.concatenate([regions.min(-2), np.ptp(regions, axis=-2)], -1)


def _visible(region: Array, frame: Array) -> shapely.Geometry:
    if not np.isfinite(region).all():
        return shapely.Polygon()
    return shapely.multipoints(region).convex_hull.intersection(shapely.box(0, 0, *frame.shape[1::-1]))
