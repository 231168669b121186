from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
import pytest

from edge.config import load_site
from edge.sources import frames, open_source
from edge.trust.picture import PictureChecks, probes
from tests.support import spoil
from tests.trust.picture.scenery import NOBODY, Footage, changes, edited, restarted

FAULTS = {
    "a cover": ("covered", lambda site: spoil.covered()),
    "a noisy cover": ("covered", lambda site: spoil.covered(level=140, noise_levels=6)),
    "a cover over one kerb": ("covered", lambda site: spoil.covered(spoil.over_kerb(site))),
    "a pale cover over the other": ("covered", lambda site: spoil.covered(spoil.over_kerb(site, kerb=1), 150)),
    "sudden mist": ("covered", lambda site: spoil.misted()),
    "black": ("dark", lambda site: lambda image, t_s: 0 * image),
    "night": ("dark", lambda site: spoil.darkened(0.002)),
    "night with gain": ("dark", lambda site: spoil.darkened(0.004, gain=True)),
    "the sun": ("dazzled", lambda site: spoil.dazzled()),
    "lost focus": ("blurred", lambda site: spoil.blurred()),
    "a broken stream": ("smeared", lambda site: spoil.smeared()),
}
HARMLESS = {
    "dusk": lambda: spoil.darkened(lambda t_s: 0.12 ** min(t_s / 8, 1)),
    "dusk with gain": lambda: spoil.darkened(0.1, gain=True, grain_px=2),
    "headlights": lambda: spoil.together(lambda image, t_s: image // 2, spoil.headlights(seconds=6)),
    "a bus": lambda: spoil.bus(),
    "a slow, plain lorry": lambda: spoil.bus(seconds=11, windows=False),
    "a white one": lambda: spoil.bus(seconds=9, colour=(252, 252, 252), windows=False),
    "the sun coming out": lambda: spoil.relit(),
    "a night camera": lambda: spoil.grey,
    "a thermal camera": lambda: spoil.thermal,
    "a blink": lambda: lambda image, t_s: image * (t_s > 1),
}


@pytest.mark.parametrize("what", FAULTS)
def test_a_spoilt_picture_is_a_fault_within_3_s_and_recovers(footage, what):
    name, spoiler = FAULTS[what]
    (raised_s, faults), *_, last = changes(footage.site, footage.play(14, spoiler(footage.site), 3.7, 7.7))
    assert name in faults
    assert 3.7 < raised_s <= 6.7
    assert not last[1] and 7.7 < last[0] <= (13 if "cover over" in what else 10.7)


@pytest.mark.parametrize("what", HARMLESS)
def test_ordinary_things_are_no_fault(footage, what):
    assert not changes(footage.site, footage.play(14, HARMLESS[what](), 2.8))


@pytest.mark.parametrize("fps", [2, 3, 4, 7, 25])
def test_the_3_s_hold_at_any_frame_rate(street, fps):
    [(raised_s, _)] = changes(street.site, street.play(5.5, spoil.covered(), 2.01, fps=fps))
    assert raised_s <= 5.01


@pytest.mark.parametrize("what", ["a cover", "a cover over one kerb", "black", "night with gain", "lost focus"])
def test_a_unit_that_starts_blind_says_so_at_once(street, what):
    name, spoiler = FAULTS[what]
    (raised_s, _), *_ = log = changes(street.site, street.play(5, spoiler(street.site)))
    assert raised_s <= 0.4
    assert name in log[-1][1] and all(faults for _, faults in log)


@pytest.mark.parametrize("minutes", [2, 240])
def test_fog_is_a_fault_however_slowly_it_gathers_and_dusk_is_none(footage, minutes):
    def faults_by_share(spoiler):
        sight, faults = PictureChecks(footage.site), {}
        noise = spoil.noisy(1)
        for step, share in enumerate(np.r_[np.ones(40), np.geomspace(1, 0.12, 100)]):
            image = noise(spoiler(share)(footage.images[step % 30], 0), 0)
            faults[share] = sight.update(step * minutes * 0.6, image, NOBODY)
        return faults

    fog = faults_by_share(spoil.misted)
    assert all(faults == {"covered"} for clear, faults in fog.items() if clear < 0.2)
    assert not any(faults for clear, faults in fog.items() if clear > 0.6)
    dusk = faults_by_share(lambda share: lambda image, t_s: cv2.convertScaleAbs(image, alpha=max(share, 0.3)))
    assert not any(dusk.values())


@pytest.mark.parametrize("what", FAULTS)
def test_neither_a_reload_nor_a_restart_ends_a_fault(street, what):
    name, spoiler = FAULTS[what]
    sight, spoilt = PictureChecks(street.site), street.play(10, spoiler(street.site), 3)
    assert name in changes(sight, islice(spoilt, 18))[-1][1]
    [crossing] = street.site.model_dump()["crossings"]
    sight.reconfigure(edited(street.site, crossings=[crossing | {"kerbs": crossing["kerbs"][::-1]}]))
    for watcher in (sight, restarted(street.site, sight.learned())):
        later = spoil.spoiled(street.play(5), spoiler(street.site))
        log = changes(watcher, (replace(frame, t_s=frame.t_s + 7.2) for frame in later))
        assert log[0][0] <= 7.7 and all(faults for _, faults in log)


def test_a_network_sees_further_into_the_dark_than_the_foreground_detector(campus):
    def faults(model):
        return changes(edited(campus.site, detector={"model": model}), campus.play(4, spoil.darkened(0.02)))

    assert not faults("yolox-nano") and faults("foreground")[-1][1] == {"dark"}


@pytest.mark.parametrize("camera", ["visible", "thermal"])
def test_a_real_street_at_night_is_no_fault_but_a_capped_lens_is(data, camera):
    site = edited(load_site(data / "night/site.yaml"), camera={"thermal": camera == "thermal"})
    night = Footage(site, [cv2.imread(str(data / f"night/{camera}/empty.jpg"))]).shrunk(640)
    capped = spoil.spoiled(night.play(16, spoil.noisy()), spoil.covered(level=12, noise_levels=3), 12)
    [(raised_s, faults)] = changes(site, capped)
    assert 12 < raised_s <= 15 and faults <= {"covered", "dark"}


def test_cold_ground_is_dark_to_a_colour_camera_alone(street):
    def cold(image, t_s):
        return cv2.subtract(spoil.thermal(image, t_s), (110, 110, 110, 0))

    assert changes(street.site, street.play(4, cold))[-1][1] == {"dark"}
    assert not changes(edited(street.site, camera={"thermal": True}), street.play(12, cold))


@pytest.mark.parametrize("scale", [(0.5, 1), (1, 0.5)])
def test_pixels_that_are_not_square_are_no_fault(campus, scale):
    calibration = campus.site.model_dump()["calibration"]
    points = [point | {"pixel": np.multiply(point["pixel"], scale).tolist()} for point in calibration["points"]]
    size = np.multiply(calibration["image_size"], scale).astype(int).tolist()
    site = edited(campus.site, calibration={"image_size": size, "points": points})
    squeezed = Footage(site, [cv2.resize(image, size, interpolation=cv2.INTER_AREA) for image in campus.images])
    [(raised_s, faults)] = changes(site, squeezed.play(14, spoil.blurred(), 10))
    assert raised_s > 10 and faults == {"blurred"}


def test_a_lit_crossing_in_a_black_street_is_no_fault(street):
    lit = np.zeros_like(street.images[0])
    for kerb in (0, 1):
        lit[spoil.window(lit, spoil.over_kerb(street.site, kerb=kerb))] = 1
    assert not changes(street.site, street.play(6, lambda image, t_s: image * lit, 2))


def test_a_kerb_that_is_mostly_out_of_view_is_judged_where_it_shows(campus):
    [left, right] = campus.site.ground.camera.to_ground([[740, 330], [820, 330]]).tolist()
    polygon = [left, right, [right[0], right[1] - 3], [left[0], left[1] - 3]]
    [crossing] = campus.site.model_dump()["crossings"]
    site = edited(campus.site, crossings=[crossing, {"name": "edge", "polygon": polygon, "kerbs": [[left, right]]}])
    [(_, faults)] = changes(site, campus.play(4, spoil.dazzled((1, 0.5), 0.15)))
    assert faults == {"dazzled"}


def test_a_crowd_at_the_kerb_is_not_noise(street):
    random = np.random.default_rng(0)

    def crowd(image, t_s):
        image = image.copy()
        part = image[spoil.window(image, spoil.over_kerb(street.site))]
        part[:] = cv2.resize(random.integers(20, 230, (16, 40, 3), np.uint8), part.shape[1::-1], interpolation=0)
        return image

    assert not changes(street.site, street.play(6, crowd))


@pytest.mark.parametrize("video", ["pets-s2l1/video.avi", "towncentre-clip/video.mp4"])
def test_no_fault_on_real_video(data, video):
    path = data / "mot" / video
    site = load_site(path.with_name("site.yaml"))
    with open_source(str(path), site.camera.fps) as source:
        assert not changes(site, frames(source))


@pytest.mark.parametrize("levels", [1, 4, 12])
def test_noise_and_detail_are_measured_apart(levels):
    random = np.random.default_rng(levels)
    scene = 128 + random.normal(0, 20, (2000, 9))
    now, before = (np.float32(scene + random.normal(0, levels, scene.shape)) for _ in range(2))
    [measure] = measures = np.empty(1, probes.MEASURE)
    probes._measure(now, before, np.array([0, 2000]), measures)
    assert measure["level"] == pytest.approx(now.mean(), abs=0.01)
    assert measure["noise"] == pytest.approx(levels, rel=0.05)
    assert (measure["fine_detail"], measure["detail"]) == pytest.approx([20 * np.sqrt(6)] * 2, rel=0.05)
