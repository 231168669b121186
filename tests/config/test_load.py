import random
import re
from pathlib import Path

import pytest
from pydantic import ValidationError

from edge import InputError
from edge.config import CameraSite, load_site
from edge.config.wording import _all_keys
from trackers.ground.occluders import Block, Outline

URL = "rtsp://admin:hunter2@192.0.2.10/stream"
SQUARE = "[[0, 0], [4, 0], [4, 7], [0, 7]]"


def test_a_site_mirrors_its_file(file):
    site = file.load()
    assert (site.site, site.camera.source, site.camera.fps, site.mqtt.port) == ("high-street", URL, 10, 1883)
    assert site.crossings[0].kerbs == (((0, 0), (4, 0)), ((0, 7), (4, 7)))
    assert [type(occluder) for occluder in site.ground.occluders] == [Outline, Block]
    assert site.ground.camera.position_m == pytest.approx([-3, -6, 5.5], abs=0.1)
    assert CameraSite.model_validate(site.model_dump()).model_dump() == site.model_dump()
    assert "hunter2" not in repr(site)
    with pytest.raises(ValidationError):
        site.camera.fps = 5


def test_defaults(file):
    site = CameraSite.model_validate({"site": "a", "calibration": file.load().calibration.model_dump()})
    assert (site.camera.source, site.camera.fps, site.area, site.crossings) == (None, None, None, ())
    assert (site.detector.model, site.mqtt.host, site.mqtt.port) == (
        "person-vehicle-bike-detection-2001",
        "localhost",
        1883,
    )


def test_paths_start_at_the_files_folder(file, monkeypatch):
    file.write(f"{URL}\n  fps: 10", "clips/a.avi\ndetector: {model: own.onnx}")
    monkeypatch.chdir(file.path.parent.parent)
    site = load_site(Path(file.path.parent.name, "site.yaml"))
    assert site.camera.source == str(file.path.parent / "clips/a.avi")
    assert site.detector.model == str(file.path.parent / "own.onnx")
    for source in ("picamera2", "/dev/video0"):
        assert file.load(URL, source).camera.source == source


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("site:", "\ufeffsite:"),
        ("site:", "---\nsite:"),
        ("\n", "\r\n"),
        ("\n", "\t\n\t\n\t# note\n"),
        (": ", ":\t"),
        (", ", ","),
        ("fps: 10", "fps: 1e1"),
        ("fps: 10", "fps: '010'"),
        ("height: 1.6", "height: 1600e-3"),
        ("rtsp://", "RTSP://"),
        (SQUARE, "[[0, 0], [4, 0], [4, 0], [4, 7], [0, 7], [0, 0]]"),
        (f"{SQUARE}\n    kerbs: [[[0, 0], [4, 0]]", "[&a [0, 0], &b [4, 0], [4, 7], [0, 7]]\n    kerbs: [[*a, *b]"),
        ("mqtt: {host: localhost, port: 1883}", "mqtt:\n  # host: broker\narea:"),
    ],
)
def test_files_as_people_type_them(file, old, new):
    assert file.load(old, new).model_dump() == file.load().model_dump()


