"""A kerb that something unknown hides: people cross, and none is ever seen there."""

import numpy as np
import pytest

from tests.support.roadside import make_site
from tests.trust.unit import Unit, people


@pytest.fixture
def unit(tmp_path):
    return Unit(make_site(tmp_path), fps=4)


def cross(unit, times, seen_until_m=np.inf, abreast=1):
    for _ in range(times):
        start_s = unit.t_s

        def found(t_s, start_s=start_s):
            y_m = 1.4 * (t_s - start_s) - 2
            return people(*[(0.3 + 0.7 * k, y_m) for k in range(abreast) if y_m < seen_until_m])

        unit.play(8, found)
        unit.play(8)


def test_it_is_a_fault_through_a_restart_until_someone_is_seen_there(unit):
    cross(unit, 4, seen_until_m=5.5)
    assert unit.story() == []
    cross(unit, 4, seen_until_m=5.5)
    assert [faults for _, *faults in unit.story()] == [["north", "nobody_at_kerb"]]
    unit.restart()
    assert unit.play(30).states["crossing/north"]["reason"] == "fault"
    assert unit.play(5, people((2, 7.6))).states["crossing/north"]["reason"] == "waiting"


def test_people_who_arrive_and_a_group_that_is_lost_once_are_no_fault(unit):
    cross(unit, 8)
    cross(unit, 2, seen_until_m=5.5, abreast=6)
    assert unit.story() == []
