import cv2
import numpy as np
import pytest


def texture(seed, width, height, tint, grain=4):
    noise = np.random.default_rng(seed).uniform(0.3, 1, (height // grain + 2, width // grain + 2, 1))
    return cv2.resize((noise * tint).astype(np.uint8), (width, height), interpolation=cv2.INTER_CUBIC)


@pytest.fixture(scope="session")
def film():
    """Frames of a red patterned thing, at each of the given boxes, on a darker green patterned ground."""
    ground, thing = texture(1, 240, 180, (70, 110, 50), 12), texture(2, 40, 40, (160, 190, 255), 5)

    def draw(*boxes):
        frame = ground.copy()
        for left, top, width, height in filter(None, boxes):
            place = np.array([[width / 40, 0, left + width / 80 - 0.5], [0, height / 40, top + height / 80 - 0.5]])
            cover = cv2.warpAffine(np.ones((40, 40), np.float32), place, (240, 180))[..., None]
            frame = (frame * (1 - cover) + cv2.warpAffine(thing, place, (240, 180))).clip(0, 255).astype(np.uint8)
        return frame

    return draw
