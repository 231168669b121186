"""paho's client, fit for a slow link and for a host with no loopback."""

import contextlib
import select
import socket
import ssl
import time
from collections import deque
from typing import Any

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode

# Mosquitto 2.0 gives up on a client after 1.5 of these, in whole seconds, but looks only every 6 s: 9 s at worst.
KEEPALIVE_S = 2
PING_S = KEEPALIVE_S / 2
PATIENCE_S = 10  # with each answer from the broker


class PatientClient(Client):
    """paho waits only one keepalive for an answer, and its loop is woken through a TCP connection to 127.0.0.1.

    So this has a loop of its own. paho has no public way to ping, whence the private methods.
    """

    def __init__(self, client_id: str) -> None:
        super().__init__(CallbackAPIVersion.VERSION2, client_id, reconnect_on_failure=False)
        self.connect_timeout = PATIENCE_S
        self._pings_s: deque[float] = deque()  # those not answered yet, oldest first
        self._pinged_s = 0.0
        self.round_trip_s = 0.0  # the last one, or the one under way if that is longer
        self._bell: tuple[socket.socket, ...] = ()  # its ends: to hear, and to ring
        self.on_socket_open = _send_at_once
        self.on_socket_register_write = _ring  # with this set, paho writes only on the thread in `turn`

    def open(self, host: str, port: int) -> None:
        self._bell = socket.socketpair()
        for end in self._bell:
            end.setblocking(False)
        self.connect(host, port, PATIENCE_S)  # paho 2.1 allows the TLS handshake one keepalive

    def close(self) -> None:
        for sock in filter(None, (self.socket(), *self._bell)):
            sock.close()

    def turn(self, timeout_s: float) -> bool:
        """Send and receive. False once the connection has ended, and a TimeoutError if the broker is silent."""
        if (sock := self.socket()) is None:
            return False
        now_s = time.monotonic()
        if now_s - self._pinged_s >= PING_S:  # from before the broker accepts us, since its own wait starts then
            self._pinged_s = now_s
            self._pings_s.append(now_s)
            self._send_pingreq()
        if self._pings_s:
            self.round_trip_s = max(self.round_trip_s, now_s - self._pings_s[0])
            if now_s - self._pings_s[0] > PATIENCE_S:
                raise TimeoutError
        decrypted = isinstance(sock, ssl.SSLSocket) and sock.pending() > 0
        wait_s = 0 if decrypted else min(timeout_s, self._pinged_s + PING_S - now_s)
        readable, _, _ = select.select([sock, self._bell[0]], [sock] * self.want_write(), [], wait_s)
        if self._bell[0] in readable:
            self._bell[0].recv(4096)
        if (decrypted or sock in readable) and self.loop_read() != MQTTErrorCode.MQTT_ERR_SUCCESS:
            return False
        return self.loop_write() == MQTTErrorCode.MQTT_ERR_SUCCESS

    def _send_connect(self, keepalive: int) -> MQTTErrorCode:
        self._pinged_s = time.monotonic()
        return super()._send_connect(KEEPALIVE_S)

    def _handle_pingresp(self) -> MQTTErrorCode:
        if self._pings_s:
            self.round_trip_s = time.monotonic() - self._pings_s.popleft()
        return super()._handle_pingresp()


def _ring(client: Any, _data: Any, _sock: Any) -> None:
    with contextlib.suppress(OSError):  # it is ringing already, or the connection is over
        client._bell[1].send(b"!")


def _send_at_once(_client: Client, _data: Any, sock: Any) -> None:
    """Nagle's algorithm would hold an event back until the message before it was acknowledged, 40 ms or more."""
    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
