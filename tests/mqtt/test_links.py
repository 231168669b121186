"""Links that are slow, and brokers that only seem to listen."""

import contextlib
import signal
import time

from edge.sinks import state
from tests.support.broker import Cable


def test_a_slow_link_keeps_its_connections_and_says_no_stale_nobody(broker, start):
    with contextlib.closing(Cable(broker)) as cable:
        cable.delay_s = 1.15  # there and back takes longer than the keepalive
        heard, unit = broker.subscribe(), start(mqtt={"port": cable.port}).online()
        unit.until(lambda: len(heard.on("crossing/north")) > 3)
        assert not any(each["call"] for each in heard.payloads("crossing/north")) and not unit.publisher.alarms()
        cable.delay_s = 1.9
        unit.until(lambda: heard.payloads("crossing/north")[-1]["reason"] == "fault")
        assert unit.publisher.alarms() == [{"alarm": "slow_broker", "crossing": "north"}]
        cable.delay_s = 0
        unit.until(lambda: not heard.payloads("crossing/north")[-1]["call"])
        assert cable.connections == 2


def test_the_client_listens_on_no_address(start, monkeypatch):
    monkeypatch.setattr("socket.socket.listen", None)
    start().online()


def test_a_topic_that_the_broker_drops_is_an_alarm_until_it_is_mended(broker, start, tmp_path, monkeypatch, caplog):
    def allow(rules):
        (tmp_path / "acl").write_text(rules)
        broker.process.send_signal(signal.SIGHUP)

    monkeypatch.setattr(state, "HEARTBEAT_S", 0.05)
    allow("topic readwrite kerbwatch/#\n")
    broker.stop()
    broker.start(guarded=["allow_anonymous true", f"acl_file {tmp_path}/acl"])
    unit, until_s = start(mqtt={"port": broker.guarded_port}).online(), time.monotonic() + 2
    unit.until(lambda: unit.publisher.alarms() or time.monotonic() > until_s)
    assert not unit.publisher.alarms()
    allow("topic read kerbwatch/#\ntopic write kerbwatch/+/health\n")
    [alarm] = unit.until(unit.publisher.alarms)
    assert alarm["alarm"] == "not_delivered" and "crossing/north" in alarm["detail"]
    unit.until(lambda: "does not pass on" in caplog.text)
    allow("topic readwrite kerbwatch/#\n")
    unit.until(lambda: not unit.publisher.alarms())
