"""Footage with a crossing on it, and a way to watch it."""

import json
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from edge.config import CameraSite, Site, load_site
from edge.demo.source import StreetSource
from edge.sources import frames, open_source
from edge.trust.latch import Latch
from edge.trust.picture import PictureChecks
from tests.support import spoil
from trackers.arrays import TRACK

ROOT = Path(__file__).parents[3]
FPS = 2.5  # one frame for each look, since spoiling the others would only take time
NOBODY = np.empty(0, TRACK)


@dataclass
class Footage:
    site: Site
    images: list

    def play(self, seconds, spoiler=None, start_s=0.0, end_s=np.inf, fps=FPS):
        return spoil.spoiled(spoil.looped(self.images, fps, seconds), spoiler or spoil.together(), start_s, end_s)

    def emptied(self):
        return Footage(self.site, [self._empty])

    @cached_property
    def _empty(self):
        return np.median(self.images[::3], 0).astype(np.uint8)

    def shrunk(self, width):
        return Footage(self.site, [_shrunk(image, width) for image in self.images])


@cache
def demo_street():
    images = [frame.image for frame in islice(frames(StreetSource(12)), 0, None, 4)]
    return Footage(load_site(ROOT / "edge/demo/street.yaml"), [_shrunk(image, 640) for image in images])


@cache
def campus(data):
    with open_source(str(data / "mot/pets-s2l1/video.avi"), 7) as video:
        images = [_shrunk(frame.image, 576) for frame in islice(frames(video), 0, 90, 3)]
    return Footage(load_site(ROOT / "config/pets.yaml"), images)


def _shrunk(image, width):
    return cv2.resize(image, (width, width * image.shape[0] // image.shape[1]), interpolation=cv2.INTER_AREA)


def changes(watcher, recording, tracks=NOBODY):
    """Each change of the faults, as (time, faults). `watcher` is a PictureChecks, or a site to make one for."""
    sight, log = watcher if isinstance(watcher, PictureChecks) else PictureChecks(watcher), [(0.0, set())]
    latch = Latch()
    for frame in recording:
        signs = sight.update(frame.t_s, frame.image, tracks, frame.key_frame)
        if (faults := latch.update(frame.t_s, signs)) != log[-1][1]:
            log.append((frame.t_s, set(faults)))
    return log[1:]


def restarted(site, state):
    sight = PictureChecks(site)
    sight.restore(json.loads(json.dumps(state, allow_nan=False)))
    return sight


def edited(site, **keys):
    document = site.model_dump(include={"site", "calibration", "crossings", "detector"}, exclude_defaults=True)
    return CameraSite.model_validate(document | keys)
