"""A picture of the empty scene, which follows the light but does not learn the people who stand in it."""

import math
from collections import deque

import cv2
import numpy as np

from edge.detectors.foreground.covered import Covered
from trackers.arrays import Array
from trackers.ground.pom import EMPTY, FILLED, UNSURE
from trackers.jit import kernel

LEAST_CONTRAST = 15.0  # grey levels, as the root mean square over the channels
NOISE_SIGMAS = 3.0
SHADOW_DARKEST = 0.5  # of the lit ground's brightness
SHADOW_TINT = 0.06  # the change of colour that a shadow may bring, as a share of brightness
STIR = 16.0  # grey levels by which a pixel must change to count as moving

FOLLOW_S = 3.0  # time constant of pixels that look like the background
FADE_S = 60.0  # and of those that do not, where nobody stands
NOISE_S = 8.0
HOLD_S = 1200.0  # a pixel that has not stirred for so long shows a thing, whatever its shape

FEW_EDGES = 4  # counted as the picture's, so that a scrap of outline proves nothing
GAIN_LIMIT = 2.5  # a greater jump of brightness clips or drowns too much to be undone
UPHEAVAL = 0.5  # share of the picture

MOST_COVERED = 32


class Background:
    """For each frame: `subtract`, perhaps `absorb`, then `learn` or `restart`. Rectangles lie within the picture."""

    def __init__(self, image: Array) -> None:
        self.image = image
        self.mask: Array = np.zeros(image.shape[:2], np.uint8)
        self.still_s = np.zeros(image.shape[:2], np.float32)
        self._mean = np.ascontiguousarray(image.transpose(2, 0, 1), np.float32)
        self._noise = np.full_like(self.still_s, (LEAST_CONTRAST / NOISE_SIGMAS) ** 2)
        self._anchor = self._mean.mean(0)
        self._gain = np.ones(3, np.float32)
        self._covered: deque[Covered] = deque(maxlen=MOST_COVERED)

    @property
    def empty(self) -> Array:
        """The empty scene, as three planes."""
        return self._mean

    def subtract(self, image: Array, dt_s: float) -> bool:
        """Set `mask`, in which shadows are UNSURE. False if the picture as a whole is no longer the one learned."""
        self.image = image
        gain, coloured = _survey(image, self._mean, self.mask)
        self._gain = np.clip(gain, 1 / GAIN_LIMIT, GAIN_LIMIT)
        # Without colour, a shadow looks just like a dark coat, or like someone cooler than the road.
        darkest = SHADOW_DARKEST if coloured else 1.0
        _time_stillness(image.ravel(), self._anchor.ravel(), self.still_s.ravel(), dt_s)
        self._compare(darkest)
        if self._covered and self._is_recognised() and self._uncover(dt_s):
            self._compare(darkest)
        return self._is_recognised()

    def inspect(self, rects: Array, still_s: float) -> tuple[Array, Array]:
        """How ghostly the foreground in each rectangle is, and what share of it has been still for so long.

        A ghost is the place that something learned has left, so its outline is in the background and not in the
        picture. The first result is the share of the outline of which that is true.
        """
        return _inspect(self.image, self._mean, self._gain, self.mask, self.still_s, rects, still_s)

    def remember(self, left: int, top: int, right: int, bottom: int) -> None:
        """Before absorbing a vehicle. It then pulls away whole: against its own picture it would come in pieces."""
        window = np.s_[top:bottom, left:right]
        self._covered.appendleft(
            Covered(window, self._mean[:, top:bottom, left:right].copy(), self.mask[window] == FILLED)
        )

    def parked_ltrb(self) -> Array:
        """The vehicles that have been learned, which hide people no less for that."""
        windows = (covered.window for covered in self._covered)
        return np.reshape([(across.start, down.start, across.stop, down.stop) for down, across in windows], (-1, 4))

    def absorb(self, rects: Array, held: Array, still_s: float) -> None:
        """Learn at once the pixels in `rects` that have been still for so long, except those in `held`."""
        if len(rects):
            _absorb(
                self.image, self._mean, self._gain, self.mask, self.still_s, rects, _paint(held, self.mask), still_s
            )

    def learn(self, held: Array, dt_s: float) -> None:
        """Within `held`, where people are, the background only brightens and darkens with the ground around."""
        self._blend(held, *(-math.expm1(-dt_s / tau_s) for tau_s in (FOLLOW_S, FADE_S, NOISE_S)))

    def restart(self, held: Array) -> None:
        """Take the picture as the background, except where people are."""
        self.mask[:] = EMPTY
        self._blend(held, 1.0, 1.0, 0.0)

    def _is_recognised(self) -> bool:
        return cv2.countNonZero(self.mask) < UPHEAVAL * self.mask.size

    def _compare(self, darkest: float) -> None:
        mask = np.empty_like(self.mask)
        _classify(self.image.ravel(), self._mean.reshape(3, -1), self._noise.ravel(), self._gain, darkest, mask.ravel())
        self.mask = cv2.medianBlur(mask, 3)

    def _uncover(self, dt_s: float) -> bool:
        restored = False
        for covered in list(self._covered):  # newest first, so that the oldest view of the road prevails
            if leaving := covered.pulls_away(self.mask):
                self.still_s[covered.window] = 0
                self._mean[(slice(None), *covered.window)] = covered.mean
                restored = True
            if leaving or covered.shows_road(self.image, dt_s):
                self._covered.remove(covered)
        return restored

    def _blend(self, held: Array, follow: float, fade: float, noise: float) -> None:
        for covered in self._covered:
            covered.mean *= self._gain[:, None, None]
        frozen = _paint(held, self.mask)
        _relight(self.image, self._mean, self._gain, self.mask, frozen, held, follow)
        _learn(
            self.image.ravel(),
            self._mean.reshape(3, -1),
            self._noise.ravel(),
            self._gain,
            self.mask.ravel(),
            frozen.ravel(),
            self.still_s.ravel(),
            np.array([follow, fade, noise], np.float32),
        )


