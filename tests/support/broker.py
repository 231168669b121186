"""A real Mosquitto on a free loopback port, and `mosquitto_sub` to listen to it."""

import contextlib
import getpass
import json
import os
import select
import shutil
import socket
import subprocess
import threading
import time
from collections import deque
from typing import NamedTuple

import pytest

PATIENCE_S = 60  # only a failing test waits this long


def wait_until(condition, tick=lambda: None, timeout_s=PATIENCE_S):
    """The first true value of `condition()`, calling `tick` before each try."""
    deadline_s = time.monotonic() + timeout_s
    while True:
        tick()
        if value := condition():
            return value
        assert time.monotonic() < deadline_s, "timed out"
        time.sleep(0.01)


def free_port():
    with socket.socket() as sock:
        sock.bind(("127.0.0.1", 0))
        return sock.getsockname()[1]


def _program(name):
    path = shutil.which(name, path=os.environ["PATH"] + os.pathsep + "/usr/sbin")
    return path or pytest.skip(f"needs {name}: apt install mosquitto mosquitto-clients")


class Message(NamedTuple):
    topic: str
    qos: int
    retained: bool
    text: str

    @property
    def json(self):
        return json.loads(self.text)


class Subscriber:
    """Hears kerbwatch/ and homeassistant/. It is subscribed, and has all that was retained, once it is constructed."""

    def __init__(self, broker):
        self.messages = []
        self._broker, self._marks = broker, set()
        command = [_program("mosquitto_sub"), *broker.address, "-q", "1", "-F", "%t\t%q\t%r\t%p"]
        self._process = subprocess.Popen(
            [*command, "-t", "kerbwatch/#", "-t", "homeassistant/#", "-t", "mark"],
            stdout=subprocess.PIPE,
            errors="replace",
        )
        threading.Thread(target=self._read, daemon=True).start()
        self.catch_up()

    def catch_up(self):
        """Wait for all that the broker has accepted so far."""
        mark = str(time.monotonic_ns())
        wait_until(lambda: mark in self._marks, lambda: self._broker.publish("mark", mark))

    def on(self, suffix):
        """The messages on one topic under the site's prefix, or under `suffix` if it ends in a slash."""
        ours = [message for message in list(self.messages) if message.topic.startswith("kerbwatch/")]
        topics = [(message, message.topic.split("/", 2)[2]) for message in ours]
        return [
            message for message, topic in topics if topic == suffix or (suffix[-1] == "/" and topic.startswith(suffix))
        ]

    def payloads(self, suffix):
        return [message.json for message in self.on(suffix) if message.text]  # an empty one clears a topic

    def close(self):
        self._process.kill()
        self._process.wait()

    def _read(self):
        with self._process.stdout as lines:
            for line in lines:
                topic, *fields = line.rstrip("\n").split("\t", 3)
                if not fields:  # the rest of a payload of several lines
                    continue
                qos, retained, text = fields
                if topic == "mark":
                    self._marks.add(text)
                else:
                    self.messages.append(Message(topic, int(qos), retained == "1", text))


class Broker:
    def __init__(self, folder):
        self.port = free_port()
        self.guarded_port = free_port()
        self.address = ["-h", "127.0.0.1", "-p", str(self.port)]
        self._config = folder / "mosquitto.conf"
        self._subscribers = []
        self.process = None

    def start(self, anonymous=True, guarded=()):
        """`guarded` holds the settings of a second listener, on `guarded_port`."""
        lines = [f"user {getpass.getuser()}", "per_listener_settings true", "set_tcp_nodelay true"]
        if guarded:
            lines += [f"listener {self.guarded_port} 127.0.0.1", *guarded]
        lines += [f"listener {self.port} 127.0.0.1", f"allow_anonymous {str(anonymous).lower()}"]
        self._config.write_text("\n".join(lines) + "\n")
        self.process = subprocess.Popen([_program("mosquitto"), "-c", self._config], stderr=subprocess.DEVNULL)
        wait_until(self._listening)

    def stop(self):
        """Kill it, and with it all that was retained."""
        while self._subscribers:
            self._subscribers.pop().close()
        if self.process:
            self.process.kill()
            self.process.wait()

    def subscribe(self):
        self._subscribers.append(Subscriber(self))
        return self._subscribers[-1]

    def publish(self, topic, text, retain=False):
        command = [_program("mosquitto_pub"), *self.address, "-q", "1", "-t", topic, "-m", text]
        subprocess.run(command + ["-r"] * retain, check=True, timeout=PATIENCE_S)

    def logins(self, username, password):
        """The settings that admit only this user."""
        path = self._config.with_name("logins")
        subprocess.run([_program("mosquitto_passwd"), "-c", "-b", path, username, password], check=True)
        return ["allow_anonymous false", f"password_file {path}"]

    def _listening(self):
        assert self.process.poll() is None, "mosquitto did not start"
        with socket.socket() as sock:
            return sock.connect_ex(("127.0.0.1", self.port)) == 0


class Cable:
    """A loopback relay to the broker. While it is cut, bytes vanish and neither end hears of a close.

    Bytes take `delay_s` each way.
    """

    def __init__(self, broker):
        self.cut, self.delay_s, self.connections = False, 0.0, 0
        self._under_way = deque()
        self._broker, self._server = broker, socket.create_server(("127.0.0.1", 0))
        self.port = self._server.getsockname()[1]
        self._open = True
        self._thread = threading.Thread(target=self._forward, daemon=True)
        self._thread.start()

    def close(self):
        self._open = False
        self._thread.join()

    def _forward(self):
        peers = {}
        with self._server, contextlib.ExitStack() as sockets:
            while self._open:
                while self._under_way and self._under_way[0][0] <= time.monotonic():
                    _, sock, data = self._under_way.popleft()
                    with contextlib.suppress(OSError):
                        sock.sendall(data)
                for sock in select.select([self._server, *peers], [], [], 0.05)[0]:
                    if sock is self._server:
                        near = sockets.enter_context(sock.accept()[0])
                        if not self.cut:
                            far = sockets.enter_context(socket.create_connection(("127.0.0.1", self._broker.port)))
                            peers |= {near: far, far: near}
                            self.connections += 1
                    elif self.cut:
                        peers.pop(peers.pop(sock, None), None)
                    else:
                        self._pass_on(sock, peers)

    def _pass_on(self, sock, peers):
        with contextlib.suppress(OSError, KeyError):
            if data := sock.recv(65536):
                if self.delay_s or self._under_way:
                    self._under_way.append((time.monotonic() + self.delay_s, peers[sock], data))
                else:
                    peers[sock].sendall(data)
                return
        if other := peers.pop(sock, None):
            del peers[other]
            other.close()


@contextlib.contextmanager
def running_broker(folder):
    broker = Broker(folder)
    try:
        broker.start()
        yield broker
    finally:
        broker.stop()
