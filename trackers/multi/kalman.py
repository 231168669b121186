"""An extended Kalman filter whose state is on the ground and whose measurements stay in pixels.

Errors are thus carried to the ground wherever the person is, and a head alone places someone whose
feet are hidden, since the state holds their stature.
"""

import numpy as np

from trackers.arrays import Array
from trackers.ground.stature import adult_height_px
from trackers.ground.view import View, project, unproject
from trackers.jit import kernel
from trackers.multi.state import State, Tuning

Triple = tuple[float, float, float]

WHOLE, NO_FEET, NO_HEAD, CENTRE_ONLY, FEET_ONLY, LYING = range(6)  # what of a box can be believed
STATURE_SPREAD = 0.15
STATURE_DRIFT = 0.02**2  # the variance of its log, per second: no size model is right everywhere
ASPECT, ASPECT_SPREAD = 0.36, 0.25  # a box's width over its height, and the spread of its log
WALK_MPS = 1.2
VELOCITY_MEMORY_S = 30.0  # about as long as people keep to one course in a street
RESIZE_S = 0.7  # in which a stature follows boxes of another height
TAIL = 4.0  # degrees of freedom of the errors' Student-t distribution, the usual choice for a robust fit
GAUSSIAN = 1e9  # as degrees of freedom


@kernel
def figure(view: View, mean: Array) -> tuple[float, float, float]:
    """A state's foot pixel and height in pixels."""
    u, v, depth_m = project(view, mean[0], mean[1])
    return u, v, adult_height_px(view, v, depth_m) * np.exp(mean[4])


@kernel
def aspect(view: View, box: Array) -> float:
    """A box's true width over its height."""
    return view.pixel_aspect * (box[2] - box[0]) / (box[3] - box[1])


@kernel
def place_box(view: View, s: State) -> None:
    u, v, height = figure(view, s.mean)
    if s.diverted:
        u, v, depth_m = project(view, s.best_m[0], s.best_m[1])
        height = adult_height_px(view, v, depth_m) * np.exp(s.mean[4])
    box, half = s.box_ltrb, s.aspect * height / view.pixel_aspect / 2
    box[0], box[1], box[2], box[3] = u - half, v - height, u + half, v


@kernel
def advance(mean: Array, covariance: Array, dt_s: float, p: Tuning) -> None:
    """Walk on, with a velocity that is slowly forgotten: an Ornstein-Uhlenbeck process."""
    kept = np.exp(-dt_s / VELOCITY_MEMORY_S)
    reach_s = VELOCITY_MEMORY_S * (1 - kept)
    for axis in range(2):
        mean[axis] += reach_s * mean[axis + 2]
        mean[axis + 2] *= kept
        for k in range(5):
            covariance[axis, k] += reach_s * covariance[axis + 2, k]
            covariance[axis + 2, k] *= kept
    for axis in range(2):
        for k in range(5):
            covariance[k, axis] += reach_s * covariance[k, axis + 2]
            covariance[k, axis + 2] *= kept
        covariance[axis, axis] += p.acceleration * reach_s**3 / 3 + p.wobble * dt_s
        covariance[axis, axis + 2] += p.acceleration * reach_s**2 / 2
        covariance[axis + 2, axis] += p.acceleration * reach_s**2 / 2
        covariance[axis + 2, axis + 2] += p.acceleration * reach_s
    covariance[4, 4] += STATURE_DRIFT * dt_s


@kernel
def start(view: View, s: State, box: Array, cut: int, noise: float, p: Tuning) -> None:
    """Put a state where a box is, with no idea of its velocity."""
    mean, covariance = s.mean, s.covariance
    u, v = (box[0] + box[2]) / 2, box[3]
    mean[0], mean[1], depth_m = unproject(view, u, v)
    mean[2] = mean[3] = 0.0
    mean[4] = np.log((box[3] - box[1]) / adult_height_px(view, v, depth_m)) if cut == WHOLE else 0.0
    covariance[:] = 0.0
    covariance[0, 0] = covariance[1, 1] = max(0.1 * depth_m, 1.0) ** 2
    covariance[2, 2] = covariance[3, 3] = WALK_MPS**2
    covariance[4, 4] = STATURE_SPREAD**2
    s.aspect = aspect(view, box) if cut in (WHOLE, NO_FEET) else ASPECT
    fuse(view, mean, covariance, box, cut, noise, p)


@kernel
def update(view: View, s: State, box: Array, cut: int, noise: float, p: Tuning) -> None:
    mean = s.mean
    fuse(view, mean, s.covariance, box, cut, noise, p)
    if cut == FEET_ONLY:
        change = np.log((box[3] - box[1]) / figure(view, mean)[2])
        if abs(mean[4] + change) < abs(mean[4]):  # nearer to an adult's: their first box may have been the odd one
            mean[4] += min(s.unseen_s / RESIZE_S, 0.5) * change
    if cut == LYING:
        mean[2] = mean[3] = 0.0


