import random

import pytest
from paho.mqtt.client import MQTTMessageInfo

from edge.rules.events import new_event
from edge.sinks.mqtt.outbox import INTENT_LIFE_S, Outbox
from edge.sinks.state import Retained
from tests.mqtt.unit import IDLE, numbered


class Wire:
    def __init__(self):
        self.in_flight, self.arrived = [], []

    def send(self, event):
        self.in_flight.append((event, MQTTMessageInfo(1)))
        return self.in_flight[-1][1]

    def acknowledge(self, count=None):
        for event, receipt in self.in_flight[:count]:
            self.arrived.append(event)
            receipt._set_as_published()
        del self.in_flight[:count]


def test_a_full_outbox_drops_the_oldest_and_counts_them():
    outbox, wire = Outbox(capacity=3), Wire()
    for event in numbered(5):
        outbox.put(event, 0)
    outbox.drain(lambda event: None, 1)
    outbox.drain(wire.send, 1)
    wire.acknowledge()
    assert ([event["t"] for event in wire.arrived], outbox.dropped) == ([2, 3, 4], 2)


@pytest.mark.parametrize("seed", range(10))
def test_whatever_the_outages_each_event_arrives_in_order_or_is_counted(seed):
    chance, outbox, wire, up = random.Random(seed), Outbox(capacity=40), Wire(), True

    def send(event):
        assert event["type"] != "intent" or now_s - event["t"] <= INTENT_LIFE_S
        return wire.send(event) if up else None

    for now_s in range(1000):
        outbox.put(new_event(chance.choice(["intent", "zone_left"]), now_s), now_s)
        if chance.random() < 0.03:
            up, wire.in_flight = not up, []
            outbox.recall()
        wire.acknowledge(chance.randrange(3))
        outbox.drain(send, now_s)
        assert len(outbox) <= 40
    times = [event["t"] for event in wire.arrived]
    assert times == sorted(set(times))
    assert len(times) + len(outbox) + outbox.dropped + outbox.expired == 1000
    assert outbox.dropped and outbox.expired


@pytest.mark.parametrize(
    ("change", "news"),
    [({}, False), ({"longest_wait_s": 9}, False), ({"clear_in_s": 3.5}, False), ({"call": True}, True)]
    + [({"clear_in_s": clear_in_s}, True) for clear_in_s in (4.5, 0, None)],
)
def test_only_what_a_controller_must_act_on_goes_ahead_of_the_heartbeat(change, news):
    retained, state = Retained(), {**IDLE, "clear_in_s": 4.0}
    retained.message(state, 0)
    assert retained.is_news(state | change) is news
