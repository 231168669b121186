"""Privacy masks that were there from the first frame."""

import shutil

import cv2
import numpy as np
import pytest

from edge.trust.picture import PictureChecks
from edge.trust.picture.rectangles import flat_round, straight_edges
from tests.support import spoil
from tests.trust.picture.scenery import changes, edited, restarted

PATTERN = np.random.default_rng(0).integers(40, 220, (12, 12))
MASKS = {  # size in a person's heights, what lies there, and the time in which it is found
    "black": (0.6, lambda place: spoil.masked(place, 0), 3),
    "grey": (0.6, spoil.masked, 3),
    "nearly the ground's level": (0.9, lambda place: spoil.masked(place, 170), 3),
    "patterned": (0.9, lambda place: spoil.masked(place, PATTERN), 6.5),
    "a mosaic of four blocks": (1.2, lambda place: spoil.mosaic(place, 2), 3),
}


def scene(footage, seconds, size, make, end_s=np.inf, waiter_s=np.inf):
    """A camera draws its masks over the noise."""
    place, feet_m = spoil.over_waiter(footage.site, size, kerb=1)
    recording = footage.emptied().play(seconds, spoil.waiter(footage.site, feet_m, (3.6, 0)), waiter_s)
    return spoil.spoiled(spoil.spoiled(recording, spoil.noisy(1.5)), make(place), 0, end_s)


@pytest.mark.parametrize("mask", MASKS)
def test_a_mask_is_a_fault_before_anyone_comes_and_until_it_goes(footage, mask):
    size, make, within_s = MASKS[mask]
    (raised_s, faults), (ended_s, none) = changes(footage.site, scene(footage, 18, size, make, 8))
    assert (faults, none) == ({"covered"}, set())
    assert raised_s <= within_s and 8 < ended_s <= 17


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
@pytest.mark.parametrize(
    ("size", "make", "within_s"),
    [(0.6, spoil.masked, 4), *((1.1, lambda place, n=n: spoil.mosaic(place, n), 8.5) for n in (3, 8))],
    ids=["solid", "a coarse mosaic", "a fine mosaic"],
)
def test_behind_an_encoder_it_shows_by_its_sides_or_by_a_waiters_blocks(campus, size, make, within_s, tmp_path):
    recording = spoil.through_h264(scene(campus, 9, size, make, waiter_s=3), tmp_path / "v.mkv", 2.5, 0.8)
    assert any("covered" in faults and t_s <= within_s for t_s, faults in changes(campus.site, recording))


def test_neither_a_reload_nor_a_restart_ends_it(campus):
    sight, (size, make, _) = PictureChecks(campus.site), MASKS["patterned"]
    changes(sight, scene(campus, 8, size, make))
    [crossing] = campus.site.model_dump()["crossings"]
    sight.reconfigure(edited(campus.site, crossings=[crossing | {"kerbs": [[(6, 0.3), (6, 4.5)]]}]))
    assert changes(restarted(campus.site, sight.learned()), scene(campus, 12, size, make)) == [(0, {"covered"})]


def test_a_declared_occluder_may_be_plain_and_square(campus):
    (left, top, right, bottom), _ = spoil.over_waiter(campus.site, 0.6, kerb=1)
    outline = np.multiply([(left, top), (right, top), (right, bottom), (left, bottom)], (768, 576)).tolist()
    site = edited(campus.site, occluders=[{"outline": outline, "foot": outline[2]}])
    assert not changes(site, scene(campus, 6, 0.6, spoil.masked))


@pytest.mark.parametrize(("tilt_deg", "sigma_px", "edges"), [(0, 0, 4), (8, 0, 0), (0, 3, 0)])
def test_only_sharp_sides_along_rows_and_columns_are_edges(tilt_deg, sigma_px, edges):
    grey = np.full((120, 140), 150, np.uint8)
    cv2.fillPoly(grey, [np.int32(cv2.boxPoints(((70, 60), (60, 50), tilt_deg)))], 60)
    grey = cv2.GaussianBlur(grey, (0, 0), sigma_px) if sigma_px else grey
    box = flat_round(grey, 66, 57, 60.0, 2.0, 2)
    assert np.allclose(box, (40, 35, 100, 85), atol=8) and straight_edges(grey, box, 4.0, 2) == edges
