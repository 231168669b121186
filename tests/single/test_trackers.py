"""What every tracker promises."""

import cv2
import numpy as np
import pytest

from trackers import single
from trackers.metrics import otb
from trackers.single.colours import SPACES
from trackers.single.extent import METHODS

WALK = [(60 + 2.5 * n, 70 + 12 * np.sin(n / 5), 32, 40) for n in range(25)]
every = pytest.mark.parametrize("name", single.NAMES)


def run(tracker, frames, box):
    frames = iter(frames)
    tracker.init(next(frames), box)
    found, boxes = zip(*map(tracker.update, frames))
    return np.array(found), np.array(boxes)


def centre_errors(boxes, truth):
    return np.hypot(*((boxes - truth) @ [[1, 0], [0, 1], [0.5, 0], [0, 0.5]]).T)


@every
@pytest.mark.parametrize("grey", [False, True])
def test_follows_a_moving_object(name, grey, film):
    frames = [cv2.cvtColor(film(box), cv2.COLOR_BGR2GRAY) if grey else film(box) for box in WALK]
    found, boxes = run(single.create(name), frames, WALK[0])
    assert found.all()
    assert centre_errors(boxes, WALK[1:]).max() < 5
    assert np.abs(boxes[:, 2:] / (32, 40) - 1).max() < 0.2


@every
def test_starting_again_forgets_everything_and_no_frame_is_kept_or_changed(name, film):
    frames, tracker = [film(box) for box in WALK[:6]], single.create(name)
    first = run(tracker, frames, WALK[0])[1]
    run(tracker, frames[::-1], (10, 10, 50, 20))
    buffer = np.empty_like(frames[0])

    def refilled():
        for frame in frames:
            buffer[:] = frame
            yield buffer
            assert (buffer == frame).all()

    np.testing.assert_allclose(run(tracker, refilled(), WALK[0])[1], first, atol=1e-3)


@every
def test_a_box_partly_outside_keeps_its_whole_size(name, film):
    path = [(-10 + 2 * n, 70, 32, 40) for n in range(15)]
    found, boxes = run(single.create(name), map(film, path), path[0])
    assert found[-1]
    assert centre_errors(boxes, path[1:]).max() < 10  # colour cannot tell which part of the object was seen
    assert abs(boxes[0, 2] - 32) < 3


@every
def test_a_two_pixel_box_follows_a_dot(name):
    frames = np.full((10, 60, 80, 3), 40, np.uint8)
    for n, frame in enumerate(frames):
        frame[30:32, 20 + n : 22 + n] = 250
    _, boxes = run(single.create(name), frames, (20, 30, 2, 2))
    assert centre_errors(boxes[-1], (29, 30, 2, 2)) < 4
    assert (boxes[:, 2:] < 4).all()


@every
def test_says_when_the_object_has_left(name, film):
    path = [(170 + 3 * n, 70, 32, 40) for n in range(60)]
    found, boxes = run(single.create(name), map(film, path), path[0])
    assert found[:10].all()
    assert not found[26:].any()
    assert np.isfinite(boxes).all()


@every
@pytest.mark.parametrize(
    ("shape", "box"),
    [((1, 1), (0, 0, 1, 1)), ((40, 50, 3), (-1e5, -1e5, 1e6, 1e6)), ((30, 900, 1), (0, 9, 900, 0.01))],
)
@pytest.mark.filterwarnings("error")
def test_blank_and_noisy_frames_of_any_shape_give_finite_boxes(name, shape, box):
    blank, noise = np.zeros(shape, np.uint8), np.random.default_rng(0).integers(0, 256, (3, *shape), np.uint8)
    for frames in ([blank, blank, *noise], [*noise, blank, blank]):
        _, boxes = run(single.create(name), frames, box)
        assert np.isfinite(boxes).all() and (boxes[:, 2:] > 0).all()


