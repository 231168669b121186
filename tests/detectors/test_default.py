"""The default model, from the publisher's files, through `create_detector`."""

from unittest.mock import Mock

import cv2
import numpy as np
import pytest
import shapely

from edge import InputError
from edge.config import CameraSite, load_site
from edge.config.detector import DEFAULT_MODEL, DetectorConfig
from edge.detectors import create_detector
from edge.detectors.network import _riding, gather
from edge.detectors.openvino import INPUT, read_ssd
from edge.detectors.prune import drop_unused_channels
from edge.detectors.quantise import Unquantisable
from edge.detectors.runtime import open_network
from edge.detectors.sessions import crop_session
from edge.detectors.ssd import SsdNetwork
from edge.sources.mot import read_rows
from tests.support.stage import stage_for
from trackers.arrays import EVERYWHERE, TRACK
from trackers.boxes import most_shared, overlap
from trackers.multi.tracker import Tracker

NO_TRACKS = np.empty(0, TRACK)


def site_for(data, case, model=DEFAULT_MODEL, **keys):
    settings = load_site(data / case / "site.yaml").model_dump(exclude_unset=True)
    return CameraSite.model_validate(settings | {"detector": {"model": str(data / f"models/{model}.xml")}} | keys)


def first_picture(path):
    return cv2.VideoCapture(str(path)).read()[1]


def people_after(site, pictures, fps=7):
    detector, tracker = create_detector(site), Tracker(site.ground)
    for n, picture in enumerate(pictures):
        tracks = tracker.update(detector.detect(picture, n / fps, tracker.predict(n / fps)))
    return tracks[tracks["id"] > 0]


@pytest.mark.parametrize(("model", "vehicles"), [(DEFAULT_MODEL, True), ("person-detection-0202", False)])
def test_the_converted_network_finds_the_labelled_people(data, model, vehicles):
    network = open_network(data / f"models/{model}.xml", DetectorConfig(accelerator="cpu"))
    found = gather(network(first_picture(data / "mot/pets-s2l1/video.avi")), EVERYWHERE)
    truth = read_rows(data / "mot/pets-s2l1/gt.txt")
    truth = truth[truth[:, 0] == 1, 2:6]
    assert (found.scores > 0.7).sum() == len(truth) and bool(len(found.vehicles_ltrb)) == vehicles
    for left, top, width, height in truth:
        assert max(overlap(np.array([left, top, left + width, top + height]), box) for box in found.boxes_ltrb) > 0.6


@pytest.mark.parametrize(
    ("damage", "cause"), [("no weights", "own.bin"), ("short", "not an FP16"), ("html", "not an FP16")]
)
def test_a_damaged_model_is_refused(data, tmp_path, damage, cause):
    graph, weights = ((data / f"models/{DEFAULT_MODEL}.{suffix}").read_bytes() for suffix in ("xml", "bin"))
    (tmp_path / "own.xml").write_bytes(b"<html>" if damage == "html" else graph)
    if damage != "no weights":
        (tmp_path / "own.bin").write_bytes(weights[:1000] if damage == "short" else weights)
    with pytest.raises(InputError, match=cause):
        open_network(tmp_path / "own.xml", DetectorConfig())


@pytest.mark.parametrize("case", ["campus", "lowsun", "rouen"])
def test_all_of_a_crossings_ground_is_looked_at_at_once_and_again_within_6_s(data, case):
    site = site_for(data, f"clips/{case}")
    camera, detector, picture = (
        site.ground.camera,
        create_detector(site),
        first_picture(data / f"clips/{case}/video.mp4"),
    )
    ground = shapely.union_all(
        [area for each in site.crossings for area in (shapely.Polygon(each.polygon).buffer(2), *each.waiting_areas)]
    )
    xy_m = np.random.default_rng(0).uniform(*np.reshape(ground.bounds, (2, 2)), (2000, 2))
    feet = camera.to_pixel(xy_m)
    xy_m = xy_m[shapely.contains_xy(ground, *xy_m.T) & ((feet > 0) & (feet < camera.image_size)).all(1)]
    bodies, looked_s = camera.person_boxes(xy_m).clip(0, camera.image_size * 2), np.full(len(xy_m), -5.5)
    for t_s in np.arange(0, 13, 0.2):
        found = detector.detect(picture, t_s, NO_TRACKS)
        looked_s[most_shared(bodies, found.looked_ltrb) > 0.95] = t_s
        assert found.watching and (t_s - looked_s).max() < 6


