"""The real network on crops: nobody is missed to save work, and the work has a bound."""

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
import shapely

from edge.config import load_site
from edge.config.detector import DEFAULT_MODEL, DetectorConfig
from edge.detectors.crops import graph, patches
from edge.detectors.crops.attention import MOST_PASSES, MOST_PIXELS
from edge.detectors.crops.carry import Carrier
from edge.detectors.crops.detector import CropDetector
from edge.detectors.crops.parked import Vehicles
from edge.detectors.runtime import open_network
from tests.support.stage import stage_for
from trackers.arrays import TRACK
from trackers.multi.tracker import Tracker

FPS = 7
KERB_PX = [[520, 300], [640, 330]]


class Watch:
    def __init__(self, data):
        self.stage, self.scene = stage_for(data), load_site(data / "mot/pets-s2l1/site.yaml").ground
        self.camera, self.pixels = self.scene.camera, []
        network = open_network(data / f"models/{DEFAULT_MODEL}.xml", DetectorConfig(accelerator="cpu"))

        def counted(picture):
            self.pixels.append(picture.size // 3)
            return network(picture)

        counted.traits, self.place = network.traits, shapely.LineString(self.camera.to_ground(KERB_PX)).buffer(3)
        self.detector = CropDetector(self.scene, counted, places_m=[self.place])
        self.tracker = Tracker(self.scene)

    def step(self, t_s, image):
        self.found = self.detector.detect(image, t_s, self.tracker.predict(t_s))
        tracks = self.tracker.update(self.found)
        return tracks[tracks["id"] > 0]

    def first_seen_s(self, feet_px, seconds, start_s=0.0):
        """How long until a person at `feet_px(t)` is tracked."""
        for t_s in np.arange(0, seconds, 1 / FPS):
            people = self.step(start_s + t_s, self.stage.frame(self.camera, [feet_px(t_s)]))
            if (np.linalg.norm(people["xy_m"] - self.camera.to_ground(feet_px(t_s)), axis=1) < 1).any():
                return t_s
        return np.inf


@pytest.fixture
def watch(data):
    return Watch(data)


@pytest.mark.parametrize(
    ("feet_px", "limit_s"),
    [((560, 320), 0.6), ((60, 260), 0.6), ((330, 300), 0.6), ((690, 210), 1.3), ((600, 520), 0.6)],
)
@pytest.mark.parametrize("quiet_frames", [8, 9])
def test_a_newcomer_is_soon_tracked(watch, feet_px, limit_s, quiet_frames):
    for n in range(quiet_frames):
        assert not len(watch.step(n / FPS, watch.stage.frame()))
    assert watch.first_seen_s(lambda t_s: (feet_px[0] + 40 * t_s, feet_px[1]), 2, quiet_frames / FPS) <= limit_s


@pytest.mark.parametrize(("feet_px", "limit_s"), [((580, 312), 3), ((40, 240), 30), ((700, 170), 30), ((150, 540), 30)])
def test_someone_who_never_moved_is_found(watch, feet_px, limit_s):
    assert watch.first_seen_s(lambda _: feet_px, limit_s) <= limit_s


def test_ten_motionless_minutes_are_one_person(watch):
    images = [watch.stage.frame(watch.camera, [(580, 312)]) for _ in range(7)]
    ids = [watch.step(n / 3, images[n % 7])["id"].tolist() for n in range(1800)]
    assert ids[9:] == [[1]] * 1791


def test_an_empty_street_is_hardly_looked_at(watch):
    for n in range(30 * FPS):
        assert not len(watch.step(n / FPS, watch.stage.frame()))
    assert sum(watch.pixels) / (30 * FPS) < 768 * 576 / 40


@pytest.mark.parametrize("kind", ["light", "shake", "rain", "traffic"])
def test_no_condition_costs_more_than_a_few_bounded_passes_a_frame(watch, kind):
    for n in range(4 * FPS):
        people = watch.step(n / FPS, watch.stage.spoil(kind, watch.stage.frame(watch.camera, [(150, 560)]), n / FPS))
    assert len(watch.pixels) <= 4 * FPS * MOST_PASSES and max(watch.pixels) <= MOST_PIXELS < 768 * 576
    assert (np.linalg.norm(people["xy_m"] - watch.camera.to_ground([150, 560]), axis=1) < 1).any()


def test_in_a_crowd_the_kerb_is_looked_at_first_and_overload_is_reported(watch):
    crowd = [
        (u + v % 50, v) for u in range(30, 740, 55) for v in range(150, 570, 65) if abs(u - 580) + abs(v - 312) > 130
    ]
    overloaded, image = [], watch.stage.frame(watch.camera, [*crowd, (580, 312)])
    for n in range(2 * FPS):
        people = watch.step(n / FPS, image)
        overloaded.append(watch.found.overloaded)
        if n == 2:
            assert (np.linalg.norm(people["xy_m"] - watch.camera.to_ground([580, 312]), axis=1) < 0.6).any()
    assert any(overloaded[FPS:]) and max(watch.pixels) <= MOST_PIXELS
    assert len(people) > 12


def test_the_trimmed_network_gives_the_publishers_numbers(data):
    def outputs(trim):
        model = onnx.load(data / "models/yolox_nano.onnx")
        graph.free_size(model.graph)
        if trim:
            graph.fold_focus(model.graph)
            assert graph.prune_head(model.graph, [0, 5])
        planes = cv2.dnn.blobFromImage(stage_for(data).empty[:128, :192])
        return onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"images": planes})[0][0]

    np.testing.assert_allclose(outputs(True), outputs(False)[: 16 * 24 + 8 * 12, [0, 1, 2, 3, 4, 5, 10]], atol=2e-3)


