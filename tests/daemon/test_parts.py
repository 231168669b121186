"""Saving, metrics and supervision, without the waiting that a whole daemon needs."""

import json
import os
import socket
import threading
import time
import urllib.request
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

from edge import InputError
from edge.config import load_site
from edge.config.service import MetricsConfig
from edge.daemon import memory, storage, supervisor
from edge.daemon.memory import Memory
from edge.daemon.vitals import Vitals
from edge.detectors import DetectorFailed
from edge.pipeline import Pipeline
from edge.sinks import metrics
from edge.trust.faults import Fault
from edge.trust.verdict import Verdict
from tests.support.broker import free_port, wait_until
from tests.support.roadside import make_site
from trackers.arrays import Detections

STREET = Path(__file__).parents[2] / "edge" / "demo" / "street.yaml"
FIXTURES = Path(__file__).parents[1] / "recording" / "version-1"


def test_an_atomic_write_keeps_mode_and_link_and_a_failed_one_the_old_text(tmp_path, monkeypatch):
    real, link = tmp_path / "real", tmp_path / "link"
    storage.write_atomically(real, b"one")
    real.chmod(0o640)
    link.symlink_to(real)
    storage.write_atomically(link, b"two")
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o640
    monkeypatch.setattr(os, "fsync", lambda _: os.close(-1))
    with pytest.raises(OSError):
        storage.write_atomically(link, b"three")
    assert real.read_bytes() == b"two" and sorted(os.listdir(tmp_path)) == ["link", "real"]


def test_each_site_has_a_plain_file_name_of_its_own():
    stems = [storage.file_stem(name) for name in ("high-street", "High-Street", "..", "süd", "s_d", "路" * 64)]
    assert stems[0] == "high-street" and len({stem.lower() for stem in stems}) == 6
    assert all(stem.isascii() and "." not in stem for stem in stems)


def test_learned_state_of_version_1_still_opens():
    pipeline = Pipeline(load_site(FIXTURES / "site.yaml"))
    Memory(FIXTURES / "demo-street.json").start(pipeline)
    learned = pipeline.learned()
    assert (
        next(iter(learned["views"].values()))["picture"]["view"]["marks"]
        and learned["rules"]["crossings"]["main"]["cells"]
    )


@pytest.mark.parametrize(
    "text",
    [
        b"",
        b"\0" * 99,
        b"[]",
        b"[" * 9999,
        b'{"format":"kerbwatch-learned","version":3}',
        b'{"format":"kerbwatch-learned","version":2,"learned":{}}',
    ]
    + [b'{"format":"kerbwatch-learned","version":1,"learned":%s}' % x for x in (b"3", b'{"rules":1,"sight":[]}')],
)
def test_damaged_state_is_passed_over(tmp_path, text):
    (tmp_path / "state.json").write_bytes(text)
    pipeline = Pipeline(make_site(tmp_path))
    blank = pipeline.learned()
    Memory(tmp_path / "state.json").start(pipeline)
    assert pipeline.learned() == blank


def test_a_day_has_a_save_an_hour_and_none_if_nothing_was_learned(tmp_path, monkeypatch):
    pipeline, store, writes = Pipeline(make_site(tmp_path)), Memory(tmp_path / "state.json"), []
    monkeypatch.setattr(memory, "write_atomically", lambda _path, data: writes.append(json.loads(data)["learned"]))
    store.start(pipeline)
    for now_s in range(0, 86400, 5):
        pipeline.learned = lambda _held, at_s=now_s: min(at_s, 43200)
        store.save_if_due(now_s, frozenset())
        if store._saving:
            store._saving.result(60)
    assert writes == [*range(10, 43200, 3600), 43200]


def test_a_change_of_faults_is_saved_at_once_but_a_flickering_one_only_every_minute(tmp_path, monkeypatch):
    pipeline, store, writes = Pipeline(make_site(tmp_path)), Memory(tmp_path / "state.json"), []
    monkeypatch.setattr(memory, "write_atomically", lambda _path, data: writes.append(json.loads(data)["learned"]))
    store.start(pipeline)
    for now_s in range(150):
        pipeline.learned = lambda _held, at_s=now_s: at_s
        store.save_if_due(now_s, frozenset([Fault.COVERED] * (now_s % 6 >= 3)))
        if store._saving:
            store._saving.result(60)
    assert writes == [3, 66, 129]