@pytest.mark.parametrize("name", ["no", "on", "0123", "1.10", "22:30", "2027-01-02", "Hauptstraße", "Mill Lane"])
def test_a_name_stays_as_typed(file, name):
    assert file.load("north", name).crossings[0].name == name


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("crossings:", "crosings:", "18: crosings: unknown key; did you mean 'crossings'?"),
        ("kerbs:", "curbs:", "21: crossings[0].curbs: unknown key; did you mean 'kerbs'?"),
        ("  fps:", "fps:", "4: fps: unknown key here; did you mean camera.fps?"),
        ("port: 1883", "zzz: 1", "26: mqtt.zzz: unknown key; the keys here are host, port"),
        ("fps: 10", "fps: 10\n  fps: 5", "5: camera.fps: duplicate key, first given on line 4"),
        ("site: high-street\n", "", "1: site: is required"),
        ("fps: 10", "fps: 7,5", "4: camera.fps: must be a number"),
        ("fps: 10", "fps: yes", "4: camera.fps: must be a number"),
        ("fps: 10", "fps: nan", "4: camera.fps: must be"),
        ("fps: 10", "fps: 0", "4: camera.fps: must be at least 0.1"),
        ("1883", "70000", "26: mqtt.port: must be at most 65535"),
        ("localhost", "'broker:1883'", "26: mqtt.host: must be a bare host"),
        ("[-3, 9]", "[-3,5, 9]", "14: calibration.points[6].ground: must be two numbers"),
        ("[-3, 9]", "[-3]", "14: calibration.points[6].ground: must be two numbers"),
        ("[1280, 720]", "1280x720", "6: calibration.image_size: must be a list"),
        ("[[[0, 0], [4, 0]], [[0, 7], [4, 7]]]", "[[0, 0], [4, 0]]", "21: crossings[0].kerbs: needs one more level"),
        ("  fps", "\tfps", "4: indented with a tab"),
        ("fps: 10", "fps:10", "4: put a space after the colon"),
        ("site: ", "site:", "1: put a space after the colon"),
        ("port: 1883", "port:1883", "26: mqtt: put a space after the colon"),
        ("[1280, 720]", "[1280, 720", "6: did not find expected ',' or ']'"),
        ("camera:", "camera:\u00a0", "2: holds a no-break space"),
        ("  fps", " fps", "4: did not find expected key"),
        ("zones:", "---\nzones:", "22: '---' starts a second document"),
        ("north", "\x07", "19: holds a control character"),
        ("high-street", "high/street", "1: site: a name becomes part of an MQTT topic, so it cannot hold '/'"),
        ("north", "a+b", "19: crossings[0].name: a name becomes part of an MQTT topic, so it cannot hold '+'"),
        ("gate", "'#1'", "25: lines[0].name: a name becomes part of an MQTT topic, so it cannot hold '#'"),
        ("north", '"a\\0"', "19: crossings[0].name: a name becomes part"),
        ("zones:", f"zones:\n  - {{name: bus-stop, polygon: {SQUARE}}}", "24: zones[1].name: two zones are named"),
        (
            SQUARE,
            "[[0, 0], [4, 0], [0, 7], [4, 7]]",
            "20: crossings[0].polygon: the polygon crosses itself at [2.00, 3.50]",
        ),
        (SQUARE, "[[0, 0], [1, 1], [2, 2]]", "20: crossings[0].polygon: the corners lie on one line"),
        (SQUARE, "[[0, 0], [400, 0], [400, 700]]", "20: crossings[0].polygon: is 806 m across"),
        ("[[0, 7], [4, 7]]]", "[[0, 9], [4, 9]]]", "21: crossings[0].kerbs[1]: a kerb must run along the edge"),
        ("[[0, 7], [4, 7]]]", "[[0, 0], [4, 7]]]", "21: crossings[0].kerbs[1]: a kerb must run along the edge"),
        (", height: 1.6", "", "17: occluders[1]: needs either outline and foot"),
        ("[762, 232]", "[762, -400]", "16: occluders[0].foot: is at or above the horizon"),
        ("zones:", "detector: {model: yolox_nano}\nzones:", "22: detector.model: must be person-vehicle-bike"),
    ],
)
def test_one_mistake_gives_one_message_with_its_line(file, old, new, message):
    error = file.error(old, new)
    assert error.startswith(message) and "\n" not in error


