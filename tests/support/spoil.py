"""Faults, and harmless things that resemble them, made from good footage.

A spoiler takes a BGR picture and the seconds since the spoiling began, and returns a new picture. Places are
(left, top, right, bottom) as shares of the picture. All noise is seeded.
"""

import subprocess
from dataclasses import replace
from itertools import count

import cv2
import numpy as np

from edge.sources import frames, open_source
from edge.sources.frame import Frame

EVERYWHERE = (0, 0, 1, 1)
GAMMA = 2.2
FULL_WELL_E = 4000  # electrons in a white pixel of a small sensor
READ_NOISE_E = 3.0


def spoiled(recording, spoiler, start_s=0.0, end_s=np.inf):
    for frame in recording:
        during = start_s <= frame.t_s < end_s
        yield replace(frame, image=spoiler(frame.image, frame.t_s - start_s)) if during else frame


def together(*spoilers):
    def spoil(image, t_s):
        for spoiler in spoilers:
            image = spoiler(image, t_s)
        return image

    return spoil


def looped(images, fps, seconds):
    """Frames that play `images` to and fro, so that there is no cut."""
    order = [*images, *images[-2:0:-1]]
    return (Frame(n + 1, n / fps, order[n % len(order)]) for n in range(round(seconds * fps)))


def slowed(recording, fps, start_s=0.0, end_s=np.inf):
    due_s = start_s
    for frame in recording:
        if not start_s <= frame.t_s < end_s:
            yield frame
        elif frame.t_s >= due_s - 1e-6:
            due_s += 1 / fps
            yield frame


X264 = "-c:v libx264 -preset veryfast -threads 1 -sc_threshold 0"
X265 = "-c:v libx265 -preset ultrafast -x265-params log-level=none:pools=1:frame-threads=1"


def at_rate(encoder, rate):
    return f"{encoder} -tune zerolatency -b:v {rate} -maxrate {rate} -bufsize {rate}"


def through_h264(recording, path, fps, key_frame_s, crf=28):
    return encoded(recording, path, fps, key_frame_s, f"{X264} -bf 0 -crf {crf}")


def encoded(recording, path, fps, key_frame_s, codec):
    """As a network camera would send it. Needs ffmpeg."""
    recording = iter(recording)
    first = next(recording).image
    source = f"-f rawvideo -pix_fmt bgr24 -s {first.shape[1]}x{first.shape[0]} -r {fps} -i -"
    command = f"ffmpeg -v error -y {source} {codec} -g {round(key_frame_s * fps)} -pix_fmt yuv420p".split()
    with subprocess.Popen([*command, str(path)], stdin=subprocess.PIPE) as encoder:
        encoder.stdin.write(first.tobytes())
        for frame in recording:
            encoder.stdin.write(frame.image.tobytes())
    assert encoder.returncode == 0
    with open_source(str(path), fps) as video:
        yield from frames(video)


def over_kerb(site, crossing=0, kerb=0, margin_m=0.8):
    """The place that hides a kerb and whoever waits at it."""
    camera, around = site.ground.camera, margin_m * np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])
    boxes = camera.person_boxes((np.array(site.crossings[crossing].kerbs[kerb])[:, None] + around).reshape(-1, 2))
    return (*boxes[:, :2].min(0) / camera.image_size, *boxes[:, 2:].max(0) / camera.image_size)


def noisy(levels=2.0, seed=0):
    grain = _Grain(seed)
    return lambda image, t_s: cv2.addWeighted(image, 1, grain(image.shape), levels, 0, dtype=cv2.CV_8U)


def frozen():
    held = []

    def spoil(image, t_s):
        held[:] = held or [image]
        return held[0].copy()

    return spoil


def smeared(below=0.3):
    """A decoder that has lost the rest of the picture repeats its last good row."""

    def spoil(image, t_s):
        image, row = image.copy(), int(below * len(image))
        image[row:] = image[row]
        return image

    return spoil


def covered(place=EVERYWHERE, level=90, noise_levels=2.0):
    """Something on the glass: out of focus, unevenly lit, and seen through the sensor's noise."""
    noise = noisy(noise_levels)

    def spoil(image, t_s):
        image = image.copy()
        part = image[window(image, place)]
        shade = np.uint8(level * np.array([[[0.8], [1.0]], [[1.0], [1.15]]]).repeat(3, 2))
        part[:] = noise(cv2.resize(shade, part.shape[1::-1], interpolation=cv2.INTER_CUBIC), t_s)
        return image

    return spoil