def _paint(rects: Array, like: Array) -> Array:
    painted = np.zeros_like(like)
    for left, top, right, bottom in rects.tolist():
        painted[top:bottom, left:right] = 1
    return painted


@kernel
def _survey(image: Array, mean: Array, mask: Array) -> tuple[Array, bool]:
    """Each channel's gain since the last frame, as exposure and white balance move, and whether there is colour."""
    rows, columns = mask.shape
    ratios, count, coloured = np.empty((3, mask.size // 100 + rows + columns), np.float32), 0, False
    for y in range(6, rows, 13):
        for x in range(6, columns, 13):
            coloured |= abs(int(image[y, x, 0]) - image[y, x, 1]) + abs(int(image[y, x, 2]) - image[y, x, 1]) > 6
            if mask[y, x] == EMPTY:
                for c in range(3):
                    ratios[c, count] = (image[y, x, c] + 1) / (mean[c, y, x] + 1)
                count += 1
    gain = np.ones(3, np.float32)
    if count > mask.size // 1000:
        for c in range(3):
            gain[c] = np.median(ratios[c, :count])
    return gain, coloured


@kernel
def _classify(image: Array, mean: Array, noise: Array, gain: Array, darkest: float, mask: Array) -> None:
    f = np.float32  # double precision would halve the width of every vector
    gain_b, gain_g, gain_r = gain[0], gain[1], gain[2]
    for i in range(len(mask)):
        b, g, r = f(image[3 * i]), f(image[3 * i + 1]), f(image[3 * i + 2])
        mb, mg, mr = (
            min(mean[0, i] * gain_b, f(255)),
            min(mean[1, i] * gain_g, f(255)),
            min(mean[2, i] * gain_r, f(255)),
        )
        limit = max(f(3 * LEAST_CONTRAST**2), f(3 * NOISE_SIGMAS**2) * noise[i])
        differs = (b - mb) * (b - mb) + (g - mg) * (g - mg) + (r - mr) * (r - mr) > limit
        along, power = b * mb + g * mg + r * mr, b * b + g * g + r * r
        dimmed = along / (mb * mb + mg * mg + mr * mr + f(1))
        shadow = (dimmed > f(darkest)) & (dimmed < f(1)) & (power - dimmed * along < f(SHADOW_TINT**2) * power)
        mask[i] = (UNSURE if shadow else FILLED) if differs else EMPTY


@kernel
def _time_stillness(image: Array, anchor: Array, still_s: Array, dt_s: float) -> None:
    """Change is measured from the last change, not the last frame, so that it means the same at any frame rate."""
    f = np.float32
    for i in range(len(anchor)):
        grey = (f(image[3 * i]) + f(image[3 * i + 1]) + f(image[3 * i + 2])) * f(1 / 3)
        before, waited_s = anchor[i], still_s[i] + f(dt_s)
        stirred = abs(grey - before) > f(STIR)
        anchor[i] = grey if stirred else before
        still_s[i] = f(0) if stirred else waited_s


@kernel
def _learn(
    image: Array, mean: Array, noise: Array, gain: Array, mask: Array, frozen: Array, still_s: Array, rates: Array
) -> None:
    f = np.float32
    gain_b, gain_g, gain_r, follow, fade, settle = gain[0], gain[1], gain[2], rates[0], rates[1], rates[2]
    blue, green, red = mean[0], mean[1], mean[2]
    for i in range(len(mask)):
        mb, mg, mr = blue[i] * gain_b, green[i] * gain_g, red[i] * gain_r
        db, dg, dr = f(image[3 * i]) - mb, f(image[3 * i + 1]) - mg, f(image[3 * i + 2]) - mr
        free = f((frozen[i] == 0) | (still_s[i] > f(HOLD_S)))
        rate = free * (follow if mask[i] == EMPTY else fade)
        blue[i], green[i], red[i] = mb + rate * db, mg + rate * dg, mr + rate * dr
        # Capped, so that leaves which keep moving raise the threshold and one passing car hardly does.
        error = min((db * db + dg * dg + dr * dr) * f(1 / 3), f(3) * noise[i] + f(LEAST_CONTRAST**2 / 4))
        noise[i] += free * (settle if mask[i] == EMPTY else fade) * (error + f(0.01) - noise[i])


@kernel
def _relight(image: Array, mean: Array, gain: Array, mask: Array, frozen: Array, held: Array, rate: float) -> None:
    """Give the background behind each person the change that the free ground around them is about to learn."""
    rows, columns = mask.shape
    done = np.zeros(mask.shape, np.bool_)
    for left, top, right, bottom in held:
        margin = (right - left) // 3 + 2
        seen, learned = np.ones(3), np.ones(3)
        for y in range(max(top - margin, 0), min(bottom + margin, rows), 2):
            for x in range(max(left - margin, 0), min(right + margin, columns), 2):
                if mask[y, x] == EMPTY and not frozen[y, x]:
                    for c in range(3):
                        seen[c] += image[y, x, c]
                        learned[c] += mean[c, y, x] * gain[c]
        change = 1 + rate * (seen / learned - 1)
        for y in range(top, bottom):
            for x in range(left, right):
                if not done[y, x]:
                    done[y, x] = True
                    for c in range(3):
                        mean[c, y, x] *= change[c]


@kernel
def _inspect(
    image: Array, mean: Array, gain: Array, mask: Array, still_s: Array, rects: Array, least_s: float
) -> tuple[Array, Array]:
    """For each rectangle: the share of the mask's outline that belongs to the background, and the still share."""
    rows, columns = mask.shape
    learned, still = np.zeros(len(rects)), np.zeros(len(rects))
    for k, (left, top, right, bottom) in enumerate(rects):
        pixels = edges = 0
        for y in range(max(top, 2), min(bottom, rows - 2)):
            for x in range(max(left, 2), min(right, columns - 2)):
                if mask[y, x] == EMPTY:
                    continue
                pixels += 1
                still[k] += still_s[y, x] >= least_s
                for dy, dx in ((0, 1), (0, -1), (1, 0), (-1, 0)):
                    y0, x0, y1, x1 = y - dy, x - dx, y + 2 * dy, x + 2 * dx  # clear of the edge's blur
                    if mask[y + dy, x + dx] == EMPTY and mask[y1, x1] == EMPTY and mask[y0, x0] != EMPTY:
                        sharper = 0.0
                        for c in range(3):
                            sharper += abs(mean[c, y0, x0] - mean[c, y1, x1]) * gain[c]
                            sharper -= abs(float(image[y0, x0, c]) - float(image[y1, x1, c]))
                        learned[k] += sharper > 0
                        edges += 1
        learned[k] /= edges + FEW_EDGES
        still[k] /= max(pixels, 1)
    return learned, still


@kernel
def _absorb(
    image: Array, mean: Array, gain: Array, mask: Array, still_s: Array, rects: Array, frozen: Array, least_s: float
) -> None:
    for left, top, right, bottom in rects:
        for y in range(top, bottom):
            for x in range(left, right):
                if still_s[y, x] >= least_s and not frozen[y, x]:
                    mask[y, x] = EMPTY
                    for c in range(3):
                        mean[c, y, x] = image[y, x, c] / gain[c]