@pytest.mark.parametrize(
    ("name", "options"),
    [(name, {}) for name in ("klt", "flock", "tld", "dsst", "staple")] + [("dat", {"scale": way}) for way in METHODS],
)
@pytest.mark.parametrize("growth", [1.012, 0.988])
def test_follows_a_change_of_size(name, options, growth, film):
    path = [(120 - side / 2, 90 - side / 2, side, side) for side in 44 * growth ** np.arange(30)]
    _, boxes = run(single.create(name, **options), map(film, path), path[0])
    np.testing.assert_allclose(boxes[-1, 2:], path[-1][2:], rtol=0.15)


@pytest.mark.parametrize("space", SPACES)
def test_dat_works_in_every_colour_space(space, film):
    _, boxes = run(single.create("dat", space=space), map(film, WALK[:10]), WALK[0])
    assert centre_errors(boxes, WALK[1:10]).max() < 5


def test_tld_finds_the_object_again_far_away(film):
    path = WALK[:10] + [None] * 5 + [(180, 20, 32, 40)] * 3
    found, boxes = run(single.create("tld"), map(film, path), path[0])
    assert found.tolist() == [True] * 9 + [False] * 5 + [True] * 3
    assert centre_errors(boxes[-1], path[-1]) < 5


@pytest.mark.parametrize("seed", range(3))
def test_staple_stays_on_a_small_changing_figure_while_the_background_pans(seed):
    random, box = np.random.default_rng(seed), (74, 45, 12, 30)
    ground = cv2.resize(random.integers(0, 256, (30, 60), np.uint8), (240, 120))
    looks, frames = random.integers(0, 256, (16, 10, 4)), []
    for n in range(15):
        frames.append(ground[:, 3 * n : 3 * n + 160].copy())
        frames[-1][45:75, 74:86] = np.kron(0.7 * looks[-1] + 0.3 * looks[n], np.ones((3, 3)))
    _, boxes = run(single.create("staple"), frames, box)
    assert centre_errors(boxes, box).max() < 3


def test_staple_picks_the_object_up_beyond_its_template(film):
    path = [(60, 70, 32, 40)] * 5 + [None] * 5 + [(125, 70, 32, 40)] * 2
    found, boxes = run(single.create("staple"), map(film, path), path[0])
    assert not found[4:9].any() and found[-1]
    assert centre_errors(boxes[-1], path[-1]) < 3


@pytest.mark.parametrize(
    ("frame", "box", "message"),
    [
        (np.zeros((9, 9), np.uint8), (9, 0, 4, 4), "outside the picture, which is 9 by 9"),
        (np.zeros((9, 9), np.uint8), (1, 1, 0, 4), "above 0"),
        (np.zeros((9, 9), np.uint8), (1, np.nan, 4, 4), "four numbers"),
        (np.zeros((9, 9), np.uint8), (1, 1, 4), "four numbers"),
        (np.zeros((9, 9)), (1, 1, 4, 4), "uint8"),
        (np.zeros((9, 9, 4), np.uint8), (1, 1, 4, 4), "grey or BGR"),
        (None, (1, 1, 4, 4), "a frame must be"),
    ],
)
def test_a_bad_start_is_refused(frame, box, message):
    with pytest.raises(ValueError, match=message):
        single.create("dat").init(frame, box)


def test_misuse_is_named(film):
    tracker = single.create("dat")
    with pytest.raises(ValueError, match="init before update"):
        tracker.update(film())
    tracker.init(film(), WALK[0])
    with pytest.raises(ValueError, match="from 240 by 180 to 240 by 90"):
        tracker.update(film()[:90])
    with pytest.raises(ValueError, match="choose from dat, meanshift"):
        single.create("csrt")
    with pytest.raises(ValueError, match="kcf has no option 'scale'"):
        single.create("kcf", scale="sum")
    with pytest.raises(ValueError, match="choose from none, sum"):
        single.create("dat", scale="big")


def test_the_default_keeps_its_score(data):
    from edge.tools.evaluation.sequences import find_sequences

    sequences = find_sequences([data / "sot"])
    curves = [otb.success(otb.one_pass(single.create(), s.images(), s.boxes[0]), s.boxes) for s in sequences]
    assert np.mean(curves) >= 0.53  # 0.07 over CSRT. Whether a pole loses the jogger turns on OpenCV's version.
    assert np.mean(curves[[s.name for s in sequences].index("bolt")]) >= 0.6
