import cv2
import numpy as np
import pytest

from edge.config import load_site
from edge.sources import frames, open_source
from edge.trust.picture import probes
from tests.support import spoil
from tests.trust.picture.scenery import changes

FAULTS = {
    "a cover": ("covered", lambda site: spoil.covered()),
    "a noisy cover": ("covered", lambda site: spoil.covered(level=140, noise_levels=6)),
    "a cover over one kerb": ("covered", lambda site: spoil.covered(spoil.over_kerb(site))),
    "a pale cover over the other": ("covered", lambda site: spoil.covered(spoil.over_kerb(site, kerb=1), 150)),
    "sudden mist": ("covered", lambda site: lambda image, t_s: cv2.convertScaleAbs(image, alpha=0.2, beta=150)),
    "black": ("dark", lambda site: lambda image, t_s: 0 * image),
    "night": ("dark", lambda site: spoil.darkened(0.008)),
    "night with gain": ("dark", lambda site: spoil.darkened(0.015, gain=True)),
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
    (raised_s, faults), *_, last = changes(footage.site, footage.play(11, spoiler(footage.site), 3.7, 7.7))
    assert name in faults
    assert 3.7 < raised_s <= 6.7
    assert not last[1] and 7.7 < last[0] <= 10.7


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


def test_a_lit_crossing_in_a_black_street_is_no_fault(street):
    lit = np.zeros_like(street.images[0])
    for kerb in (0, 1):
        lit[spoil.window(lit, spoil.over_kerb(street.site, kerb=kerb))] = 1
    assert not changes(street.site, street.play(6, lambda image, t_s: image * lit, 2))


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
    [measure], changed = probes._measure(now, before, np.array([0, 2000]))
    assert measure[probes.LEVEL] == pytest.approx(now.mean(), abs=0.01)
    assert measure[probes.NOISE] == pytest.approx(levels, rel=0.05)
    assert measure[[probes.FINE_DETAIL, probes.DETAIL]] == pytest.approx(20 * np.sqrt(6), rel=0.05)
    np.testing.assert_array_equal(changed, np.abs(now - before).max(1))
