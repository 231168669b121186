"""The kernels and their maths, against plain references."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trackers.metrics import vot
from trackers.single import boosting, colours, dat, flock, flow, haar, hog, kcf, meanshift, mil, sampling, struck
from trackers.single.correlation import Filter
from trackers.single.extent import CUT_SIDE, GraphCut


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_a_patch_at_full_size_is_a_crop_with_the_edge_repeated(random):
    frame = random.integers(0, 256, (20, 30, 3), np.uint8)
    patch = sampling.sample(frame, np.array([2.0, 8.0]), np.array([10.0, 6.0]), (10, 6))
    assert (patch == np.pad(frame, ((0, 0), (3, 0), (0, 0)), "edge")[5:11, :10]).all()


@given(st.floats(-3, 3), st.floats(-3, 3))
def test_the_peak_of_a_paraboloid_is_exact(x, y):
    rows, columns = np.mgrid[-5:5, -6:7]
    np.testing.assert_allclose(sampling.peak(-((columns - x) ** 2) - (rows - y) ** 2)[0], (x, y), atol=1e-6)


def test_hog_matches_its_definition(random):
    patch = random.integers(0, 256, (12, 16), np.uint8)
    edged = np.pad(patch.astype(float), 1, "edge")
    gradient = (edged[1:-1, 2:] - edged[1:-1, :-2] + 1j * (edged[2:, 1:-1] - edged[:-2, 1:-1]))[:, 1:-1]
    signed = (np.round(np.angle(gradient) * 9 / np.pi) % 18 == np.arange(18)[:, None, None]) * abs(gradient)
    down, across = (np.maximum(1 - abs((np.arange(n) + 2.5) / 4 - np.c_[: n // 4 + 2]), 0) for n in patch.shape)
    votes = down @ signed @ across[:, 1:-1].T
    votes = np.vstack([votes, votes[:9] + votes[9:]])
    energy = (votes[18:] ** 2).sum(0)
    gains = (energy[1:, 1:] + energy[1:, :-1] + energy[:-1, 1:] + energy[:-1, :-1] + 1) ** -0.5
    blocks = [gains[i : i + 3, j : j + 4] for i in (0, 1) for j in (0, 1)]
    features = hog.hog(patch)
    np.testing.assert_allclose(
        features[:27], sum(np.minimum(votes[:, 1:-1, 1:-1] * g, 0.2) for g in blocks) / 2, atol=1e-4
    )
    np.testing.assert_allclose(features[27], patch.reshape(3, 4, 4, 4).mean((1, 3)) / 255 - 0.5, atol=1e-5)


@pytest.mark.parametrize("kind", [Filter, kcf.KernelFilter])
def test_a_filter_is_ridge_regression_over_all_shifts(kind, random):
    seen, probe = random.normal(size=(2, 3, 4, 6)).astype(np.float32)
    taper, places = np.outer(np.hanning(6)[1:-1], np.hanning(8)[1:-1]), list(np.ndindex(4, 6))
    x, z = (np.array([np.roll(a * taper, (-i, -j), (1, 2)).ravel() for i, j in places]) for a in (seen, probe))
    label = np.array([np.exp(-((i - 2) ** 2 + (j - 3) ** 2) / 2) for i, j in places])

    def gram(a, b):
        return a @ b.T if kind is Filter else np.exp(-((a[:, None] - b) ** 2).mean(2) / kcf.KERNEL_SIGMA**2)

    learner = kind((4, 6), 1.0, 0.1)
    learner.learn(seen, 0.5)
    expected = gram(z, x) @ np.linalg.solve(gram(x, x) + 0.1 * np.eye(24), label)
    np.testing.assert_allclose(learner.respond(probe).ravel(), expected, atol=1e-3)


def test_the_colour_model_is_the_smoothed_share_of_each_colour():
    bins = colours.bin_colours(np.array([[[0, 0, 255], [0, 0, 250], [16, 32, 0], [255, 255, 255]]], np.uint8))
    model = colours.ColourModel()
    model.learn(colours.histogram(bins[:, :2]), colours.histogram(bins[:, 1:3]), 0.1)
    np.testing.assert_allclose(model.likelihood(bins)[0], [3 / 5, 3 / 5, 1 / 3, 1 / 2], rtol=1e-6)


def test_distractors_are_strong_separate_and_not_the_object():
    likeness = np.zeros((85, 85))
    likeness[42, 42], likeness[44, 50], likeness[5, 5], likeness[7, 7], likeness[80, 80] = 1, 0.9, 0.8, 0.7, 0.4
    assert dat.distractors(likeness, 42, 42) == [(5, 5)]


def test_a_graph_cut_fills_holes_and_drops_specks():
    likelihood = np.full((CUT_SIDE, CUT_SIDE), 0.2, np.float32)
    likelihood[8:20, 6:22] = 0.9
    expected = likelihood > 0.5
    likelihood[12, 12], likelihood[2, 2] = 0.3, 0.7
    assert (GraphCut(likelihood)._segment(likelihood) == expected).all()


def test_mean_shift_climbs_to_the_object_and_reports_the_bhattacharyya_coefficient(random):
    bins, (model, found) = np.zeros((84, 84), np.uint16), np.zeros((2, colours.BINS))
    bins[28:56, 28:56] = random.integers(1, 5, (28, 28))
    meanshift.weighted_histogram(bins, 41.5, 41.5, model)
    moved = np.roll(bins, (-6, 9), (0, 1))
    x, y, similarity = meanshift.climb(moved, model, np.empty(colours.BINS))
    meanshift.weighted_histogram(moved, x, y, found)
    assert np.hypot(x - 50.5, y - 35.5) < 2
    assert similarity == pytest.approx(np.sqrt(model * found).sum())


def test_lucas_kanade_recovers_a_shift_wider_than_its_patch(film):
    frame, centre, size = film((100, 70, 40, 40)), np.array([120.0, 90.0]), np.array([25.0, 25.0])
    window = flow.Window(frame, centre, size)
    window.look(cv2.warpAffine(frame, np.array([[1, 0, 5.25], [0, 1, -3.5]]), (240, 180)))
    start = centre + np.random.default_rng(0).uniform(-12, 12, (20, 2))
    end, likeness = flow.follow(window.before, window.now, window.from_frame(start))
    np.testing.assert_allclose(np.median(window.to_frame(end) - start, 0), (5.25, -3.5), atol=0.1)
    assert np.median(likeness) > 0.95


@given(st.lists(st.integers(-5, 5), min_size=1, max_size=12))
def test_median(values):
    assert flow.median(np.array(values, float)) == np.median(values)


def test_the_flock_doubts_a_lone_point_and_one_that_keeps_failing():
    shifts = np.zeros((flock.GRID**2, 2))
    shifts[[flock.GRID - 1, flock.GRID]] = 5  # next in the list, but at opposite ends of their rows
    assert np.flatnonzero(flock.agrees_with_neighbour(0 * shifts, shifts) == 0).tolist() == [flock.GRID - 1, flock.GRID]
    leads, states = np.zeros((3, 2)), np.ones(3, int)
    for n in range(7):
        flock.learn_markov(np.array([0.0, 9, 0 if n % 2 else 9]), leads, states)
    assert (leads[range(3), states] >= 0).tolist() == [True, False, True]


def test_haar_features_are_means_and_differences_of_means():
    tracker = mil.Mil()
    frame = np.full((100, 100), 90, np.uint8)
    tracker.init(frame, (38, 38, 24, 24))
    features = tracker._features(tracker._sums(frame), haar.disc(haar.REACH_PX, 16), np.arange(30))
    expected = [0 if n % 6 else (90, 90, 90, 128, 128)[n % 5] for n in range(30)]
    np.testing.assert_allclose(features, np.broadcast_to(expected, features.shape), atol=0.1)


def test_mil_selects_by_the_likelihood_of_the_bags(random):
    log_odds, chosen = random.normal(size=(9, 20)), []
    for _ in range(5):
        chance = 1 / (1 + np.exp(-log_odds[:, chosen].sum(1, keepdims=True) - log_odds))
        likelihood = np.log(1 - (1 - chance[:3]).prod(0)) + np.log(1 - chance[3:]).mean(0)
        likelihood[chosen] = -np.inf
        chosen.append(likelihood.argmax())
    assert mil.select(np.exp(log_odds), 3, 5).tolist() == chosen


def test_boosting_next_takes_the_feature_that_mends_the_first():
    mistakes = np.zeros((10, 3), bool)
    mistakes[:1, 0] = mistakes[:2, 1] = mistakes[7:, 2] = True
    chosen, say = np.zeros(2, int), np.zeros(2)
    boosting.select(mistakes, np.ones(10), np.zeros((2, 3)), np.zeros(2), chosen, say)
    assert chosen.tolist() == [0, 2]
    np.testing.assert_allclose(say, np.log([9, 5]) / 2)


def test_struck_keeps_its_constraints_and_its_budget(random):
    tracker = struck.Struck()
    for n, frame in enumerate(random.integers(0, 256, (40, 12, 12, 3), np.uint8)):
        frame = cv2.resize(frame, (100, 100))
        if n == 0:
            tracker.init(frame, (38, 38, 24, 24))
        tracker._learn(tracker._features(tracker._sums(frame), tracker.EXAMPLES, np.arange(haar.FEATURES)))
    beta = tracker._beta
    assert struck.BUDGET - 5 < np.count_nonzero(beta) <= struck.BUDGET
    assert (beta <= struck.SLACK_COST * (tracker._example == 0)).all()
    assert all(abs(beta[tracker._pattern == key].sum()) < 1e-6 for key in tracker._patterns)


def test_vot_totals_weigh_a_sequence_as_its_length():
    steady, failing = [vot.Segment([0.8] * 29)], [vot.Segment([0.5, 0], True)]
    np.testing.assert_allclose(vot.accuracy_and_robustness([[steady], [failing]], [30, 10]), (0.6, 0.25))