def over_waiter(site, size=1.0, crossing=0, kerb=0, along=0.5, back_m=0.5):
    """A square, `size` times as tall as someone who waits at a kerb, round that person. Also where they stand."""
    here, camera = site.crossings[crossing], site.ground.camera
    start, end = np.array(here.kerbs[kerb], float)[[0, -1]]
    outward = np.array([end[1] - start[1], start[0] - end[0]]) / np.hypot(*(end - start))
    outward *= np.sign(outward @ (start - np.mean(here.polygon, 0)))
    feet_m = start + along * (end - start) + back_m * outward
    corners = camera.person_boxes([feet_m])[0].reshape(2, 2)
    half = size * (corners[1, 1] - corners[0, 1]) / 2 / np.array([camera.pixel_aspect, 1])
    return (*(corners.mean(0) - half) / camera.image_size, *(corners.mean(0) + half) / camera.image_size), feet_m


def drop(place, sigma=0.08):
    """Water on the glass: a disc of blur. `sigma` is a share of its height."""

    def spoil(image, t_s):
        image = image.copy()
        part = image[window(image, place)]
        height, width = part.shape[:2]
        disc = cv2.ellipse(np.zeros((height, width), np.float32), ((width / 2, height / 2), (width, height), 0), 1, -1)
        disc = cv2.GaussianBlur(disc, (0, 0), height / 30)
        part[:] = cv2.blendLinear(cv2.GaussianBlur(part, (0, 0), sigma * height), part, disc, 1 - disc)
        return image

    return spoil


def mosaic(place, blocks=8):
    """A camera's privacy mask."""

    def spoil(image, t_s):
        image = image.copy()
        part = image[window(image, place)]
        coarse = cv2.resize(part, (blocks, blocks), interpolation=cv2.INTER_AREA)
        part[:] = cv2.resize(coarse, part.shape[1::-1], interpolation=cv2.INTER_NEAREST)
        return image

    return spoil


def masked(place, level=128):
    """A camera's solid privacy mask. `level` may be a pattern, which is stretched over it."""

    def spoil(image, t_s):
        image = image.copy()
        part = image[window(image, place)]
        part[:] = cv2.resize(np.uint8(np.atleast_2d(level)), part.shape[1::-1])[..., None]
        return image

    return spoil


def waiter(site, feet_m, from_m=(0, 3.6), seconds=3.0, colour=(45, 40, 40)):
    """A figure that walks in, and stands."""

    def spoil(image, t_s):
        at_m = feet_m + np.multiply(from_m, max(1 - t_s / seconds, 0))
        box = (
            site.ground.camera.person_boxes([at_m])[0].reshape(2, 2) / site.calibration.image_size * image.shape[1::-1]
        )
        image, x, top, tall = image.copy(), box[:, 0].mean(), box[0, 1], box[1, 1] - box[0, 1]
        wide = tall / site.ground.camera.pixel_aspect
        for across, down, width, height in (
            (0, 0.07, 0.11, 0.14),
            (0, 0.36, 0.28, 0.46),
            (-0.06, 0.75, 0.1, 0.5),
            (0.06, 0.75, 0.1, 0.5),
        ):
            shape = (x + across * wide, top + down * tall), (width * wide, height * tall), 0
            cv2.ellipse(image, shape, colour, -1, cv2.LINE_AA)
        return image

    return spoil


def misted(clear=0.2, veil=190):
    """`clear` is the share of the light that comes through, or a function of time."""

    def spoil(image, t_s):
        share = clear(t_s) if callable(clear) else clear
        return cv2.convertScaleAbs(image, alpha=share, beta=veil * (1 - share))

    return spoil


def darkened(light, gain=False, grain_px=1, seed=0):
    """`light` is the share of daylight, or a function of time. A sensor's shot and read noise come with it.

    With `gain`, the camera restores the brightness, and the noise with it. Demosaicing makes `grain_px` about 2.
    """
    grain = _Grain(seed, grain_px)

    def spoil(image, t_s):
        share = light(t_s) if callable(light) else light
        electrons = np.float32((np.arange(256) / 255) ** GAMMA * FULL_WELL_E * share)
        spread = np.sqrt(electrons + READ_NOISE_E**2)
        seen = cv2.LUT(image, electrons) + cv2.LUT(image, spread) * grain(image.shape)
        linear = np.maximum(seen, 0) / np.float32(FULL_WELL_E * (share if gain else 1))
        return cv2.convertScaleAbs(cv2.pow(linear, 1 / GAMMA), alpha=255)

    return spoil


