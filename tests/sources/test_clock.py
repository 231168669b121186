"""Cameras' clocks and links, in simulated time."""

import numpy as np
import pytest

from edge.sources.clock import FORGIVE_S, RATE_MEMORY_S, ArrivalClock, StreamClock


def seconds(start_s, end_s, fps=10):
    return np.arange(start_s * fps, end_s * fps) / fps


def play(clock, timestamps_s, arrivals_s, asked_s=None):
    """The age that each picture is given as it arrives, until the clock asks for a new connection."""
    if asked_s is not None:
        clock.connected(asked_s)
    ages_s = []
    for timestamp_s, arrived_s in zip(timestamps_s.tolist(), np.maximum.accumulate(arrivals_s).tolist()):
        ages_s.append(arrived_s - clock.captured_s(clock.stamp(timestamp_s, timestamp_s, arrived_s)))
        if clock.backlog.stuck:
            break
    return np.array(ages_s)


def jitter_s(times_s, most_s=0.15):
    return np.random.default_rng(0).uniform(0, most_s, len(times_s))


@pytest.mark.parametrize("rate", [1 - 1e-3, 1 - 1e-4, 1 + 1e-4, 1 + 1e-2])
def test_months_of_drift_are_no_lag(rate):
    taken_s = np.arange(0, 90 * 86400, 500.0)
    ages_s = play(StreamClock(), taken_s * rate, taken_s + jitter_s(taken_s), 0)
    assert len(ages_s) == len(taken_s) and ages_s.max() < 0.7


@pytest.mark.parametrize("stretch", [1.02, 1.3, 2, 10])
def test_a_growing_lag_is_measured_and_ends_the_connection(stretch):
    taken_s = seconds(0, 200)
    lags_s = (stretch - 1) * np.maximum(taken_s - 10, 0)
    ages_s = play(StreamClock(), taken_s + 77, taken_s + lags_s, 0)
    np.testing.assert_allclose(ages_s, lags_s[: len(ages_s)], atol=0.15)
    assert 1.5 < ages_s[-1] < 5


@pytest.mark.parametrize("jump_s", [-(2**33) / 90_000, -3600, -3, 5, 3600])
@pytest.mark.parametrize("lag_s", [0, 1.2])
def test_a_clock_that_jumps_or_wraps_neither_makes_nor_hides_a_lag(jump_s, lag_s):
    taken_s = seconds(0, 30)
    ages_s = play(StreamClock(), taken_s + jump_s * (taken_s > 20), taken_s + lag_s * (taken_s > 10), 0)
    assert len(ages_s) == len(taken_s) and ages_s[-1] == pytest.approx(lag_s, abs=0.05)


def test_a_camera_that_drops_frames_has_caught_up():
    taken_s = np.r_[seconds(0, 11), seconds(13, 15)]
    assert play(StreamClock(), taken_s, taken_s + 1.4 * ((taken_s > 10) & (taken_s < 12)), 0)[-1] < 0.01


@pytest.mark.parametrize("drain", [1.5, 100])
def test_a_hiccup_keeps_the_connection(drain):
    taken_s = seconds(0, 30)
    arrivals_s = np.where(taken_s < 10, taken_s, np.maximum(taken_s, 14 + (taken_s - 10) / drain))
    np.testing.assert_allclose(play(StreamClock(), taken_s, arrivals_s, 0), arrivals_s - taken_s, atol=0.05)


def lagging_clock():
    """4 s behind, at 16 s."""
    clock, taken_s = StreamClock(), seconds(0, 20)
    play(clock, taken_s, taken_s + 4 * (taken_s > 10), 0)
    assert clock.backlog.stuck
    return clock


@pytest.mark.parametrize(
    ("first_timestamp_s", "answer_s", "lag_s"),
    [(12.5, 0.1, 4), (16.5, 0.1, 0), (0, 0.1, 0), (9000, 0.1, 0), (0, 6, 4)],
    ids=["same queue", "at the present", "clock from zero", "another clock", "congested link"],
)
def test_what_a_new_connection_inherits(first_timestamp_s, answer_s, lag_s):
    clock, taken_s = lagging_clock(), seconds(0, 3)
    ages_s = play(clock, first_timestamp_s + taken_s, 16.4 + answer_s + taken_s, 16.4)
    np.testing.assert_allclose(ages_s, lag_s, atol=0.05)
    assert clock.settled and not clock.backlog.stuck


def test_a_clock_that_once_stood_still_is_no_fault_for_ever():
    clock, now_s = lagging_clock(), 16.5
    while (ages_s := play(clock, seconds(0, 40) + now_s - 4, seconds(0, 40) + now_s, now_s))[0] > 2:
        now_s += len(ages_s) / 10
        assert now_s < FORGIVE_S + 60
    assert now_s > FORGIVE_S and ages_s.max() < 0.01


def test_a_new_connection_on_a_slow_link_is_not_settled_until_it_is_plainly_late():
    clock, taken_s = StreamClock(), seconds(0, 1.4)
    play(clock, taken_s, 2 * taken_s, 0)
    assert not clock.settled
    play(clock, taken_s + 1.4, 2 * (taken_s + 1.4))
    assert clock.settled


@pytest.mark.parametrize("fps", [1, 7, 30])
def test_without_timestamps_any_steady_rate_is_left_alone(fps):
    taken_s = seconds(0, 300, fps)
    arrivals_s = np.where((taken_s > 100) & (taken_s < 103), 103, taken_s) + jitter_s(taken_s)
    ages_s = play(ArrivalClock(), taken_s, arrivals_s, 0)
    assert len(ages_s) == len(taken_s) and not ages_s[fps:].any()


def test_without_timestamps_a_lower_rate_is_suspected_and_in_time_accepted():
    clock, now_s, dusk_s = ArrivalClock(), 20.0, seconds(0, 60, 5)
    play(clock, seconds(0, 20), seconds(0, 20), 0)
    while (count := len(play(clock, dusk_s, now_s + dusk_s, now_s))) < len(dusk_s):
        assert count / 5 < 3.5 or now_s > RATE_MEMORY_S
        now_s += count / 5
        assert now_s < RATE_MEMORY_S + 60
    assert now_s > RATE_MEMORY_S
