"""One connection to the broker, with its one will, kept up by a thread of its own."""

import logging
import ssl
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from paho.mqtt.client import MQTTMessage, MQTTMessageInfo
from paho.mqtt.enums import MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode

from edge import InputError
from edge.config.mqtt import MqttConfig
from edge.sinks.mqtt.client import PatientClient
from edge.sinks.mqtt.security import secure

log = logging.getLogger(__name__)

TURN_S = 0.5
RETRY_MIN_S, RETRY_MAX_S = 0.5, 4.0
GOODBYE_S = 1.0
RIVALRY_DROPS, RIVALRY_WINDOW_S = 4, 30.0

Receipt = MQTTMessageInfo


def delivered(receipt: Receipt) -> bool:
    """Whether the broker has acknowledged a QoS 1 message."""
    return receipt.rc == MQTTErrorCode.MQTT_ERR_SUCCESS and receipt.is_published()


class Link:
    """Each connection gets a new paho client, since an old one would resend what was in flight, however stale."""

    def __init__(
        self,
        config: MqttConfig,
        client_id: str,
        will_topic: str,
        will: Callable[[], str],
        *,
        hear: Callable[[MQTTMessage], None] | None = None,
        hung_after_s: float = float("inf"),
    ) -> None:
        """`will` and `hear` run on the link's thread. With no `poll` for `hung_after_s`, the link says its will."""
        self._config, self._client_id, self._hear = config, client_id, hear
        self._will_topic, self._will, self._hung_after_s = will_topic, will, hung_after_s
        self._accepted: PatientClient | None = None  # the thread's: the connection that is up
        self._polled: PatientClient | None = None  # the caller's: the connection that it knows of
        self._polled_s = time.monotonic()
        self._abandoned: PatientClient | None = None
        self._last_word: Receipt | None = None
        self._closing = threading.Event()
        self._connects_s: deque[float] = deque(maxlen=RIVALRY_DROPS)
        self.trouble = ""  # ends the sentence "the broker ..."; empty while all is well
        self._thread = threading.Thread(target=self._keep_up, name="mqtt", daemon=True)
        self._thread.start()

    @property
    def connected(self) -> bool:
        """A new connection counts once `poll` has reported it, so nothing overtakes the state that is resent."""
        return self._polled is not None and self._polled is self._accepted

    @property
    def round_trip_s(self) -> float:
        return self._polled.round_trip_s if self._polled else 0.0

    @property
    def flapping(self) -> bool:
        """Connections are accepted and do not last, as when two clients share one id."""
        return len(self._connects_s) == RIVALRY_DROPS and time.monotonic() - self._connects_s[0] < RIVALRY_WINDOW_S

    def poll(self, now_s: float) -> bool:
        """True once for each new connection, on which the caller must resend all that is retained."""
        known, self._polled, self._polled_s = self._polled, self._accepted, now_s
        return self._polled is not None and self._polled is not known

    def publish(self, topic: str, payload: str, *, qos: int, retain: bool) -> Receipt | None:
        """None while offline. A message lives no longer than the connection that took it."""
        return self._polled.publish(topic, payload, qos, retain) if self._polled and self.connected else None

    def subscribe(self, topics: list[str]) -> None:
        if self._polled:
            self._polled.subscribe([(topic, 0) for topic in topics])

    def unsubscribe(self, topics: list[str]) -> None:
        if self._polled:
            self._polled.unsubscribe(topics)

    def reconnect(self) -> None:
        self._abandoned = self._polled

    def close(self, last_word: str) -> None:
        """Leave `last_word` in the will's place. Unless the broker acknowledges it, the will stands."""
        self.poll(time.monotonic())
        self._closing.set()
        self._last_word = self.publish(self._will_topic, last_word, qos=1, retain=True)

    def wait_closed(self, timeout_s: float) -> None:
        if self._accepted:  # or this would wait out an attempt to connect
            self._thread.join(max(timeout_s, 0))

    def _keep_up(self) -> None:
        retry_s = RETRY_MIN_S
        while not self._closing.is_set():
            client = PatientClient(self._client_id)
            try:
                self.trouble = self._converse(client)
            except InputError as error:
                self.trouble = f"cannot be used: {error}"
            except ssl.SSLCertVerificationError as error:
                self.trouble = f"has a certificate that is not trusted ({error.verify_message})"
            except ssl.SSLError as error:
                self.trouble = f"fails the TLS handshake ({error.reason})"
            except OSError as error:
                self.trouble = f"cannot be reached ({error.strerror or 'timed out'})"
            except Exception as error:  # nothing may end this thread
                self.trouble = f"cannot be used ({type(error).__name__})"
                log.debug("the connection failed", exc_info=True)
            retry_s = RETRY_MIN_S if self._accepted else min(2 * retry_s, RETRY_MAX_S)
            self._accepted = None
            client.close()
            self._closing.wait(retry_s)

    def _converse(self, client: PatientClient) -> str:
        """Connect, and serve the connection for as long as it lasts. Returns why it ended."""
        refusals: list[ReasonCode] = []

        def on_connect(connected: Any, _data: Any, _flags: Any, reason: ReasonCode, _properties: Any) -> None:
            if reason.is_failure:
                refusals.append(reason)
            else:
                self._connects_s.append(time.monotonic())
                # Not `client`: in a cycle, it would keep its sockets until a full collection, which can be days off.
                self._accepted, self.trouble = connected, ""

        client.on_connect = on_connect
        client.on_message = lambda _client, _data, message: self._hear(message) if self._hear else None
        client.max_inflight_messages = 0  # the outbox has the window
        client.will_set(self._will_topic, self._will(), qos=1, retain=True)
        secure(client, self._config)
        client.open(self._config.host, self._config.port)
        self._serve(client)
        if refusals:
            return f"refuses the connection ({refusals[0]})"
        if self._accepted:
            return "dropped the connection"
        return "does not accept the connection: check mqtt.port, mqtt.tls and mqtt.cert_file"

    def _serve(self, client: PatientClient) -> None:
        reported_s = None
        while client.turn(TURN_S) and client is not self._abandoned:
            if self._closing.is_set():
                return self._say_goodbye(client)
            polled_s = self._polled_s
            if self._accepted and polled_s != reported_s and time.monotonic() - polled_s > self._hung_after_s:
                reported_s = polled_s  # this thread's pings would keep the broker from noticing
                client.publish(self._will_topic, self._will(), qos=1, retain=True)
        return None

    def _say_goodbye(self, client: PatientClient) -> None:
        deadline_s, leaving = time.monotonic() + GOODBYE_S, False
        while time.monotonic() < deadline_s and client.turn(0.01):
            if not leaving and self._last_word and delivered(self._last_word):
                leaving = True
                client.disconnect()  # which cancels the will
