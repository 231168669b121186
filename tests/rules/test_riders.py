"""Riders whose bikes the detector sees only faintly."""

import pytest

from tests.rules.walks import person, play


@pytest.mark.parametrize(("speed_mps", "riding", "counts"), [(2.2, 0.35, False), (2.2, 0.05, True), (1.4, 0.35, True)])
def test_a_faint_bike_is_enough_by_the_kerb_only_for_someone_brisk(site, speed_mps, riding, counts):
    comes = person((0, -10, 1.1), (10.5 / speed_mps, 0.5, 1.1), (20, 0.5, 1.1), riding=riding)
    assert play(site, 12, comes).between(9, 12, "on_crossing") == {counts}


@pytest.mark.parametrize(
    ("riders", "riding", "height_m", "counts"),
    [(2, 0.35, 1.7, False), (1, 0.35, 1.7, True), (2, 0.05, 1.7, True), (2, 0.35, 1.25, True)],
)
def test_a_faint_bike_is_enough_in_the_midst_of_a_queue(site, riders, riding, height_m, counts):
    queue = [person((0, -1.5, 2.5 + 2 * k), (20, -1.5, 2.5 + 2 * k), id=2 + k, riding=0.8) for k in range(riders)]
    found = person((2, -1.2, 3.5), (20, -1.2, 3.5), riding=riding, height_m=height_m)
    assert play(site, 10, found, *queue).between(4, 10, "on_crossing") == {counts}


def test_someone_who_walks_across_through_a_queue_counts_even_when_they_pause(site):
    queue = [person((0, -1.9, 2.5 + 2 * k), (20, -1.9, 2.5 + 2 * k), id=2 + k, riding=0.8) for k in range(2)]
    walker = person((2, -1, 1.5), (4, -1, 3.5), (20, -1, 3.5), riding=0.35)
    assert play(site, 10, walker, *queue).between(2.5, 10, "on_crossing") == {1}


def test_a_rider_whose_track_starts_askew_far_up_the_road_is_no_pedestrian(site):
    rider = person((0, -7, 1.5), (0.95, -6.8, 3.5), (5, -1, 3.5), (20, -1, 3.5), riding=0.8)
    assert play(site, 10, rider).between(0, 10, "on_crossing") == {0}
