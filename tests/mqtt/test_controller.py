import itertools
import json
import signal
import subprocess
import sys

import pytest

from examples import controller
from tests.support.broker import PATIENCE_S, wait_until


def state(**fields):
    return json.dumps({"call": False, "reason": "none", "on_crossing": 0, "valid_for_s": 3, **fields})


def phases(capsys, seconds, payload_at):
    """When each line is printed, given what is heard at each time."""
    light, lines = controller.Signal("north", 0), []
    for half_seconds in range(2 * seconds):
        now_s = half_seconds / 2
        if payload := payload_at(now_s):
            light.demand.hear(payload.encode(), False, now_s)
        light.tick(now_s)
        lines += [(now_s, line.split(": ")[1]) for line in capsys.readouterr().out.splitlines()]
    return lines


def test_a_call_gets_a_walk_phase_and_the_clearance_waits_for_the_last_person(capsys):
    lines = phases(capsys, 30, lambda t: state(call=5 <= t < 8, reason="waiting", on_crossing=int(7 <= t < 14)))
    assert [text for _, text in lines].count("WALK") == 1
    assert {(5, "CALL (waiting)"), (6.5, "WALK"), (8, "no call")} < set(lines)
    assert lines[-1] == (14, "traffic has green")


def test_silence_is_a_call_with_the_longest_clearance(capsys):
    lines = phases(capsys, 24, lambda t: state() if t <= 5 else None)
    assert lines[1] == (8, "CALL (no word from Kerbwatch)")
    assert lines[-1][0] - lines[-2][0] == controller.MAX_CLEARANCE_S


def test_someone_who_drops_out_of_the_count_still_gets_the_time_that_their_pace_needs(capsys):
    def heard_at(t):
        return state(call=5 <= t < 8, **({"on_crossing": 1, "clear_in_s": 16 - t} if 7 <= t < 12 else {}))

    assert phases(capsys, 30, heard_at)[-1] == (16, "traffic has green")


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_on_a_real_broker_it_trusts_neither_a_retained_state_nor_an_offline_unit(broker, tmp_path, stop):
    broker.publish("kerbwatch/road/crossing/north", state(), retain=True)
    log = tmp_path / "log"
    command = [sys.executable, controller.__file__, "--broker", f"127.0.0.1:{broker.port}", "--site", "road"]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            wait_until(lambda: "north: CALL (no word" in log.read_text())
            broker.publish("kerbwatch/road/crossing/north", state(valid_for_s=10))
            wait_until(lambda: "north: no call" in log.read_text())
            broker.publish("kerbwatch/road/status", "offline")
            wait_until(lambda: log.read_text().count("north: CALL") == 2, timeout_s=8)
        finally:
            process.send_signal(stop)
        assert process.wait(PATIENCE_S) == 0
    assert "Traceback" not in log.read_text()


def test_it_tells_each_phase_at_once_and_repeats_it():
    told = []
    light = controller.Signal("north", 0, lambda name, phase: told.append((now_s, phase)))
    for now_s in (half_seconds / 2 for half_seconds in range(40)):
        light.tick(now_s)
    assert {(0, "traffic"), (5, "traffic"), (5.5, "walk"), (9.5, "clearance"), (17.5, "traffic")} < set(told)
    assert max(later - earlier for (earlier, _), (later, _) in itertools.pairwise(told)) == 1
