"""Drops and masks over part of a kerb."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from edge.trust.picture import PictureChecks, tiles
from tests.support import spoil
from tests.trust.picture.scenery import changes, edited, restarted

PATCHES = {  # size in a person's heights, and what lies there
    "a drop": (1.1, spoil.drop),
    "a small drop": (0.85, lambda place: spoil.drop(place, 0.1)),
    "a thin smear": (1.6, lambda place: spoil.drop(place, 0.035)),
    "a mosaic": (1.1, spoil.mosaic),
    "a large mosaic": (1.8, lambda place: spoil.mosaic(place, 10)),
    "a splash of mud": (0.9, lambda place: spoil.covered(place, 120, 0)),
}


def scene(footage, seconds, patch=None, patch_s=(3, np.inf), waiter_s=(8, np.inf)):
    size, make = PATCHES[patch or "a drop"]
    place, feet_m = spoil.over_waiter(footage.site, size, kerb=1)
    recording = footage.emptied().play(seconds, spoil.waiter(footage.site, feet_m, (3.6, 0)), *waiter_s)
    return spoil.spoiled(spoil.spoiled(recording, make(place), *patch_s) if patch else recording, spoil.noisy(1.5))


@pytest.mark.parametrize("patch", PATCHES)
def test_a_patch_is_a_fault_that_no_waiter_ends_until_it_goes(footage, patch):
    (raised_s, faults), (ended_s, none) = changes(footage.site, scene(footage, 23, patch, (3, 18), (8, 16)))
    assert (faults, none) == ({"covered"}, set())
    assert 3 < raised_s <= 6.5 and 18 < ended_s <= 22


@pytest.mark.parametrize(
    ("patch", "from_s"), [("a drop", 0), ("a small drop", 0), ("a mosaic", 0), ("a drop", 14), ("a mosaic", 14)]
)
def test_one_that_was_always_there_or_falls_on_a_waiter_shows_by_their_figure(campus, patch, from_s):
    *_, (raised_s, faults) = changes(campus.site, scene(campus, 20, patch, (from_s, np.inf)))
    assert faults == {"covered"} and raised_s <= max(from_s, 11) + 3


def test_a_waiters_blur_does_not_end_a_large_drop_that_was_there_from_the_start(campus):
    place, feet_m = spoil.over_waiter(campus.site, 2.6, kerb=1)
    recording = campus.emptied().play(20, spoil.waiter(campus.site, feet_m, (3.6, 0), 8), 3)
    recording = spoil.spoiled(spoil.spoiled(recording, spoil.drop(place, 0.07)), spoil.noisy(1.5))
    [(raised_s, faults)] = changes(campus.site, recording)
    assert faults == {"covered"} and raised_s <= 0.4


def test_neither_a_reload_nor_a_restart_ends_it(campus):
    sight = PictureChecks(campus.site)
    changes(sight, scene(campus, 8, "a mosaic"))
    [crossing] = campus.site.model_dump()["crossings"]
    site = edited(campus.site, crossings=[crossing | {"kerbs": [[(6, 0.3), (6, 4.5)]]}])
    again = restarted(campus.site, sight.learned())
    sight.reconfigure(site)
    for watcher in (sight, again):
        later = (replace(frame, t_s=frame.t_s + 8) for frame in scene(campus, 14, "a mosaic", (0, 10), (1, 7)))
        (raised_s, faults), (ended_s, none) = changes(watcher, later)
        assert (raised_s, faults, none) == (8, {"covered"}, set()) and ended_s > 18


def test_the_grain_round_someone_who_passes_at_the_start_is_not_missed_as_the_grounds(campus):
    """It is of the pavement's own shade, as an encoder's ringing is, and it lingers behind them."""
    place, feet_m = spoil.over_waiter(campus.site, 0.8)
    grain = np.random.default_rng(0).normal(0, 8, campus.images[0].shape[:2])[..., None]

    def ringing(image, t_s):
        image, part = image.copy(), spoil.window(image, place)
        image[part] = np.clip(image[part] + grain[part], 0, 255)
        return image

    def passer(image, t_s):
        return spoil.waiter(campus.site, np.add(feet_m, (1.2 * t_s - 0.9, 0)), (0, 0))(image, t_s)

    recording = spoil.spoiled(campus.emptied().play(16, ringing, 0, 2.6), passer, 0, 6)
    assert not changes(campus.site, spoil.spoiled(recording, spoil.noisy(1.5)))


def test_a_waiter_who_comes_and_goes_is_no_patch(footage):
    assert not changes(footage.site, scene(footage, 30, waiter_s=(0, 20)))


@pytest.mark.parametrize("colour", [(235, 235, 235), (25, 25, 25), (40, 40, 190)])
def test_nor_is_a_car_that_stops_by_the_kerb(campus, colour):
    (left, top, right, bottom), _ = spoil.over_waiter(campus.site, 0.8, kerb=1)

    def car(image, t_s):
        image, away = image.copy(), 0.1 * max(3 - t_s, 0, t_s - 15)
        image[spoil.window(image, (left + away, top, right + 0.03 + away, bottom))] = colour
        return image

    assert not changes(campus.site, spoil.spoiled(campus.emptied().play(28, car, 3), spoil.noisy()))


@pytest.mark.parametrize("seed", range(3))
def test_nor_are_shadows_that_come_and_go(footage, seed):
    recording = spoil.spoiled(footage.play(24, spoil.relit(seed), 0, 6), spoil.relit(seed + 3), 14)
    assert not changes(footage.site, spoil.spoiled(recording, spoil.noisy()))


def test_what_a_tile_shows_against_plain_sums():
    now, before = np.random.default_rng(0).uniform(0, 30, (2, 5, tiles.SIDE, tiles.SIDE)).astype(np.float32)
    views = np.empty(5, tiles.VIEW)
    tiles._describe(*(np.moveaxis(each, 0, 2).copy() for each in (now, before)), views)

    def mixed(samples):
        return np.array(
            [cv2.matchTemplate(tile, np.float32(np.outer([1, 0, -1], [1, 0, -1])), cv2.TM_CCORR) for tile in samples]
        )

    np.testing.assert_allclose(views["texture_sq"], (mixed(now) * mixed(before)).mean((1, 2)), atol=0.01)
    np.testing.assert_allclose(views["level"], now.mean((1, 2)), rtol=1e-5)
    np.testing.assert_allclose(views["span"], np.ptp(now, (1, 2)), rtol=1e-5)
    np.testing.assert_allclose(views["change"], np.abs(now - before).mean((1, 2)), rtol=1e-5)
    np.testing.assert_allclose(views["slope"], (now[..., -1] - now[..., 0]).mean(1), atol=1e-4)
