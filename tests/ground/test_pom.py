import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trackers.ground import pom
from trackers.ground.camera import Camera
from trackers.ground.occluders import Block, Outline
from trackers.ground.pom import EMPTY, FILLED, UNSURE, OccupancyMap
from trackers.ground.scene import Scene
from trackers.ground.silhouettes import OUTER

SIZE = (320, 240)
NOBODY = np.empty((0, 4))


def pole_camera(height_m=5.0, tilt=0.45):
    """At the origin, looking along y."""
    sin, cos = np.sin(tilt), np.cos(tilt)
    pose = np.array([[1, 0, 0, 0], [0, -sin, -cos, cos * height_m], [0, cos, -sin, sin * height_m]])
    return Camera(np.array([[320, 0, 160], [0, 320, 120], [0, 0, 1]]) @ pose, SIZE)


CAMERA = pole_camera()


def mask_of(*people, camera=CAMERA):
    """People are x, y and height, drawn as piles of balls, which is not the shape that the map assumes."""
    mask = np.zeros(SIZE[::-1], np.uint8)
    for x, y, height in people:
        for z in np.linspace(0.04, 0.94, 40):
            radius = height * (0.06 if z > 0.78 else 0.125 if z > 0.45 else 0.04 + 0.13 * z)
            centre, side = camera.to_pixel([[x, y], [x + radius, y]], z * height)
            cv2.circle(mask, (centre * 16 - 8).astype(int).tolist(), int(16 * (side - centre)[0]), FILLED, -1, shift=4)
    return mask


def places(people, camera=CAMERA):
    boxes = people.boxes_ltrb
    xy = camera.to_ground(np.column_stack([boxes[:, ::2].mean(1), boxes[:, 3]]))
    return xy[np.argsort(xy[:, 0])]


@pytest.fixture(scope="module")
def ground():
    return OccupancyMap(Scene(CAMERA), SIZE)