def test_a_thermal_picture_is_shown_with_warm_as_dark(data):
    stage, camera = stage_for(data), site_for(data, "mot/pets-s2l1").ground.camera
    picture = stage.frame(camera, [(330, 300)])
    plain, thermal = (
        create_detector(site_for(data, "mot/pets-s2l1", camera={"thermal": warm})).detect(shown, 0.0, NO_TRACKS)
        for warm, shown in ((False, picture), (True, 255 - picture))
    )
    assert plain.scores[0] > 0.5 and thermal.scores[0] == pytest.approx(plain.scores[0], abs=0.05)


@pytest.mark.parametrize("size", [(384, 576), (704, 288)])
def test_people_are_found_in_the_same_places_whatever_the_shape_of_the_pixels(data, size):
    square = site_for(data, "mot/pets-s2l1", occluders=[])
    calibration = square.calibration.model_dump(exclude_unset=True) | {"image_size": size}
    for point in calibration["points"]:
        point["pixel"] = tuple(np.multiply(point["pixel"], size) / (768, 576))
    feet = [(330, 300), (600, 420)]
    pictures = [cv2.resize(stage_for(data).frame(square.ground.camera, feet), size) for _ in range(10)]
    people = people_after(site_for(data, "mot/pets-s2l1", occluders=[], calibration=calibration), pictures)
    np.testing.assert_allclose(
        people["xy_m"][people["box_ltrb"][:, 0].argsort()], square.ground.camera.to_ground(feet), atol=0.6
    )


def test_two_who_cross_in_dappled_shade_are_both_tracked(data):
    video = cv2.VideoCapture(str(data / "clips/zebra/video.mp4"))
    site = site_for(data, "clips/zebra")
    people = people_after(site, [video.read()[1] for _ in range(35)], fps=5)
    assert (
        shapely.contains_xy(shapely.Polygon(site.crossings[0].polygon), *people["xy_m"][~people["hidden"]].T).sum() == 2
    )


def test_a_bike_counts_only_for_whoever_is_on_it():
    people = np.array([[100.0, 100, 140, 200], [160, 100, 200, 200], [100, 160, 140, 260]])
    assert _riding(people, np.array([[90, 140, 150, 215, 0, 0, 0.75]])).tolist() == [0.75, 0, 0]


def test_leaving_out_unused_channels_changes_no_result(data):
    whole, pruned = (read_ssd(data / f"models/{DEFAULT_MODEL}.xml").model for _ in range(2))
    drop_unused_channels(pruned.graph)
    planes = {INPUT: cv2.dnn.blobFromImage(first_picture(data / "mot/pets-s2l1/video.avi")[128:384, 224:672])}
    assert pruned.ByteSize() < 0.95 * whole.ByteSize()
    for before, after in zip(*(crop_session(model.SerializeToString()).run(None, planes) for model in (whole, pruned))):
        np.testing.assert_allclose(after, before, atol=0.01)


@pytest.mark.parametrize("light", [1.0, 0.3])
def test_eight_bits_score_people_as_floats_do(data, monkeypatch, light):
    picture = (cv2.VideoCapture(str(data / "mot/pets-s2l1/video.avi")).read()[1] * light).astype(np.uint8)
    arguments = data / f"models/{DEFAULT_MODEL}.xml", DetectorConfig(), (768, 576), "cpu", {}
    quick = gather(SsdNetwork(*arguments)(picture), EVERYWHERE)
    monkeypatch.setattr("edge.detectors.ssd.quantised", Mock(side_effect=Unquantisable))
    exact = gather(SsdNetwork(*arguments)(picture), EVERYWHERE)
    assert quick.scores[0] != exact.scores[0] and (exact.scores > 0.5).sum() >= 3
    for box, score in zip(exact.boxes_ltrb[exact.scores > 0.5], exact.scores):
        nearest = np.abs(quick.boxes_ltrb - box).max(1).argmin()
        assert quick.boxes_ltrb[nearest] == pytest.approx(box, abs=3)
        assert quick.scores[nearest] == pytest.approx(score, abs=0.12)
