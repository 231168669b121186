import random
import re
import stat
from pathlib import Path

import pytest

from edge import InputError
from edge.config import load_site
from edge.tools.setup.editor import Editor
from edge.tools.setup.findings import UNPLACED
from edge.tools.setup.fits import fit_of

EXAMPLE = (Path(__file__).parents[2] / "config" / "raspberry-pi.yaml").read_text()
ZONE = {"kind": "zone", "name": "no", "corners": [{"ground": xy} for xy in ([5, -2], [7, -2], [7, -1.5])]}
ZONES = """zones:
  # the stop
  - {name: a, polygon: [[5, -2], [7, -2], [7, -1]], dwell_s: 5}  # of a
  # the shop
  - name: b  # of b
    polygon: [[5, -3], [7, -3], [7, -2]]
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "site.yaml").write_text(EXAMPLE)
    return tmp_path / "site.yaml"


def edited(path, change):
    editor = Editor(path)
    draft = editor.draft.model_dump(mode="json")
    change(draft)
    editor.edit(draft)
    return editor


def saved(path, change):
    editor = edited(path, change)
    editor.save()
    assert not editor.unsaved
    return path.read_bytes().decode()


def shape(draft, name):
    return next(each for each in draft["shapes"] if each["name"] == name)


def marks(draft):
    return draft["cameras"][0]["marks"]


def without(draft, *kinds):
    draft["shapes"] = [each for each in draft["shapes"] if each["kind"] not in kinds]


def comments(text):
    return re.findall(r"(?m)^ *(#.*)", text)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_only_what_was_changed_changes(path, newline):
    before = EXAMPLE.replace("  port: 1883", "  port: 01883\n  username: True\n  password: 1e3").replace("\n", newline)
    path.write_bytes(before.encode())
    path.chmod(0o600)
    after = saved(path, lambda draft: shape(draft, "cabinet").update(height=2.0))
    assert after == before.replace("height: 1.6", "height: 2")
    previous = path.with_name("site.yaml.previous")
    assert previous.read_bytes().decode() == before
    assert {stat.S_IMODE(each.stat().st_mode) for each in (path, previous)} == {0o600}
    assert sorted(path.parent.iterdir()) == [path, previous]


def test_comments_outlive_any_edits(path):
    rng = random.Random(0)
    changes = [
        lambda draft: without(draft, rng.choice(["occluder", "solid", "zone", "area"])),
        lambda draft: draft["shapes"].insert(0, ZONE | {"kind": "solid", "height": rng.randint(1, 9)}),
        lambda draft: draft["shapes"].append(ZONE | {"name": f"{rng.random()}"}),
        lambda draft: marks(draft).reverse(),
        lambda draft: shape(draft, "north")["kerbs"].reverse(),
    ]
    for _ in range(12):
        after = saved(path, rng.choice(changes))
        assert sorted(comments(after)) == sorted(comments(EXAMPLE))
    assert "# topics start with" in after and "# its state is at" in after


def test_a_new_item_goes_above_the_next_sections_comment(path):
    after = saved(path, lambda draft: marks(draft).append({"pixel": [742, 441], "x": 2, "y": 0}))
    assert "    - {pixel: [742, 441], ground: [2, 0]}\n\n# Where people are tracked" in after


@pytest.mark.parametrize("name", ["no", "null", "0123", "a: b", "[x]", "*x", "Hauptstraße", "it's"])
def test_a_name_is_saved_as_text(path, name):
    saved(path, lambda draft: draft["shapes"].append(ZONE | {"name": name, "linger": True}))
    assert [(zone.name, zone.linger) for zone in load_site(path).zones] == [(name, True)]


@pytest.mark.parametrize(
    ("old", "new"), [("# A Rasp", "\ufeff---\n# A Rasp"), (": ", ":\t"), (", ", ",\t"), ("\n", "\t\n")]
)
def test_files_as_people_type_them_can_be_edited(path, old, new):
    path.write_bytes(EXAMPLE.replace(old, new).encode())
    saved(path, lambda draft: draft["shapes"].append(ZONE))
    assert load_site(path).zones[0].name == "no"


def test_an_alias_keeps_its_value_when_its_anchor_is_moved(path):
    path.write_text(
        EXAMPLE
        + "zones:\n  - {name: a, polygon: &p [[5, -2], [7, -2], [7, -1]], dwell_s: 5}\n  - {name: b, polygon: *p}\n"
    )
    saved(path, lambda draft: shape(draft, "a")["corners"][0].update(ground=[4, -2]))
    assert [(zone.polygon[0], zone.dwell_s) for zone in load_site(path).zones] == [((4, -2), 5), ((5, -2), 30)]


def test_an_invalid_draft_is_not_saved(path):
    with pytest.raises(InputError, match="crosses itself"):
        saved(path, lambda draft: (corners := draft["shapes"][0]["corners"]).append(corners.pop(2)))
    assert path.read_text() == EXAMPLE and list(path.parent.iterdir()) == [path]


def test_a_corner_above_the_horizon_is_named_as_such(path):
    editor = edited(path, lambda draft: shape(draft, "north")["corners"][0].update(pixel=[640, -900]))
    assert [(each["subject"], each["message"]) for each in editor.review.findings] == [("Crossing north", UNPLACED)]


def test_a_comment_keeps_to_its_own_shape(path):
    path.write_text(EXAMPLE + ZONES)
    after = saved(path, lambda draft: (draft["shapes"].remove(shape(draft, "a")), shape(draft, "b").update(name="c")))
    assert after.endswith("zones:\n  # the shop\n  - name: c  # of b\n    polygon: [[5, -3], [7, -3], [7, -2]]\n")
    assert "of a" not in after


def test_a_change_made_meanwhile_survives(path):
    editor = edited(path, lambda draft: draft["shapes"].append(ZONE))
    path.write_text(EXAMPLE.replace("localhost", "broker").replace("fps: 10", "fps: 5  # by hand"))
    assert editor.changed_on_disk
    editor.save()
    site = load_site(path)
    assert (site.mqtt.host, site.camera.fps, len(site.zones)) == ("broker", 5, 1) and "# by hand" in path.read_text()


def test_a_login_does_not_follow_the_source_to_another_server(path):
    path.write_text(EXAMPLE.replace("source: picamera2", "source: rtsp://a.example/1\n  username: me\n  password: x"))
    links = Editor(path).links
    assert links[links.changed(0, {"source": "rtsp://a.example/2"})]["username"] == "me"
    assert links[links.changed(0, {"source": "rtsp://b.example/2"})] == {"source": "rtsp://b.example/2"}


def test_a_new_file_with_a_password_is_not_for_everyone(path, tmp_path):
    editor, draft = Editor(tmp_path / "new.yaml"), Editor(path).draft.model_dump()
    login = {"source": "rtsp://a.example/1", "username": "me", "password": "a #b: c"}
    draft["cameras"][0]["link"] = editor.links.changed(None, login)
    editor.edit(draft)
    assert editor.save() is None and not editor.path.stat().st_mode & stat.S_IRWXO
    assert load_site(editor.path).camera.password.get_secret_value() == "a #b: c"


@pytest.mark.parametrize("typed", [[8, 1], [800, -1]])
def test_the_wrong_point_is_measured_against_the_others(path, typed):
    path.write_text(EXAMPLE.replace("[8, -1]", str(typed)))
    told = Editor(path).review.told()
    assert told["cameras"][0]["suspects"][0] == 5 and "probably wrong" in str(told["findings"])
    errors_cm = told["cameras"][0]["errors_cm"]
    assert errors_cm.pop(5) > 190 and max(errors_cm.values()) < 8


@pytest.mark.parametrize("axis", "xy")
@pytest.mark.parametrize("index", range(7))
def test_a_slip_of_a_metre_is_marked(path, index, axis):
    editor = edited(path, lambda draft: marks(draft)[index].update({axis: marks(draft)[index][axis] + 1}))
    assert index in fit_of(editor.draft.cameras[0], path).suspects
    assert fit_of(Editor(path).draft.cameras[0], path).suspects == []


def test_a_second_camera_makes_a_list_and_loses_nothing(path):
    path.write_text(EXAMPLE.replace("  fps: 10", "  fps: 10\n  transport: tcp  # the link drops packets"))
    before, text = load_site(path), path.read_text()

    def add(draft):
        draft["cameras"][0]["name"] = "pole"
        points = [mark | {"origin": None} for mark in marks(draft)]
        draft["cameras"].append({"id": 1, "name": "mast", "image_size": [1280, 720], "marks": points})

    after, views = saved(path, add), load_site(path).views
    assert all(comment in after for comment in re.findall("#.*", text))
    for key in ("camera", "calibration", "crossings", "area"):
        assert views["pole"].model_dump()[key] == before.model_dump()[key]
    assert [[each.name for each in view.occluders] for view in views.values()] == [["cabinet", "sign"], ["cabinet"]]

    path.write_text(after := after.replace("name: mast", "name: mast\n    detector: {model: yolox-s}"))
    assert not Editor(path).unsaved
    assert saved(path, lambda draft: draft["cameras"][1].update(name="far")) == after.replace(": mast", ": far")


def test_a_real_junction_is_saved_as_it_was(data, path):
    path.write_text(before := (data / "junction" / "crossroads" / "site.yaml").read_text())
    assert saved(path, lambda draft: draft.update(site="other")) == before.replace(": crossroads", ": other")
