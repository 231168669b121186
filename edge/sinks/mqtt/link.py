"""One connection to the broker, with its one will. paho's thread only sets flags here; the caller's does the rest."""

import logging
import threading
from collections import deque
from typing import Any

from paho.mqtt.client import Client, ConnectFlags, DisconnectFlags
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode

log = logging.getLogger(__name__)

KEEPALIVE_S = 5  # the broker sends the will after one and a half of these
RETRY_MIN_S, RETRY_MAX_S = 1, 4
GOODBYE_S = 0.3
RIVALRY_DROPS, RIVALRY_WINDOW_S = 4, 30.0


class Link:
    def __init__(self, host: str, port: int, client_id: str, will_topic: str, will_payload: str) -> None:
        self._address = f"{host}:{port}"
        self._session = 0  # counts accepted connections
        self._down = threading.Event()
        self._down.set()
        self._closing = False
        self._complaint = ""
        self._unacknowledged: set[int] = set()
        self._sent: deque[int] = deque()
        self._seen_session = 0
        self._connects_s: deque[float] = deque(maxlen=RIVALRY_DROPS)

        client = self._client = Client(CallbackAPIVersion.VERSION2, client_id)
        client.suppress_exceptions = True  # or an error in a callback ends the network thread, unnoticed
        client.on_connect, client.on_connect_fail = self._on_connect, self._on_connect_fail
        client.on_disconnect, client.on_publish = self._on_disconnect, self._on_publish
        client.reconnect_delay_set(RETRY_MIN_S, RETRY_MAX_S)
        client.will_set(will_topic, will_payload, qos=1, retain=True)
        client.connect_async(host, port, KEEPALIVE_S)
        client.loop_start()

    @property
    def connected(self) -> bool:
        return not self._down.is_set()

    def poll(self, now_s: float) -> bool:
        """True once for each new connection, on which the caller must resend all that is retained."""
        self._client.loop_start()  # does nothing unless the network thread has died
        self.in_flight()  # or reports of sent messages would pile up while there are no events
        if not self.connected or self._seen_session == self._session:
            return False
        self._seen_session = self._session
        self._connects_s.append(now_s)
        if len(self._connects_s) == RIVALRY_DROPS and now_s - self._connects_s[0] < RIVALRY_WINDOW_S:
            self._complain("keeps dropping us: is a second kerbwatch running this site on this device?")
        else:
            self._complaint = ""
            log.info("connected to the broker at %s", self._address)
        return True

    def in_flight(self) -> int:
        """How many QoS 1 messages the broker has yet to acknowledge. paho resends them after a reconnection."""
        while self._sent:
            self._unacknowledged.discard(self._sent.popleft())
        return len(self._unacknowledged)

    def publish(self, topic: str, payload: str, *, qos: int, retain: bool) -> bool:
        """False if the message was not taken. Nothing is taken while offline, since paho's queue knows no expiry."""
        if not self.connected:
            return False
        info = self._client.publish(topic, payload, qos, retain)
        if qos == 0:
            return info.rc == MQTTErrorCode.MQTT_ERR_SUCCESS
        if info.rc == MQTTErrorCode.MQTT_ERR_QUEUE_SIZE:
            return False
        self._unacknowledged.add(info.mid)  # even after "no connection", paho has kept it
        return True

    def close(self) -> None:
        """The network thread is left to end by itself: joining it would wait out a connection attempt."""
        self._closing = True
        self._client.disconnect()
        self._down.wait(GOODBYE_S)

    def _on_connect(self, _client: Client, _data: Any, _flags: ConnectFlags, reason: ReasonCode, _props: Any) -> None:
        if reason.is_failure:
            self._complain(f"refuses the connection ({reason}); trying again")
        elif self._closing:
            self._client.disconnect()
        else:
            self._session += 1
            self._down.clear()

    def _on_connect_fail(self, _client: Client, _data: Any) -> None:
        self._complain("cannot be reached; trying again")

    def _on_disconnect(self, _client: Client, _data: Any, _flags: DisconnectFlags, _why: Any, _props: Any) -> None:
        if not self._complaint:
            self._complain("dropped the connection; trying again")
        self._down.set()

    def _on_publish(self, _client: Client, _data: Any, mid: int, _reason: Any, _props: Any) -> None:
        self._sent.append(mid)

    def _complain(self, complaint: str) -> None:
        if complaint != self._complaint and not self._closing:
            log.warning("the broker at %s %s", self._address, complaint)
        self._complaint = complaint