def test_a_parked_vehicle_is_remembered_until_its_place_is_seen_empty():
    vehicles, bus, none = Vehicles(), np.array([[100.0, 100, 400, 220]]), np.empty((0, 4))
    whole, part = np.array([[50.0, 50, 450, 300, 1]]), np.array([[90.0, 90, 180, 240, 1]])
    vehicles.update(0.0, whole, bus, np.array([0.9]))
    vehicles.update(1.0, part, np.array([[100.0, 100, 180, 220]]), np.array([0.9]))
    np.testing.assert_array_equal(vehicles.boxes_ltrb, bus)
    assert [len(vehicles.due(t_s, np.empty((0, 5)))) for t_s in (2.0, 11.0)] == [0, 1]
    vehicles.update(11.0, whole, none, np.empty(0))
    assert len(vehicles.boxes_ltrb) == len(vehicles.due(11.0, np.empty((0, 5)))) == 1
    vehicles.update(11.3, whole, none, np.empty(0))
    assert not len(vehicles.boxes_ltrb)


def textured(left, top):
    image = np.full((200, 300, 3), 110, np.uint8)
    figure = np.random.default_rng(1).integers(0, 255, (9, 4, 3), np.uint8)
    image[top : top + 84, left : left + 30] = cv2.resize(figure, (30, 84))
    return image


@pytest.mark.parametrize("name", ["patch", "mosse"])
def test_a_person_is_carried_between_looks(name):
    expected, box, carrier = np.zeros(1, TRACK), np.array([[100.0, 50, 130, 134]]), Carrier(name)
    expected["id"], expected["box_ltrb"] = 7, box
    assert not len(carrier.carry(textured(100, 50), np.ones(4), expected, box, np.ones(1)))
    followed = carrier.carry(textured(105, 48), np.ones(4), expected, box[:0], np.empty(0))
    np.testing.assert_allclose(followed, [[7, 105, 48, 135, 132]], atol=1.2)


def test_a_patch_that_has_gone_is_not_found():
    box = np.array([100.0, 50, 130, 134])
    assert not patches.find(textured(200, 50), patches.cut(textured(100, 50), box, 0, 1.0), box, 1.0)[0]


@pytest.mark.parametrize(("second_score", "count"), [(0.6, 1), (0.3, 0)])
def test_a_doubtful_vehicle_is_reported_only_after_a_look_of_its_own(second_score, count):
    vehicles, bus, whole = Vehicles(), np.array([[100.0, 100, 400, 220]]), np.array([[50.0, 50, 450, 300, 1]])
    vehicles.update(0.0, whole, bus, np.array([0.6]))
    assert not len(vehicles.boxes_ltrb) and len(vehicles.due(0.3, np.empty((0, 5)))) == 1
    vehicles.update(0.3, whole, bus, np.array([second_score]))
    assert len(vehicles.boxes_ltrb) == count and not len(vehicles.due(0.6, np.empty((0, 5))))
