import base64
import logging
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.config.camera import CameraConfig
from edge.config.mqtt import MqttConfig
from edge.daemon import logs
from tests.support.roadside import make_site

PASSWORD = "hunter2 #:@/%'\"\\é"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return make_site(tmp_path_factory.mktemp("site"))


def scrubber(site, **sections):
    scrub = logs.Scrubber()
    scrub.learn(site.model_copy(update=sections))
    return scrub


@given(st.text(st.sampled_from("ab1 #:@/%'\"\\é&=+?"), max_size=12))
def test_no_spelling_of_a_password_gets_through(site, tail):
    password = "hunter2" + tail
    camera = CameraConfig(source="http://cam/live", username="pole", password=password)
    spellings = [password, repr(password), repr(password.encode()), quote(password, ""), quote_plus(password)]
    spellings += [quote(quote(password, ""), ""), quote(password, "").lower()]
    for sections in ({"camera": camera}, {"mqtt": MqttConfig(username="pole", password=password)}):
        scrub = scrubber(site, **sections)
        assert not any("hunter2" in scrub(f"failed with {each}!") for each in spellings)
    scrub = scrubber(site, camera=camera)
    assert "hunter2" not in scrub(camera.address())
    assert scrub("Basic " + base64.b64encode(f"pole:{password}".encode()).decode()) == "Basic ***"


@pytest.mark.parametrize(
    "source",
    ["rtsp://pole:hunter2@cam/live", "http://cam/video.cgi?user=pole&pwd=hunter2", "rtsp://cam:554/hunter2/live"],
)
def test_a_password_anywhere_in_the_address(site, source):
    assert "hunter2" not in scrubber(site, camera=CameraConfig(source=source))(f"Invalid data: '{source}'")


def test_unknown_logins_go_and_plain_words_stay(site, tmp_path):
    (tmp_path / "password").write_text("a\n")
    scrub = scrubber(site, mqtt=MqttConfig(username="pole", password_file=str(tmp_path / "password")))
    assert scrub("camera gave 'a'") == "camera gave '***'"
    assert scrub("rtsp://x:y@z@host/?Token=t&n=1") == "rtsp://***@host/?Token=***&n=1"


def test_repeats_are_summed_up_and_the_store_is_bounded(capsys):
    sink = logs.Handler()

    def say(text):
        sink.handle(logging.makeLogRecord({"msg": text, "levelno": logging.WARNING}))

    for number in range(1000):
        say(f"frame {number} is damaged")
    say("something else")
    sink.sum_up(0)
    *shown, other, summary = capsys.readouterr().err.splitlines()
    assert len(shown) == logs.REPEATS_SHOWN and other == "kerbwatch: something else"
    assert "995 more" in summary and "frame 999" in summary
    for number in range(1000):
        say("x" * number)
    assert len(capsys.readouterr().err.splitlines()) == logs.MAX_KINDS + logs.REPEATS_SHOWN - 1
