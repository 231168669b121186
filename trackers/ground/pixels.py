"""Which shapes the pixels of a picture may have, from its size alone. Aspects are width over height.

Recorders save bandwidth by squeezing a whole view into fewer columns or rows. Ground points often fit several
shapes equally well, since a wider pixel is made up for by a lower camera, so the size has much of the say.
"""

import math

STANDARD, WIDE = 4 / 3, 16 / 9
SAME = 0.025  # aspects this close differ by rounding to an encoder's blocks

# Pictures of these shapes come straight from a sensor, or are mild crops of one.
NATIVE_RANGE = (5 / 4, 2.0)
NATIVE = (1.0, 3 / 4, 9 / 16, 4 / 5, 21 / 9)

# Analogue television's sizes, all of 4:3 views. 720x480 is left out: it is also a 3:2 picture, halfway to 16:9.
TELEVISION = {(width, lines) for width in (352, 704, 960) for lines in (240, 288, 480, 576)}
TELEVISION |= {(176, 120), (176, 144), (360, 288), (720, 240), (720, 288), (720, 576), (928, 480), (928, 576)}
PAL_LINES = (288, 576)  # which no upright or square sensor has
# A squeezed picture mostly keeps its camera's lines, or every other one.
VIEW_BY_LINES = dict.fromkeys((240, 288, 480, 576, 1536, 1944), STANDARD)
VIEW_BY_LINES |= dict.fromkeys((540, 720, 1080, 1440, 2160), WIDE)

# Costs are negative log odds.
SQUEEZED_TO_NATIVE = 8.0  # more than the errors of a rough calibration come to
ODD_CROP = 2.5
OTHER_LINES, NOT_HALVED, TURNED = 1.2, 0.7, 5.0


def pixel_aspect_costs(image_size: tuple[int, int]) -> dict[float, float]:
    """Each pixel aspect worth trying, and how unlikely it is for a picture of this size."""
    width, height = image_size
    if (height, width) in TELEVISION or (height, width) == (960, 1080):  # a recorder's picture, turned upright
        return {1 / aspect: cost for aspect, cost in pixel_aspect_costs((height, width)).items()}
    shape = width / height
    television = (width, height) in TELEVISION or (height in PAL_LINES and shape < NATIVE_RANGE[0])
    nearest = min(max(shape, NATIVE_RANGE[0]), NATIVE_RANGE[1])
    native = not television and any(_same(shape, each) for each in (nearest, *NATIVE))
    costs = {1.0: 0.0 if native else SQUEEZED_TO_NATIVE if television else ODD_CROP}
    for view in (STANDARD, WIDE, 1 / STANDARD, 1 / WIDE):
        aspect = snap_to_square(view / shape)
        cost = OTHER_LINES * (VIEW_BY_LINES.get(height) != view) + TURNED * (view < 1)
        cost += NOT_HALVED * (not (_same(aspect, 2) or _same(aspect, 1 / 2)))
        costs.setdefault(aspect, cost + SQUEEZED_TO_NATIVE * native)
    return costs


def usual_pixel_aspect(image_size: tuple[int, int]) -> float:
    costs = pixel_aspect_costs(image_size)
    return min(costs, key=costs.__getitem__)


def snap_to_square(pixel_aspect: float) -> float:
    return 1.0 if _same(pixel_aspect, 1.0) else float(pixel_aspect)


def _same(aspect: float, other: float) -> bool:
    return abs(math.log(aspect / other)) < SAME
