"""Calibrating from people, on footage that the method was not developed on."""

import contextlib

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from edge.config import load_site
from tests.ground.test_selfcal import pole_camera, watch
from trackers.ground.selfcal import Walkers


@pytest.mark.parametrize("case", ["towncentre-acf", "pets-s2l2-acf"])
@pytest.mark.parametrize("boxes", ["det.txt", "gt.txt"])
def test_no_fit_on_offer_is_far_wrong(data, case, boxes):
    """The first that is offered may be taken, so each counts."""
    site, rows = load_site(data / "mot" / case / "site.yaml"), np.loadtxt(data / "mot" / case / boxes, delimiter=",")
    walkers, errors, tried = Walkers(site.calibration.image_size), [], 0
    for number in np.unique(rows[:, 0])[:: 1 if site.camera.fps < 5 else 2]:
        found = rows[rows[:, 0] == number]
        walkers.add(number / site.camera.fps, np.hstack([found[:, 2:4], found[:, 2:4] + found[:, 4:6]]), found[:, 6])
        if len(walkers.strides) >= tried + 8:
            tried = len(walkers.strides)
            with contextlib.suppress(ValueError):
                fit = walkers.fit()
                ours_m, true_m = (pdist(each.to_ground(fit.marks_px)) for each in (fit.camera, site.ground.camera))
                errors.append(np.abs(ours_m / true_m - 1))
                assert errors[-1].max() < 2 * fit.doubt
    median, worst = np.median(errors, axis=1).max(), np.max(errors)
    print(f"{case}, {boxes}: {len(errors)} fits; median error up to {median:.0%}, worst distance {worst:.0%}")
    assert median < 0.17 and worst < 0.25


def test_people_who_all_walk_one_way_give_no_fit():
    with pytest.raises(ValueError, match="near and far"):
        watch(pole_camera(2000, 15, 7.0), 70, headings=[0, np.pi]).fit()