def dazzled(centre=(0.5, 0.5), radius=0.5, levels=600):
    """Glare that fades from `centre`, which may be a function of time. `radius` is a share of the width."""

    def spoil(image, t_s):
        height, width = image.shape[:2]
        x, y = centre(t_s) if callable(centre) else centre
        across, down = np.meshgrid(np.linspace(0, 1, 64) - x, (np.linspace(0, 1, 48) - y) * height / width)
        glare = np.uint8(np.minimum(levels * np.exp(-(across**2 + down**2) / radius**2), 255))
        return cv2.add(image, cv2.cvtColor(cv2.resize(glare, (width, height)), cv2.COLOR_GRAY2BGR))

    return spoil


def headlights(row=0.55, seconds=4.0):
    """A pool of burnt-out light that sweeps across the picture, again and again."""
    return dazzled(lambda t_s: (1.4 * (t_s / seconds % 1) - 0.2, row), radius=0.15, levels=450)


def blurred(sigma=0.012, noise_levels=1.5):
    """`sigma` is a share of the width. The sensor's noise stays sharp."""
    noise = noisy(noise_levels)
    return lambda image, t_s: noise(cv2.GaussianBlur(image, (0, 0), sigma * image.shape[1]), t_s)


def knocked(right=0.0, down=0.0, roll_deg=0.0, zoom=1.0):
    """Shifts are shares of the width."""

    def spoil(image, t_s):
        height, width = image.shape[:2]
        move = cv2.getRotationMatrix2D((width / 2, height / 2), roll_deg, zoom)
        move[:, 2] += right * width, down * width
        return cv2.warpAffine(image, move, (width, height), borderMode=cv2.BORDER_REFLECT)

    return spoil


def swaying(reach=0.004, hertz=1.13):
    def spoil(image, t_s):
        phase = 2 * np.pi * hertz * t_s
        return knocked(reach * np.sin(phase), reach * np.sin(0.77 * phase), 0.15 * np.sin(phase))(image, t_s)

    return spoil


def bus(top=0.15, bottom=0.85, length=0.7, seconds=6.0, colour=(40, 40, 190), windows=True):
    """It enters on the left, and has gone after `seconds`."""

    def spoil(image, t_s):
        image, front = image.copy(), (1 + length) * t_s / seconds
        image[window(image, (front - length, top, front, bottom))] = colour
        for left in np.linspace(front - length, front, 6, endpoint=False) + length / 50 if windows else ():
            image[window(image, (left, 0.8 * top + 0.2 * bottom, left + length / 8, (top + bottom) / 2))] = 45
        return image

    return spoil


def relit(seed=0, least=0.35):
    """Other light, as from a lower sun or from lamps: hard shadows and soft pools that were not there before."""
    random = np.random.default_rng(seed)
    shadows, pools = random.random((7, 9), np.float32), random.uniform(0.7, 1.1, (4, 5)).astype(np.float32)

    def spoil(image, t_s):
        size = image.shape[1::-1]
        shade = np.clip(40 * (cv2.resize(shadows, size, interpolation=cv2.INTER_CUBIC) - 0.4), least, 1)
        return cv2.multiply(image, cv2.merge([shade * cv2.resize(pools, size)] * 3), dtype=cv2.CV_8U)

    return spoil


def grey(image, t_s):
    return cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)


def thermal(image, t_s):
    """Only its look: grey, soft, flat, and with dark clothes bright."""
    soft = cv2.resize(grey(image, t_s), (320, 320 * image.shape[0] // image.shape[1]), interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.convertScaleAbs(soft, alpha=-0.6, beta=180), image.shape[1::-1])


def window(image, place):
    left, top, right, bottom = np.rint(np.clip(place, 0, 1) * np.tile(image.shape[1::-1], 2)).astype(int)
    return np.s_[top:bottom, left:right]


class _Grain:
    """Unit noise. Fresh noise for every frame would take most of a test's time, so each is a new cut of one sheet."""

    SLACK = 64

    def __init__(self, seed, grain_px=1):
        self._random, self._grain_px, self._sheet, self._calls = np.random.default_rng(seed), grain_px, None, count()

    def __call__(self, shape):
        if self._sheet is None:
            sheet = self._random.standard_normal((shape[0] + self.SLACK, shape[1] + self.SLACK, 3), np.float32)
            self._sheet = cv2.blur(sheet, (self._grain_px,) * 2) * np.float32(self._grain_px)
        top, left = divmod(next(self._calls) * 1163 % self.SLACK**2, self.SLACK)
        return self._sheet[top : top + shape[0], left : left + shape[1]]