def test_an_empty_mask_and_a_shadow_hold_nobody(ground):
    for mask in (mask_of(), mask_of((0, 10, 1.7)) // FILLED * UNSURE):
        assert ground.explain(mask, CAMERA.person_boxes([[0, 10]])).boxes_ltrb.shape == (0, 4)


@given(x=st.floats(-2.5, 2.5), y=st.floats(7, 15), height=st.floats(1.05, 1.95))
def test_a_person_of_any_height_is_found_once_where_they_stand(ground, x, y, height):
    people = ground.explain(mask_of((x, y, height)), NOBODY)
    assert places(people) == pytest.approx(np.array([[x, y]]), abs=0.07 * y)
    assert people.probabilities[0] > 0.7
    box = people.boxes_ltrb[0]
    assert box[3] - box[1] == pytest.approx(CAMERA.person_height_px(CAMERA.to_pixel([x, y]), height), rel=0.2)


@pytest.mark.parametrize(
    "group",
    [
        [(0, 10, 1.7), (0.4, 10, 1.7)],
        [(0, 10, 1.8), (0.2, 11.5, 1.7)],
        [(0, 9, 1.8), (0.34, 9, 1.15)],
        [(-0.8, 10, 1.7), (-0.4, 10, 1.6), (0, 10, 1.8), (0.4, 10, 1.7)],
    ],
)
def test_one_blob_is_parted_into_its_people(ground, group):
    mask = mask_of(*group)
    assert cv2.connectedComponents(mask)[0] == 2
    assert places(ground.explain(mask, NOBODY)) == pytest.approx(np.array(group)[:, :2], abs=0.5)


def test_a_cat_is_nobody(ground):
    assert not len(ground.explain(mask_of((0, 8, 0.4)), NOBODY).boxes_ltrb)


def test_a_steep_view_finds_people_who_lean_in_the_picture():
    camera = pole_camera(7.0, 1.15)
    people = OccupancyMap(Scene(camera), SIZE).explain(mask_of((-2, 3, 1.7), (2, 4, 1.7), camera=camera), NOBODY)
    assert places(people, camera) == pytest.approx(np.array([[-2, 3], [2, 4]]), abs=0.35)


@pytest.mark.parametrize("kind", ["outline", "block"])
def test_someone_behind_a_wall_is_placed_by_their_upper_half(ground, kind):
    corners = CAMERA.to_pixel([[-2, 9.5], [2, 9.5], [2, 9.5], [-2, 9.5]], [0, 0, 1.0, 1.0])
    block = Block(np.array([[-2, 9.4], [2, 9.4], [2, 9.5], [-2, 9.5]]), 1.0)
    wall = Outline(corners, corners[0]) if kind == "outline" else block
    mask = cv2.fillConvexPoly(mask_of((0, 10, 1.7)), corners.astype(np.int32), EMPTY)
    assert places(ground.explain(mask, NOBODY))[0, 1] > 10.8  # with no wall known: a child further off
    mask |= mask_of((1.2, 9, 1.7))  # and someone before it
    people = OccupancyMap(Scene(CAMERA, occluders=(wall,)), SIZE).explain(mask, NOBODY)
    assert places(people) == pytest.approx(np.array([[0, 10], [1.2, 9]]), abs=0.5)


def test_someone_outside_the_area_is_not_pulled_into_it():
    scene = Scene(CAMERA, np.array([[-4, 5], [4, 5], [4, 10], [-4, 10]]))
    people = OccupancyMap(scene, SIZE).explain(mask_of((-1, 8, 1.7), (1, 12, 1.7)), NOBODY)
    assert people.in_area[np.argsort(people.boxes_ltrb[:, 0])].tolist() == [True, False]


def test_noise_everywhere_gives_a_bounded_answer(ground):
    mask = (np.random.default_rng(0).random(SIZE[::-1]) < 0.8).astype(np.uint8) * FILLED
    assert len(ground.explain(mask, NOBODY).boxes_ltrb) <= pom.MOST_PEOPLE


@pytest.mark.parametrize("seed", range(3))
def test_the_kernels_agree_with_counting_pixels(ground, seed):
    random, shapes = np.random.default_rng(seed), ground.silhouettes
    mask = mask_of(*random.uniform((-1, 9, 1.5), (1, 11, 1.9), (4, 3)))
    mask[random.random(mask.shape) < 0.1] = UNSURE
    occluded = (random.random(mask.shape) < 0.2).astype(np.uint8)
    behind = random.random(len(shapes.behind)) < 0.5
    totals = pom._integrate(mask, occluded)
    found, evidence = pom._weigh(totals, shapes.parts_ltrb, shapes.reach_ltrb, shapes.areas_px, behind)
    cells, heights = np.divmod(found, shapes.areas_px.shape[1])
    parts, behind = shapes.parts_ltrb[cells, heights], behind[cells]

    def plain(i, explained):
        seen = np.where(behind[i] & (occluded > 0), UNSURE, mask)
        windows = [np.s_[top:bottom, left:right] for left, top, right, bottom in parts[i]]
        filled, empty = (seen == FILLED) & ~explained, seen == EMPTY
        return pom.FOR @ [filled[w].sum() for w in windows] - pom.AGAINST @ [empty[w].sum() for w in windows]

    for i in random.choice(len(found), 20):
        assert evidence[i] == pytest.approx(plain(i, np.False_), abs=0.01)

    gains = evidence.astype(float) - 60
    chosen, _ = pom._choose(mask, occluded, parts, behind, gains)
    assert len(chosen) > 1
    explained = np.zeros(mask.shape, bool)
    for who in chosen:
        for left, top, right, bottom in parts[who, :OUTER]:
            explained[top:bottom, left:right] |= ~(behind[who] & (occluded[top:bottom, left:right] > 0))
    for i in random.choice(len(found), 20):
        assert gains[i] + 60 == pytest.approx(plain(i, explained), abs=0.01)
