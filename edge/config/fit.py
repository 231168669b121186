"""Whether calibration points pin down a ground plane and, if they disagree, which of them is wrong."""

import math

import cv2
import numpy as np

from edge.config.base import Invalid
from trackers.arrays import Array
from trackers.ground.camera import Camera

# A point misfits when it is off by both of these: a pixel spans metres far away, and millimetres close up.
TOLERANCE_OF_DIAGONAL = 0.01
TOLERANCE_M = 0.15
THINNEST = 0.02  # width over length of the points on the ground, under which they count as a line
THINNEST_PX = 1.0
WITNESSES = 5  # any four points fit exactly, so it takes five to vouch for each other
STRAY_REACH = 8.0  # a point this many times further out than the others is a slip, and no measurement
SLIP_M = 0.5  # more than a tape and a click account for
CLICK_PX = 1.5  # honest points scatter by this much, so a closer fit is luck
CLEARLY_BETTER = 1.5
LONGEST_M = 50.0  # of marks that lie in a strip on the ground but not in the picture; a longer one is a slip
FOCAL_LENGTHS = np.geomspace(0.3, 6, 80)  # in picture widths


def check_spread(pixels: Array, ground_m: Array) -> None:
    """A plane needs four points of which no three are in line."""
    for key, points in (("pixel", pixels), ("ground", ground_m)):
        first = (points[:, None] == points).all(-1).argmax(1)
        for index in np.flatnonzero(first != np.arange(len(points))):
            raise Invalid(f"is the same as in points[{first[index]}]", "points", int(index), key)
    if _in_line(pixels, ground_m) or _all_but_one_in_line(pixels, ground_m):
        _refuse_stray(ground_m)
        _refuse_strip(pixels, ground_m)
    if where := _in_line(pixels, ground_m):
        raise Invalid(f"the points lie on one line {where} (collinear): spread them over the view", "points")
    if where := _all_but_one_in_line(pixels, ground_m):
        raise Invalid(f"all but one of the points lie on one line {where} (collinear): add one away from it", "points")


def check_fit(pixels: Array, ground_m: Array, image_size: tuple[int, int]) -> None:
    ground_m = ground_m - ground_m.mean(0)  # OpenCV works in single precision
    tolerance_px = TOLERANCE_OF_DIAGONAL * math.hypot(*image_size)
    everything = np.ones(len(pixels), bool)

    def misfit(kept: Array) -> float:
        """Over 1 where the kept points disagree."""
        off_px, off_m = _errors(pixels, ground_m, kept)
        return float(np.minimum(off_px / tolerance_px, off_m / TOLERANCE_M)[kept].max())

    if misfit(everything) <= 1:
        return
    # Least squares spreads one point's error over all, so the culprit is the one without which the rest agree.
    subsets = list(~np.eye(len(pixels), dtype=bool))
    consensus = cv2.findHomography(ground_m, pixels, cv2.RANSAC, tolerance_px)[1]
    if consensus is not None and consensus.sum() > max(WITNESSES, len(pixels) / 2):
        subsets.append(consensus.ravel() > 0)
    ranked = [(-kept.sum(), misfit(kept), index) for index, kept in enumerate(subsets) if kept.sum() >= WITNESSES]
    for _, _, index in sorted(rank for rank in ranked if rank[1] <= 1):
        kept = subsets[index]
        if _all_but_one_in_line(pixels[kept], ground_m[kept]):
            continue
        wrong, *others = np.flatnonzero(~kept).tolist()
        off_m = _errors(pixels, ground_m, kept)[1][wrong]
        how = f"{off_m:.1f} m from its ground position" if np.isfinite(off_m) else "beyond the horizon"
        also = f"; check {', '.join(f'points[{other}]' for other in others[:8])} too" if others else ""
        raise Invalid(f"this point is probably wrong: the others fit, and put its pixel {how}{also}", "points", wrong)
    worst_m = _errors(pixels, ground_m, everything)[1].max()
    if not np.isfinite(worst_m):
        raise Invalid(
            "no camera fits these points: they are in another order in the picture than on the ground", "points"
        )
    advice = "with six or more, the wrong one can be named" if len(pixels) <= WITNESSES else "no single one is to blame"
    message = f"the points do not fit one flat ground, by up to {worst_m:.1f} m: check the measurements ({advice})"
    raise Invalid(message, "points")


