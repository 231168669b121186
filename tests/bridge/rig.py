"""`kerbwatch bridge` as a process, and a stand-in for the units that it listens to."""

import json
import socket
import subprocess
import sys
import threading

import yaml
from paho.mqtt.client import CallbackAPIVersion, Client

from tests.support.broker import PATIENCE_S, wait_until
from tests.support.ntcip import COMMUNITY

IDLE = {"call": False, "reason": "none", "waiting": 0, "on_crossing": 0, "clear_in_s": 0, "needs_longer": False}
WAITING = {"call": True, "reason": "waiting", "waiting": 1}


def state(**fields):
    return json.dumps({**IDLE, "valid_for_s": 3, **fields})


def write_bridge(folder, broker, agent=None, ntcip=(), **rest):
    settings = {"mqtt": {"host": "127.0.0.1", "port": broker.port}, "crossings": [{"from": ["road/north"], "phase": 4}]}
    if agent:
        settings["ntcip"] = {"host": "127.0.0.1", "port": agent.port, "community": COMMUNITY, **dict(ntcip)}
    path = folder / "bridge.yaml"
    path.write_text(yaml.safe_dump(settings | rest))
    return path


class Units:
    """Repeats each crossing's state, as the daemon does, and hears all that the bridge says."""

    def __init__(self, broker):
        self.states, self.heard, self._closed = {}, {}, threading.Event()
        self._lock = threading.Lock()
        self._client = Client(CallbackAPIVersion.VERSION2)
        self._client.on_connect = lambda client, *_: client.subscribe("kerbwatch/#")
        self._client.on_message = lambda _, __, message: self.heard.update({message.topic: message.payload.decode()})
        self._client.on_socket_open = lambda _, __, sock: sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._client.reconnect_delay_set(0.2, 0.2)
        self._client.connect("127.0.0.1", broker.port)
        self._client.loop_start()
        threading.Thread(target=self._repeat, daemon=True).start()

    def say(self, source="road/north", **fields):
        with self._lock:
            self.states[source] = state(**fields)
            self._publish(source)

    def phase(self, source="road/north"):
        return self.heard.get("kerbwatch/{}/phase/{}".format(*source.split("/")))

    @property
    def status(self):
        return self.heard.get("kerbwatch/road/bridge/north/status")

    @property
    def alarms(self):
        health = json.loads(self.heard.get("kerbwatch/road/bridge/north/health", "{}"))
        return {each["alarm"] for each in health.get("alarms", [])}

    def close(self):
        self._closed.set()
        self._client.disconnect()
        self._client.loop_stop()

    def _publish(self, source):
        self._client.publish("kerbwatch/{}/crossing/{}".format(*source.split("/")), self.states[source], retain=True)

    def _repeat(self):
        while not self._closed.wait(0.2):
            with self._lock:
                for source in list(self.states):
                    self._publish(source)


class Process:
    def __init__(self, path, program=("-m", "edge"), **options):
        self._log = path.with_name("bridge.log")
        with self._log.open("a") as log:
            command = [sys.executable, *program, "bridge", path]
            self.process = subprocess.Popen(command, stdout=log, stderr=log, **options)

    @property
    def log(self):
        return self._log.read_text()

    def until(self, condition, timeout_s=PATIENCE_S):
        def alive():
            assert self.process.poll() is None, self.log

        return wait_until(condition, alive, timeout_s)

    def stop(self):
        self.process.terminate()
        assert self.process.wait(PATIENCE_S) == 0, self.log

    def kill(self):
        self.process.kill()
        self.process.wait()
