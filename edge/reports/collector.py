"""The connection to the broker. A message is acknowledged only once it is on the disk, so a crash loses none."""

import logging
import select
import sqlite3
import ssl
import threading
import time
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode

from edge import InputError
from edge.config.mqtt import MqttConfig
from edge.reports import database
from edge.reports.ledger import Ledger
from edge.reports.messages import complaint
from edge.reports.timeline import Timeline
from edge.sinks.mqtt.security import secure

log = logging.getLogger(__name__)

# At QoS 0 the broker keeps no heartbeats for an absent collector, which leaves its queue to the events.
TOPICS = [
    ("kerbwatch/+/events/+", 1),
    ("kerbwatch/+/status", 1),
    ("kerbwatch/+/health", 0),
    ("kerbwatch/+/crossing/+", 0),
]
KEEPALIVE_S, RETRY_S = 5, 1.0
TURN_S = 0.25
GATHER_S = 0.02  # messages cost less in batches
MAX_BATCH = 2000
WINDOW = 15  # Mosquitto sends no more events while 20 are unacknowledged
ACKNOWLEDGE_S, SAVE_S = 0.25, 5.0


class Collector:
    def __init__(self, db: sqlite3.Connection, config: MqttConfig, keep_days: float) -> None:
        self._db, self._config, self._keep_s = db, config, keep_days * database.DAY_S
        self._ledger = Ledger(db)
        self._listening = Timeline(db, database.COLLECTOR, database.WHOLE_UNIT)
        self._inbox: list[MQTTMessage] = []
        self._unacknowledged: list[MQTTMessage] = []
        self._subscribed, self._refusal = False, ""
        self._saved_s = time.monotonic()

    def run(self, stop: threading.Event) -> None:
        """Until `stop`, or an error of the database."""
        reported = ""
        while not stop.is_set():
            trouble = self._converse(stop)
            self._listening.end(time.time())
            self._save()
            if not stop.is_set() and (trouble != reported or self._subscribed):
                log.warning("the broker at %s:%d %s; trying again", self._config.host, self._config.port, trouble)
            reported = trouble
            stop.wait(RETRY_S)

    def _converse(self, stop: threading.Event) -> str:
        """Serve one connection, and return why it ended. What it leaves unacknowledged comes again on the next."""
        self._subscribed, self._refusal, self._unacknowledged = False, "", []
        client = Client(
            CallbackAPIVersion.VERSION2,
            database.client_id(self._db),
            clean_session=False,
            reconnect_on_failure=False,
            manual_ack=True,
        )
        client.on_connect, client.on_subscribe = self._on_connect, self._on_subscribe
        client.on_message = lambda _client, _data, message: self._inbox.append(message)
        try:
            secure(client, self._config)
            client.connect(self._config.host, self._config.port, KEEPALIVE_S)
        except (OSError, InputError) as error:
            return f"cannot be reached ({getattr(error, 'strerror', None) or error})"
        while not (stop.is_set() or self._refusal) and self._turn(client):
            pass
        client.disconnect()
        return self._refusal or ("dropped the connection" if self._subscribed else "does not accept the connection")

    def _turn(self, client: Client) -> bool:
        """False once the connection has ended."""
        heard = self._receive(client)
        now_s, messages, self._inbox = time.time(), self._inbox, []
        if heard and self._subscribed:
            self._listening.beat(now_s, database.WATCHING, 3 * KEEPALIVE_S, now_s)
        for message in messages:
            self._store(message, now_s)
        waiting = self._unacknowledged
        in_haste = len(waiting) >= WINDOW or len(messages) >= MAX_BATCH
        if waiting and (in_haste or time.monotonic() - waiting[0].timestamp >= ACKNOWLEDGE_S):
            self._db.commit()
            while waiting:
                message = waiting.pop(0)
                client.ack(message.mid, message.qos)
        if time.monotonic() - self._saved_s >= SAVE_S:
            self._save()
        if not in_haste:
            time.sleep(GATHER_S)
        return client.loop_write() == client.loop_misc() == MQTTErrorCode.MQTT_ERR_SUCCESS

    def _receive(self, client: Client) -> bool:
        """Whether the broker sent anything, be it only the answer to a ping."""
        if (sock := client.socket()) is None:
            return False
        decrypted = isinstance(sock, ssl.SSLSocket) and sock.pending()
        if not (decrypted or select.select([sock], [], [], TURN_S)[0]):
            return False
        for count in range(MAX_BATCH):  # paho reads one packet at a time
            if client.loop_read() != MQTTErrorCode.MQTT_ERR_SUCCESS or len(self._inbox) <= count:
                break
        return client.is_connected()

    def _store(self, message: MQTTMessage, now_s: float) -> None:
        topic = ""
        try:
            topic = message.topic
            self._ledger.hear(topic, bytes(message.payload), message.retain, now_s)
        except ValueError as error:  # acknowledged all the same, or it would come for ever
            log.warning("passing over a message on %r: %s", topic[:200], complaint(error))
        if message.qos:
            self._unacknowledged.append(message)

    def _save(self) -> None:
        now_s, self._saved_s = time.time(), time.monotonic()
        self._ledger.save(now_s)
        self._listening.save(now_s)
        database.prune(self._db, now_s - self._keep_s)
        self._db.commit()

    def _on_connect(self, client: Client, _data: Any, flags: Any, reason: Any, _properties: Any) -> None:
        if reason.is_failure:
            self._refusal = f"refuses the connection ({reason})"
            return
        if not flags.session_present and self._db.execute("SELECT 1 FROM units").fetchone():
            log.warning(
                "the broker has forgotten this collector, and any events meanwhile: set 'persistence true' there"
            )
        client.subscribe(TOPICS)

    def _on_subscribe(self, _client: Client, _data: Any, _mid: int, reasons: list[Any], _properties: Any) -> None:
        if any(reason.is_failure for reason in reasons):
            self._refusal = "refuses the subscription: let this user read kerbwatch/#"
        else:
            self._subscribed = True
            log.info("collecting from the broker at %s:%d", self._config.host, self._config.port)
