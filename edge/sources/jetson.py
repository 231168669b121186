"""A Jetson's CSI camera, through a GStreamer child process: the OpenCV that pip installs has no GStreamer."""

import contextlib
import fcntl
import logging
import math
import os
import re
import select
import shutil
import signal
import subprocess
import time
from collections import deque

import cv2
import numpy as np

from edge import InputError
from edge.config.camera import CameraConfig
from edge.sources.live import POLL_S, NotYet
from edge.sources.view import CalibratedView, View
from trackers.arrays import Array

LAUNCHER = "gst-launch-1.0"
FIRST_FRAME_S = 10.0
DEADLINE_S = 2.0
STOP_WAIT_S = 3.0
SLOWEST_FPS = 10  # of the sensor: any slower, and its exposures smear people who walk. The rest are skipped.
PIPE_BYTES = 1 << 20

ARGUS = "run `sudo systemctl restart nvargus-daemon`"
# What GStreamer or Argus may print, and what to do about it.
REMEDIES = {
    'no element "nv': "NVIDIA's GStreamer elements are missing or unusable; run `sudo apt install "
    "nvidia-l4t-gstreamer`, and check that the user is in the groups 'video' and 'render'",
    "No cameras available": "no camera found; check the ribbon cable, and enable the camera with jetson-io.py",
    "Invalid camera device": "there is no camera with that camera.index",
    "Failed to create CaptureSession": f"another process holds it, or one did not let go; if none does, {ARGUS}",
    "camera provider": f"cannot reach Argus; {ARGUS}, and check that this process can see /tmp/argus_socket",
    "Frame Rate specified is greater": "camera.fps is more than the sensor gives in this camera.sensor_mode",
}
# How Argus lists the sensor's modes, and names the one that it took.
LISTED = re.compile(rb"GST_ARGUS: (\d+) x (\d+) FR = ([\d.]+)")
TAKEN = re.compile(rb"Output Stream W = (\d+) H = (\d+)")

log = logging.getLogger(__name__)


def require_gstreamer() -> None:
    if not shutil.which(LAUNCHER):
        raise InputError(f"camera.source: jetson needs {LAUNCHER}: sudo apt install gstreamer1.0-tools")


class JetsonCapture:
    def __init__(
        self, settings: CameraConfig, fps: float, size: tuple[int, int], view: CalibratedView | None = None
    ) -> None:
        self._pinned_mode, self._view, self._mode_checked = settings.sensor_mode, view, False
        self._picture, self._filled, self._said = np.empty((*size[::-1], 4), np.uint8), 0, b""
        # Argus prints to standard output, so the pictures get a pipe of their own.
        reading, writing = os.pipe()
        self._pipe = open(reading, "rb", buffering=0)  # noqa: SIM115
        with contextlib.suppress(OSError):
            fcntl.fcntl(reading, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
        # When the last few pictures began to be read. One that had to wait was taken since the oldest of these times.
        self._begun_s = deque([time.monotonic()], maxlen=math.ceil(PIPE_BYTES / self._picture.nbytes) + 1)
        self._taken_s = 0.0
        mode = "width={},height={}".format(*settings.sensor_mode or size)
        pipeline = (
            f"nvarguscamerasrc sensor-id={settings.index} "
            f"! video/x-raw(memory:NVMM),{mode},framerate={max(math.ceil(fps), SLOWEST_FPS)}/1 "
            "! nvvidconv interpolation-method=Smart "  # the default, nearest neighbour, breaks up distant people
            f"! video/x-raw,format=BGRx,width={size[0]},height={size[1]} "
            f"! queue leaky=downstream max-size-buffers=1 ! fdsink fd={writing} sync=false"
        )
        try:
            # With SIGPIPE left ignored, the child releases the camera in good order even if we are killed.
            # Without stdbuf, what Argus prints would stay in the child's buffer until it ended.
            self._child = subprocess.Popen(
                ["stdbuf", "-oL", LAUNCHER, "--quiet", "--no-fault", *pipeline.split()],
                bufsize=0,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[writing],
                restore_signals=False,
                start_new_session=True,
                env=os.environ | {"LC_ALL": "C"},
            )
        finally:
            os.close(writing)
        assert self._child.stdout is not None
        self._messages = self._child.stdout
        self._due_s = time.monotonic() + FIRST_FRAME_S

    def grab(self) -> float:
        while self._filled < self._picture.nbytes:
            waiting, looked_s = select.select([self._pipe], [], [], 0)[0], time.monotonic()
            ready = select.select([self._pipe, self._messages], [], [], POLL_S)[0]
            if self._messages in ready:
                said = self._messages.read(1 << 16)
                self._said = (self._said + said)[-(1 << 16) :]
                ended = not said
            else:
                if ready and not self._filled:
                    begun_s = min(time.monotonic(), looked_s + POLL_S)  # this thread may have been held up since
                    self._taken_s = self._begun_s[0] if waiting else begun_s
                    self._begun_s.append(begun_s)
                count = self._pipe.readinto(self._picture.reshape(-1)[self._filled :].data) if ready else None
                self._filled += count or 0
                ended = count == 0
            if ended or (self._pipe not in ready and time.monotonic() > self._due_s):
                text = self._said.decode(errors="replace")
                found = (remedy for sign, remedy in REMEDIES.items() if sign in text)
                raise OSError(next(found, f"the pictures stopped; check the ribbon cable, and if it lasts, {ARGUS}"))
            if not ready:
                raise NotYet
        if not self._mode_checked:
            self._check_mode()
            self._mode_checked = True
        self._filled, self._due_s = 0, time.monotonic() + DEADLINE_S
        return self._taken_s

    def retrieve(self) -> Array:
        return cv2.cvtColor(self._picture, cv2.COLOR_BGRA2BGR)

    def close(self) -> None:
        """Argus refuses the next client unless this one has taken its pipeline down, so killing comes last."""
        self._child.send_signal(signal.SIGINT)
        self._pipe.close()  # which frees a sink that waits to write
        try:
            self._child.wait(STOP_WAIT_S)
        except subprocess.TimeoutExpired:
            self._child.kill()
            self._child.wait()
        finally:
            self._messages.close()

    def _check_mode(self) -> None:
        """Asked for a size or a rate that no mode has, Argus takes another mode, with another view, and scales it."""
        modes = [(int(width), int(height), round(float(fps))) for width, height, fps in LISTED.findall(self._said)]
        taken = TAKEN.search(self._said)
        if not modes or not taken:
            log.warning("jetson: Argus did not name its sensor mode, so only the picture can show a change of view")
            return
        size = int(taken[1]), int(taken[2])
        if self._pinned_mode and size != self._pinned_mode:
            offered = ", ".join(f"[{width}, {height}] to {fps} fps" for width, height, fps in modes)
            raise OSError(
                f"Argus took the mode {list(size)} in place of {list(self._pinned_mode)}: camera.sensor_mode and "
                f"camera.fps must fit one of {offered}"
            )
        if self._view:
            self._view.check(View("{}x{}".format(*max(modes)), (0, 0, *size)))