def doubtful_points(pixels: Array, ground_m: Array) -> dict[int, float]:
    """Of points that pass `check_fit`, those that may hold a slip all the same, and how far off each would then be.

    A fit bends to take in a slip, most of all at its rim. So each point is measured against the others alone.
    """
    if len(pixels) <= WITNESSES:
        return {}

    def spread_px(kept: Array) -> float:
        freedom = 2 * (kept.sum() - 4)
        return max(math.sqrt((_errors(pixels, ground_m, kept)[0][kept] ** 2).sum() / freedom), CLICK_PX)

    subsets = dict(enumerate(~np.eye(len(pixels), dtype=bool)))
    spreads_px = {index: spread_px(kept) for index, kept in subsets.items()}
    best_px = min(spreads_px.values())
    if not spread_px(np.ones(len(pixels), bool)) > CLEARLY_BETTER * best_px:
        return {}
    likely = [index for index, each_px in spreads_px.items() if each_px < CLEARLY_BETTER * best_px]
    off_m = {index: float(_errors(pixels, ground_m, subsets[index])[1][index]) for index in likely}
    return {index: each_m for index, each_m in off_m.items() if SLIP_M < each_m < math.inf}


def stretch(camera: Camera) -> float:
    """By how much the ground is stretched one way, against the likeliest real lens. Honest marks give about 1.

    Four points always fit a plane, so nothing else shows that a rectangle's sides are swapped.
    """
    (width, height), aspect = camera.image_size, camera.pixel_aspect
    axes = np.array([[aspect, 0, -aspect * width / 2], [0, 1, -height / 2], [0, 0, 1]]) @ camera.homography[:, :2]
    return min(float(np.linalg.cond(axes / [[px], [px], [1]])) for px in max(aspect * width, height) * FOCAL_LENGTHS)


def _refuse_strip(pixels: Array, ground_m: Array) -> None:
    """One side of a rectangle that is far too long puts its corners in line."""
    narrow_m, long_m = np.sort(np.ptp(ground_m, axis=0))
    if long_m > LONGEST_M and 0 < narrow_m < 2 * THINNEST * long_m and not _in_line(pixels, pixels):
        message = (
            f"the points span {long_m:g} m by {narrow_m:g} m; is a decimal point missing, or a length not in metres?"
        )
        raise Invalid(message, "points")


def _refuse_stray(ground_m: Array) -> None:
    """Seen from one point that is far out, all the others lie in line."""
    reach_m = np.linalg.norm(ground_m - np.median(ground_m, axis=0), axis=1)
    *_, next_m, furthest_m = np.sort(reach_m)
    if furthest_m > STRAY_REACH * next_m:
        message = f"this point is probably wrong: it is {furthest_m:.0f} m from the others; is a decimal point missing?"
        raise Invalid(message, "points", int(reach_m.argmax()))


def _errors(pixels: Array, ground_m: Array, kept: Array) -> tuple[Array, Array]:
    """Every point's error, in the picture and on the ground, under the plane that the kept points give."""
    ground_m = ground_m - ground_m[kept].mean(0)  # which puts the kept points' centre in front of the camera
    plane = cv2.findHomography(ground_m[kept], pixels[kept])[0]
    if plane is None or not np.isfinite(plane).all():
        return np.full(len(pixels), np.inf), np.full(len(pixels), np.inf)
    return _distances(plane, ground_m, pixels), _distances(np.linalg.pinv(plane), pixels, ground_m)


def _distances(plane: Array, points: Array, targets: Array) -> Array:
    mapped = points @ plane[:, :2].T + plane[:, 2]
    visible = mapped[:, 2] > 0
    return np.where(visible, np.hypot(*(mapped[:, :2].T / np.where(visible, mapped[:, 2], 1) - targets.T)), np.inf)


def _in_line(pixels: Array, ground_m: Array) -> str | None:
    length_m, width_m = np.linalg.svd(ground_m - ground_m.mean(0), compute_uv=False)
    if width_m < THINNEST * length_m:
        return "on the ground"
    width_px = np.linalg.svd(pixels - pixels.mean(0), compute_uv=False)[1] / math.sqrt(len(pixels))
    return "in the picture" if width_px < THINNEST_PX else None


def _all_but_one_in_line(pixels: Array, ground_m: Array) -> str | None:
    return next(
        filter(None, (_in_line(pixels[kept], ground_m[kept]) for kept in ~np.eye(len(pixels), dtype=bool))), None
    )
