"""`check` and `doctor`, given a bridge file."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from edge.bridge import doctor
from edge.bridge.config import BridgeConfig, Ntcip, Output
from edge.commands import main
from tests.bridge.rig import write_bridge
from tests.support.ntcip import COMMUNITY, DETECTORS

ROOT = Path(__file__).parents[2]
GOOD = """\
mqtt: {host: localhost, port: 1883}
ntcip: {host: controller.example, port: 161, community: secret}
crossings:
  - from: [high-street/north, library/south]
    phase: 4
    detector: 4
  - {from: [high-street/east], call_pin: 17, occupied_pin: 27, walk_pin: 5}
"""


def run(command, path):
    return CliRunner().invoke(main, [command, str(path)])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("host: controller.example, ", "", "2: ntcip.host: is required"),
        (", community: secret", "", "2: ntcip.community: is required, or community_file"),
        ("community:", "comunity:", "did you mean 'community'"),
        ("port: 161", "community_file: secret", "not both"),
        ("port: 161", "version: 3", "ntcip.community: has no use in SNMP version 3"),
        ("port: 161", "version: 2", "ntcip.version: Input should be '1', '2c' or '3'"),
        ("community: secret", "version: 3, username: u, auth_password: secret", "8 to 255 visible characters"),
        ("ntcip", "#", "5: crossings[0].phase: needs an 'ntcip' section"),
        ("- from:", "- form:", "4: crossings[0].form: unknown key; did you mean 'from'?"),
        ("library/south", "south", "4: crossings[0].from[1]: must be site/crossing"),
        ("library/south", "library/+", "cannot hold '+'"),
        ("[high-street/east]", "[]", "needs at least one site/crossing"),
        ("phase: 4", "phase: 0", "must be at least 1"),
        ("phase: 4", "", "6: crossings[0].detector: needs 'phase' too"),
        ("detector: 4", "detector: 4\n    occupied_detector: 4", "detector 4 has another job"),
        ("call_pin: 17, ", "", "needs 'phase' or 'call_pin'"),
        ("walk_pin: 5", "walk_pin: 17", "7: crossings[1].walk_pin: pin 17 is used twice"),
        ("walk_pin: 5", "pulse_pin: 22", "did you mean pulse_pin? Check the indentation"),
    ],
)
def test_a_mistake_is_named_at_its_line_without_the_secret(tmp_path, old, new, message):
    (path := tmp_path / "bridge.yaml").write_text(GOOD.replace(old, new))
    result = run("check", path)
    assert result.exit_code == 2 and message in result.output
    assert "secret" not in result.output.replace(str(tmp_path), "")


def test_check_and_doctor_load_no_vision_library(tmp_path, broker, agent, units):
    (good := tmp_path / "good.yaml").write_text(GOOD)
    units.say()
    for arguments in (["check", good], ["doctor", write_bridge(tmp_path, broker, agent)]):
        command = [sys.executable, "-X", "importtime", "-m", "edge", *arguments]
        imports = subprocess.run(command, check=True, capture_output=True, text=True).stderr
        assert "pydantic" in imports and not re.search(r"\b(numpy|cv2|numba|shapely|onnxruntime)\b", imports)


def test_the_manual_names_every_key():
    manual = (ROOT / "docs" / "bridge.md").read_text()
    keys = {field.alias or name for form in (BridgeConfig, Ntcip, Output) for name, field in form.model_fields.items()}
    assert {key for key in keys if key.removesuffix("_file") not in manual} == set()


def test_doctor_reads_the_controller_and_writes_nothing(tmp_path, broker, agent, units):
    units.say()
    (tmp_path / "community").write_text(COMMUNITY + "\r\n")
    agent.cabinet.objects |= {"3.3.0": 30, "2.7.1.4.4": 5}
    login = {"community": None, "community_file": "community"}
    crossings = [{"from": "road/north", "phase": 4, "detector": 4}]
    result = run("doctor", write_bridge(tmp_path, broker, agent, login, crossings=crossings))
    assert result.exit_code == 0, result.output
    for text in ("road/north is heard", "shows traffic, with 7 s of walk and 12 s", "held for 5 minutes", "call 30 s"):
        assert text in result.output
    assert not agent.cabinet.writes


def test_doctor_names_each_thing_to_mend(tmp_path, broker, agent, monkeypatch):
    monkeypatch.setattr(doctor, "LISTEN_S", 0.3)
    agent.cabinet.objects |= {"1.2.1.2.2": 0, "2.7.1.9.4": 1}
    del agent.cabinet.objects[DETECTORS + "2"]
    numbers = [{"phase": 2}, {"phase": 17}, {"phase": 4, "detector": 4, "occupied_detector": 9}]
    crossings = [{"from": "road/north", **each} for each in numbers]
    result = run("doctor", write_bridge(tmp_path, broker, agent, crossings=crossings))
    failures = "\n".join(line for line in result.output.splitlines() if line.startswith("FAIL"))
    for text in ("is not heard", "2 has no walk", "17 has no status", "version 03", "to phase 9", "neither presence"):
        assert text in failures

    result = run("doctor", write_bridge(tmp_path, broker, agent, {"community": "wrong-secret", "timeout_s": 0.2}))
    assert result.exit_code == 1 and "does not answer: check" in result.output and "secret" not in result.output