def test_several_mistakes_are_reported_together(file):
    assert len(file.error("name:", "nmae:").splitlines()) == 5


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (URL, f'"{URL}'),
        (URL, f"[{URL}]"),
        ("source: ", "source:"),
        ("source: ", "sorce: "),
        ("  source: ", "  "),
        ("hunter2", "hunter2#1"),
        ("hunter2", "hunter2/1"),
        ("rtsp://", "rtps://"),
        ("rtsp://", "rtsp:/"),
        ("rtsp://", ""),
        ("fps: 10", f"fps: {URL}"),
        (f"\n  source: {URL}\n  fps: 10", " {source: rtsp://admin:x,hunter2,y@192.0.2.10}"),
        ("localhost", "'mqtt://me:hunter2@broker'"),
        *(
            ("port: 1883", f"password:{rest}")
            for rest in ("hunter2", " *hunter2", " !hunter2 ", " @hunter2", " hunter2")
        ),
    ],
)
def test_no_error_shows_a_password(file, old, new):
    assert "hunter2" not in file.error(old, new)


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("new", "cause"),
    [
        ("#" * 1_000_001, "over 1 MB"),
        (BOMB, "aliases expanded"),
        ("area: &a [*a]", "alias with no anchor"),
        ("area: " + "[" * 20 + "]" * 20, "nested more than"),
        ("area: " + "[" * 100_000, "nest"),
        (f"area: {[[n, n * n] for n in range(501)]}", "more than 500 items"),
    ],
    ids=range(6),
)
def test_limits(file, new, cause):
    assert cause in file.error("mqtt:", f"{new}\nmqtt:")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"# nothing\n", "is empty"),
        (b"- a\n", "must hold keys"),
        (b"```yaml\nsite: a\n```", ":1: the ``` lines"),
        (b"\nsite: \xdf", ":2: not UTF-8"),
    ],
)
def test_what_is_no_site_file(file, content, cause):
    if content is not None:
        file.path.write_bytes(content)
    with pytest.raises(InputError, match=cause):
        load_site(file.path)


def test_mangled_files_load_or_give_a_clean_error(file):
    rng = random.Random(0)
    for _ in range(400):
        text = list(file.clean)
        for _ in range(rng.randint(1, 3)):
            text[rng.randrange(len(text))] = rng.choice(["", *"[]{},:- \t\n\r#'\"&*!|>?%09e.ß\u2028"])
        file.path.write_bytes("".join(text).encode())
        try:
            assert load_site(file.path).ground.camera.position_m[2] > 0
        except InputError as error:
            assert str(error).startswith(str(file.path)) and "hunter2" not in str(error)


def test_every_benchmark_site_loads(data):
    paths = list(data.rglob("site.yaml"))
    assert paths and all(load_site(path).site == path.parent.name for path in paths)


def test_the_reference_names_every_key():
    page = "".join(path.read_text() for path in Path(__file__).parents[2].glob("docs/*.md")).replace("[]", "")
    assert [key for key in _all_keys(CameraSite) if f"`{key}`" not in page] == []


def test_the_references_example_is_valid(file):
    page = (Path(__file__).parents[2] / "docs" / "site-file.md").read_text()
    file.path.write_text(page.split("```yaml\n")[1].split("```")[0])
    assert load_site(file.path).crossings[0].name == "north"


def test_a_file_that_ends_in_mid_bracket_is_one_message(tmp_path):
    (tmp_path / "site.yaml").write_text("site: [")
    with pytest.raises(InputError, match=r"site\.yaml:1: "):
        load_site(tmp_path / "site.yaml")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_a_file_as_powershell_saves_it(file, encoding):
    expected = file.load("high-street", "Straße").model_dump()
    file.path.write_bytes(file.clean.replace("high-street", "Straße").replace("\n", "\r\n").encode(encoding))
    assert load_site(file.path).model_dump() == expected


@pytest.mark.parametrize("digits", [4, 7])
@pytest.mark.parametrize("origin", [(51.44, -0.94), (151.2, -33.87)])
@pytest.mark.parametrize("key", ["ground", "polygon", "points"])
def test_latitude_and_longitude_are_named(file, key, origin, digits):
    def in_degrees(point):
        return str([round(start + float(metres) / 1e5, digits) for start, metres in zip(origin, point.groups())])

    lines = [line.partition(f"{key}: [") for line in file.clean.replace("[7, -1]]", "[7, 9]]").splitlines()]
    text = "\n".join(a + re.sub(r"\[([-\d.]+), ([-\d.]+)\]", in_degrees, b + c) for a, b, c in lines)
    if (key, digits) == ("points", 4):  # a line so short rounds to one point
        assert "two or more different" in file.error(file.clean, text)
    else:
        assert "latitude and longitude: give metres" in file.error(file.clean, text)
