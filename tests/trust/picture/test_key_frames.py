"""Key frames reach the freeze check from every kind of compressed source."""

import shutil

import av
import numpy as np
import pytest

from edge.config.camera import CameraConfig
from edge.sources import open_camera
from edge.sources.keyframes import KeyFrames
from tests.support import netcam
from tests.support.hardware import frame_where


@pytest.mark.parametrize("pixels", ["yuv420p", "yuv420p10le", "rgb24"])
def test_the_latest_key_frame_is_kept_without_its_padding(pixels):
    ramp, key_frames, kept = np.tile(np.arange(30, 230, 4, dtype=np.uint8), (20, 1)), KeyFrames(), []
    for key_frame in (True, True, False, True, False):
        picture = av.VideoFrame.from_ndarray(ramp, "gray").reformat(format=pixels)
        picture.key_frame = key_frame
        key_frames.note(picture)
        kept.append(key_frames.latest)
    assert kept[2] is None and kept[3] is kept[4]
    assert kept[3].shape == ramp.shape and np.corrcoef(kept[3].ravel(), ramp.ravel())[0, 1] > 0.999


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_a_network_camera_gives_the_key_frames_of_pictures_that_it_drops(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    pieces, group = netcam.encode("h264-ts", range(6 * netcam.FPS)), netcam.FPS // 2
    with netcam.camera("h264-ts", pieces) as cam, open_camera(CameraConfig(source=cam.url, fps=3)) as source:
        frame = frame_where(source, lambda each: each.key_frame is not None and netcam.number_in(each.image) % group)
    number = netcam.number_in(frame.image)
    assert netcam.number_in(np.dstack([frame.key_frame] * 3)) == number - number % group