def test_whoever_hides_is_on_disk_at_once_and_a_busy_kerb_costs_no_more_saves(tmp_path, monkeypatch):
    pipeline, store, writes = Pipeline(make_site(tmp_path)), Memory(tmp_path / "state.json"), []
    monkeypatch.setattr(memory, "write_atomically", lambda _path, data: writes.append(json.loads(data)["learned"]))
    store.start(pipeline)
    for now_s in range(1200):
        pipeline.learned = lambda held, at_s=now_s: [at_s, *held]
        store.save_if_due(now_s, frozenset(), {"north"} if 50 <= now_s <= 650 and now_s % 50 == 0 else set())
        if store._saving:
            store._saving.result(60)
    assert writes == [[10], [50, "north"], [950]]


class Flaky:
    backend = "flaky"

    def __init__(self, *behaviours):
        self.behaviours = list(behaviours)

    def warm(self):
        pass

    def detect(self, image, t_s, expected):
        self.behaviours.pop(0)()
        return Detections(np.zeros((1, 4)), np.array([t_s]))


def test_one_error_or_one_slow_look_does_not_cost_the_detector_and_a_late_answer_is_dropped(monkeypatch):
    monkeypatch.setattr(supervisor, "DEADLINE_S", 0.0)
    monkeypatch.setattr(supervisor, "ABANDON_S", 600)
    monkeypatch.setattr(supervisor, "create_detector", None)
    gate = threading.Event()
    detector = supervisor.Supervised(None, Flaky(lambda: 1 / 0, gate.wait, int))
    for t_s in (1, 2, 3):
        with pytest.raises(DetectorFailed):
            detector.detect(None, t_s, None)
    monkeypatch.setattr(supervisor, "DEADLINE_S", 60)
    gate.set()
    wait_until(lambda: not detector._worker.answers.empty())
    assert detector.detect(None, 4, None).scores == [4]
    detector.close()


def test_detectors_that_all_hang_end_the_process_before_they_fill_the_memory(monkeypatch):
    gate, made = threading.Event(), []
    for name in ("DEADLINE_S", "ABANDON_S", "REMAKE_EVERY_S"):
        monkeypatch.setattr(supervisor, name, 0.001)
    monkeypatch.setattr(supervisor, "create_detector", lambda site: made.append(site) or Flaky(gate.wait))
    detector = supervisor.Supervised(None, Flaky(gate.wait))
    with pytest.raises(supervisor.DetectorStuck):
        while True:
            with pytest.raises(DetectorFailed):
                detector.detect(None, 0, None)
            time.sleep(0.001)
    assert len(made) == supervisor.MAX_HUNG - 1
    gate.set()


@pytest.mark.parametrize(("dropped", "crowded", "overloaded"), [(1, 1, False), (9, 0, True), (0, 9, True)])
def test_overload_is_many_dropped_or_crowded_frames(dropped, crowded, overloaded):
    vitals = Vitals(0)
    for number in range(50):
        vitals.count_frame(0.01, number < crowded)
    assert vitals.figures(5, dropped)["overloaded"] is overloaded
    assert vitals.figures(10, dropped)["overloaded"] is False


def test_metrics_keep_text_as_text_and_do_not_speak_for_a_hung_loop(monkeypatch, tmp_path):
    served, config, name = metrics.Metrics(), MetricsConfig(port=free_port()), 'a "b" \\ ü'
    served.serve(config)

    def scrape():
        with urllib.request.urlopen(f"http://127.0.0.1:{config.port}/metrics") as reply:
            families = text_string_to_metric_families(reply.read().decode())
        samples = (sample for family in families for sample in family.samples if sample.value)
        return {sample.name.removeprefix("kerbwatch_"): sample for sample in samples}

    assert "ok" not in scrape() and served._server.server_address[0] == "127.0.0.1"
    said = {"events": [{"type": "intent"}] * 2, "states": {f"crossing/{name}": {"call": True, "waiting": 3}}}
    said |= {"verdict": Verdict(frozenset(), {}), "vitals": {"backend": "hailo", "latency_ms": 20}}
    served.write(replace(Pipeline(make_site(tmp_path, site=name)).last_word(), **said))
    monkeypatch.setattr(metrics, "VALID_FOR_S", 600)
    now = scrape()
    assert now["crossing_waiting"].labels == {"site": name, "crossing": name}
    assert [now[key].value for key in ("ok", "crossing_waiting", "events_total", "latency_seconds")] == [1, 3, 2, 0.02]

    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="already in use"):
        served.serve(MetricsConfig(port=taken.getsockname()[1]))
    monkeypatch.setattr(metrics, "VALID_FOR_S", 0)
    assert scrape().keys().isdisjoint({"ok", "crossing_waiting"})
    served.serve(None)
