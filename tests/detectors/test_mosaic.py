import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from edge.detectors.crops import mosaic
from trackers.boxes import overlap, shared_area, suppress

crop = st.tuples(
    st.integers(0, 500), st.integers(0, 300), st.integers(30, 140), st.integers(30, 180), st.floats(0.4, 2)
)
crop_lists = st.lists(crop, min_size=1, max_size=12).map(
    lambda rows: np.array([(x, y, x + w, y + h, zoom) for x, y, w, h, zoom in rows], float)
)


@given(crop_lists)
def test_merging_covers_every_crop_for_no_more_pixels(crops):
    merged = mosaic.merge(crops)
    assert sum(map(mosaic.pixels, merged)) <= sum(map(mosaic.pixels, crops)) + 1e-6
    for crop in crops:
        assert ((merged[:, :2] <= crop[:2]) & (merged[:, 2:4] >= crop[2:4])).all(1).any()


@given(crop_lists)
def test_places_fit_the_mosaic_and_do_not_overlap(crops):
    places, height, width = mosaic.pack(crops, 32)
    assert height % 32 == width % 32 == 0
    assert (places >= 0).all() and (places[:, 2:] <= [width, height]).all()
    boxes = places.astype(float)
    assert not any(shared_area(a, b) for i, a in enumerate(boxes) for b in boxes[:i])


def test_a_box_returns_to_its_place_unless_the_crop_cut_it():
    image = np.zeros((300, 400, 3), np.uint8)
    image[120:200, 220:250] = 255
    crops = np.array([[10, 10, 90, 200, 1.0], [200, 100, 280, 220, 0.5]])
    places, height, width = mosaic.pack(crops, 32)
    rows, columns = np.nonzero(mosaic.paint(image, crops[:, :4].astype(int), places, height, width)[..., 0] == 255)
    box = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
    found = np.array([[*box, 0.9, 0], [places[1, 0], *box[1:], 0.9, 0]], float)
    rows, cut = mosaic.unpack(found, crops, places, 400.0, 300.0)
    boxes, whole = rows[:, :4], rows[:, 4]
    np.testing.assert_allclose(boxes[0], [220, 120, 250, 200])
    assert (whole.tolist(), cut.tolist()) == ([0.9, 0], [0, 0.9])


@given(crop_lists, st.integers(130_000, 300_000))
def test_a_pass_holds_the_first_crops_and_never_more_than_its_limit(crops, most_pixels):
    merged, _, height, width, count = mosaic.fit(crops, float(most_pixels), 32)
    held = mosaic.covered(crops, merged)
    assert height * width <= most_pixels and held[0]
    assert held[:count].all()


def test_overlapping_boxes_become_one():
    boxes = np.array([[0, 0, 10, 30], [1, 0, 11, 30], [20, 0, 30, 30], [50, 0, 60, 30]], float)
    kept, scores = suppress(boxes, np.array([0.8, 0.9, 0.5, 0.05]), 0.1, 0.5)
    assert scores.tolist() == [0.9, 0.5]
    assert 0.5 < kept[0, 0] < 1 and overlap(kept[1], boxes[2]) > 0.999
