import copy
import random
import re
import stat
from pathlib import Path

import pytest

from edge import InputError
from edge.config import load_site
from edge.tools.setup.editor import Editor

EXAMPLE = (Path(__file__).parents[2] / "config" / "raspberry-pi.yaml").read_text()
ZONE = {"name": "no", "polygon": [[5, -2], [7, -2], [7, -1.5]]}


@pytest.fixture
def path(tmp_path):
    (tmp_path / "site.yaml").write_text(EXAMPLE)
    return tmp_path / "site.yaml"


def saved(path, change):
    editor = Editor(path)
    draft = copy.deepcopy(editor.draft)
    change(draft)
    editor.edit(draft)
    editor.save()
    assert not editor.unsaved
    return path.read_bytes().decode()


def comments(text):
    return re.findall(r"(?m)^ *(#.*)", text)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_what_was_changed_changes(path, newline):
    before = EXAMPLE.replace("  port: 1883", "  port: 01883\n  username: True\n  password: 1e3").replace("\n", newline)
    path.write_bytes(before.encode())
    path.chmod(0o600)
    after = saved(path, lambda draft: draft["occluders"][1].update(height=2.0))
    assert after == before.replace("height: 1.6", "height: 2")
    previous = path.with_name("site.yaml.previous")
    assert previous.read_bytes().decode() == before
    assert {stat.S_IMODE(each.stat().st_mode) for each in (path, previous)} == {0o600}
    assert sorted(path.parent.iterdir()) == [path, previous]


def test_comments_outlive_any_edits(path):
    rng = random.Random(0)
    changes = [
        lambda draft: draft["occluders"] and draft["occluders"].pop(rng.randrange(len(draft["occluders"]))),
        lambda draft: draft["occluders"].insert(
            0, {"footprint": [[8, 9], [9, 9], [9, 10]], "height": rng.randint(1, 9)}
        ),
        lambda draft: draft["zones"].append(ZONE | {"name": f"{rng.random()}"}),
        lambda draft: draft["zones"].clear(),
        lambda draft: draft["calibration"]["points"].reverse(),
        lambda draft: draft["crossings"][0]["kerbs"].reverse(),
        lambda draft: draft.pop("area", None),
    ]
    for _ in range(12):
        after = saved(path, rng.choice(changes))
        assert sorted(comments(after)) == sorted(comments(EXAMPLE))
    assert "# topics start with" in after and "# its state is at" in after


def test_a_new_item_goes_above_the_next_sections_comment(path):
    after = saved(path, lambda draft: draft["calibration"]["points"].append({"pixel": [742, 441], "ground": [2, 0]}))
    assert "    - {pixel: [742, 441], ground: [2, 0]}\n\n# Where people are tracked" in after


@pytest.mark.parametrize("name", ["no", "null", "0123", "a: b", "[x]", "*x", "Hauptstraße", "it's"])
def test_a_name_is_saved_as_text(path, name):
    saved(path, lambda draft: draft["zones"].append(ZONE | {"name": name, "linger": True}))
    assert [(zone.name, zone.linger) for zone in load_site(path).zones] == [(name, True)]


@pytest.mark.parametrize(
    ("old", "new"), [("# A Rasp", "\ufeff---\n# A Rasp"), (": ", ":\t"), (", ", ",\t"), ("\n", "\t\n")]
)
def test_files_as_people_type_them_can_be_edited(path, old, new):
    path.write_bytes(EXAMPLE.replace(old, new).encode())
    saved(path, lambda draft: draft["zones"].append(ZONE))
    assert load_site(path).zones[0].name == "no"


def test_an_alias_keeps_its_value_when_its_anchor_is_moved(path):
    path.write_text(
        EXAMPLE
        + "zones:\n  - {name: a, polygon: &p [[5, -2], [7, -2], [7, -1]], dwell_s: 5}\n  - {name: b, polygon: *p}\n"
    )
    saved(path, lambda draft: draft["zones"][0]["polygon"].__setitem__(0, [4, -2]))
    assert [(zone.polygon[0], zone.dwell_s) for zone in load_site(path).zones] == [((4, -2), 5), ((5, -2), 30)]


def test_an_invalid_draft_is_not_saved(path):
    with pytest.raises(InputError, match="crosses itself"):
        saved(path, lambda draft: draft.update(area=[[0, 0], [4, 0], [0, 7], [4, 7]]))
    assert path.read_text() == EXAMPLE and list(path.parent.iterdir()) == [path]


def test_a_change_made_meanwhile_survives(path):
    editor = Editor(path)
    editor.edit(editor.draft | {"zones": [ZONE]})
    path.write_text(EXAMPLE.replace("port: 1883", "port: 1884").replace("fps: 10", "fps: 5"))
    editor.save()
    site = load_site(path)
    assert (site.mqtt.port, site.camera.fps, len(site.zones)) == (1884, 5, 1)


def test_a_login_does_not_follow_the_source_to_another_server(path):
    path.write_text(EXAMPLE.replace("source: picamera2", "source: rtsp://a.example/1\n  username: me\n  password: x"))
    editor = Editor(path)
    editor.choose_camera({"source": "rtsp://a.example/2"})
    assert editor.camera.username == "me"
    editor.choose_camera({"source": "rtsp://b.example/2"})
    assert editor.camera.username is editor.camera.password is None


def test_a_new_file_with_a_password_is_not_for_everyone(path, tmp_path):
    editor = Editor(tmp_path / "new.yaml")
    editor.choose_camera({"source": "rtsp://a.example/1", "username": "me", "password": "a #b: c"})
    editor.edit(Editor(path).draft)
    assert editor.save() is None and not editor.path.stat().st_mode & stat.S_IRWXO
    assert load_site(editor.path).camera.password.get_secret_value() == "a #b: c"


def test_the_wrong_point_is_measured_against_the_others(path):
    path.write_text(EXAMPLE.replace("[8, -1]", "[8, 1]"))
    review = Editor(path).review
    assert review["suspect"] == 5 and review["errors_cm"] == pytest.approx([0, 0, 0, 0, 0, 200, 0], abs=8)