@kernel
def draw_towards(s: State, xy_m: Array, covariance: Array, inflation: float, floor_m: float) -> None:
    """Fuse a position on the ground, along each principal axis of its covariance."""
    angle = np.arctan2(2 * covariance[0, 1], covariance[0, 0] - covariance[1, 1]) / 2
    prior = s.mean[0], s.mean[1], s.mean[4]
    for a, b in ((np.cos(angle), np.sin(angle)), (-np.sin(angle), np.cos(angle))):
        variance = a * a * covariance[0, 0] + 2 * a * b * covariance[0, 1] + b * b * covariance[1, 1]
        error_m = a * (xy_m[0] - prior[0]) + b * (xy_m[1] - prior[1])
        sigma_m = np.sqrt(inflation * variance + floor_m**2)
        _fuse_one(s.mean, s.covariance, prior, (a, b, 0.0), error_m, sigma_m, GAUSSIAN)


@kernel
def fuse(
    view: View, mean: Array, covariance: Array, box: Array, cut: int, noise: float, p: Tuning
) -> tuple[float, float]:
    """Update a state with a box. Returns the log densities of its position and of its height, in box heights."""
    u, v, depth_m = project(view, mean[0], mean[1])
    height = adult_height_px(view, v, depth_m) * np.exp(mean[4])
    h, unit = view.homography, depth_m * height
    wide = view.pixel_aspect
    u_x, u_y = wide * (h[0, 0] - u * h[2, 0]) / unit, wide * (h[0, 1] - u * h[2, 1]) / unit
    v_x, v_y = (h[1, 0] - v * h[2, 0]) / unit, (h[1, 1] - v * h[2, 1]) / unit
    grow_x, grow_y = -h[2, 0] / depth_m, -h[2, 1] / depth_m
    prior = mean[0], mean[1], mean[4]
    # Detectors place a box's centre and its size with independent errors.
    up = (0.5, 1.0, 0.0, 0.5, 0.0, 0.0)[cut]
    row = box[3] - up * (box[3] - box[1])
    noise *= 1.0 if cut == WHOLE else 1.5

    error = wide * ((box[0] + box[2]) / 2 - u) / height
    position = _fuse_one(mean, covariance, prior, (u_x, u_y, 0.0), error, p.centre_noise * noise, TAIL)
    error, slope = (row - v) / height + up, (v_x - up * grow_x, v_y - up * grow_y, -up)
    position += _fuse_one(mean, covariance, prior, slope, error, p.centre_noise * noise, TAIL)
    if cut in (FEET_ONLY, LYING):
        return position, 0.0
    if cut != WHOLE:  # a part is no larger than the whole
        excess = np.log(max((min(box[3], view.height_px) - box[1]) / height, 1.0))
        return position, -0.5 * (excess / STATURE_SPREAD) ** 2
    error = np.log((box[3] - box[1]) / height)
    return position, _fuse_one(mean, covariance, prior, (grow_x, grow_y, 1.0), error, p.height_noise * noise, TAIL)


@kernel
def _fuse_one(mean: Array, c: Array, prior: Triple, slope: Triple, error: float, sigma: float, tail: float) -> float:
    """One scalar measurement, linearised at `prior` with `slope` along x, y and stature. Returns its log density.

    The error is Student-t with `tail` degrees of freedom. The update is one step of reweighted least squares, and the
    density has a Gaussian's normalising constant, which is within 7% of its own.
    """
    a, b, d = slope
    error -= a * (mean[0] - prior[0]) + b * (mean[1] - prior[1]) + d * (mean[4] - prior[2])
    gain = (
        a * c[0, 0] + b * c[0, 1] + d * c[0, 4],
        a * c[1, 0] + b * c[1, 1] + d * c[1, 4],
        a * c[2, 0] + b * c[2, 1] + d * c[2, 4],
        a * c[3, 0] + b * c[3, 1] + d * c[3, 4],
        a * c[4, 0] + b * c[4, 1] + d * c[4, 4],
    )
    own = a * gain[0] + b * gain[1] + d * gain[4]
    surprise = error * error / (own + sigma * sigma)
    variance = own + sigma * sigma * max((tail + surprise) / (tail + 1), 1.0)  # an outlier counts for less
    for i in range(5):
        mean[i] += gain[i] * error / variance
        for j in range(5):
            c[i, j] -= gain[i] * gain[j] / variance
    return -0.5 * (np.log(2 * np.pi * (own + sigma * sigma)) + (tail + 1) * np.log1p(surprise / tail))


@kernel
def spread(view: View, s: State) -> tuple[float, float]:
    """The standard deviation of the foot pixel, across and down, in pixels."""
    u, v, depth_m = project(view, s.mean[0], s.mean[1])
    h, c = view.homography, s.covariance
    a, b = h[0, 0] - u * h[2, 0], h[0, 1] - u * h[2, 1]
    across = a * a * c[0, 0] + 2 * a * b * c[0, 1] + b * b * c[1, 1]
    a, b = h[1, 0] - v * h[2, 0], h[1, 1] - v * h[2, 1]
    return np.sqrt(across) / depth_m, np.sqrt(a * a * c[0, 0] + 2 * a * b * c[0, 1] + b * b * c[1, 1]) / depth_m
