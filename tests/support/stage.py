"""The PETS street with nobody in it, and a real person cut out of it who can be put anywhere."""

import copy
from functools import cache

import cv2
import numpy as np


class Stage:
    def __init__(self, data):
        capture = cv2.VideoCapture(str(data / "mot/pets-s2l1/video.avi"))
        frames = [image for n in range(795) if (image := capture.read()[1]) is not None and n % 53 == 0]
        self.empty = np.median(frames, 0).astype(np.uint8)
        self._person = frames[0][215:315, 248:296]  # the man on the left, whose box is 88 pixels tall
        changed = cv2.absdiff(self._person, self.empty[215:315, 248:296]).max(2) > 30
        self._mask = cv2.morphologyEx(changed.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3)))
        self._rng = np.random.default_rng(0)
        self._grain = self._rng.normal(0, 3, (640, 768, 3)).astype(np.int16)

    def frame(self, camera=None, feet_px=()):
        """With fresh sensor noise."""
        image = self.empty.copy()
        for u, v in sorted(feet_px, key=lambda feet: feet[1]):
            scale = camera.person_height_px([u, v], 1.8) / 88
            place = np.array([[scale, 0, u - 24 * scale], [0, scale, v - 93 * scale]])
            person, mask = (cv2.warpAffine(part, place, (768, 576)) for part in (self._person, self._mask))
            cv2.copyTo(person, mask, image)
        return cv2.add(image, self._grain[self._rng.integers(64) :][:576], dtype=cv2.CV_8U)

    def spoil(self, kind, image, t_s):
        """The conditions that change most of a picture."""
        rng = self._rng
        if kind == "light":
            return cv2.convertScaleAbs(image, alpha=1.25 if int(t_s) % 2 else 0.7)
        if kind == "shake":
            return np.roll(image, rng.integers(-5, 6, 2), (0, 1))
        if kind == "rain":
            for x, y in rng.integers(0, [768, 576], (500, 2)).tolist():
                cv2.line(image, (x, y), (x + 4, y + 25), (230, 230, 230), 2)
        if kind == "traffic":
            for lane, y in enumerate((170, 260, 370)):
                x = int((t_s * 400 + lane * 330) % 1100) - 330
                cv2.rectangle(image, (x, y), (x + 330, y + 100), (40 + 90 * lane, 60, 200 - 60 * lane), -1)
        return image


_built = cache(Stage)


def stage_for(data):
    """With noise of its own, so that no test depends on those that ran before it."""
    stage = copy.copy(_built(data))
    stage._rng = np.random.default_rng(0)
    return stage
