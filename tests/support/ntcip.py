"""net-snmp's snmpd on a loopback port, playing a signal controller. It passes each request to `Cabinet` here."""

import contextlib
import os
import shutil
import signal
import socketserver
import subprocess
import threading
import time
from typing import NamedTuple

import pytest

from tests.support.broker import PATIENCE_S, free_port, wait_until

ASC = ".1.3.6.1.4.1.1206.4.2.1"
CALLS, DETECTORS = "1.5.1.7.", "2.13.1.2."
DONT_WALKS, CLEARS, WALKS, REGISTERED = (f"1.4.1.{column}." for column in (5, 6, 7, 9))
COMMUNITY, READ_COMMUNITY = "wr1te!secret", "r3ad-secret"
USER, AUTH_PASSWORD, PRIVACY_PASSWORD = "bridge", "auth-secret-1", "privacy-secret-2"
RELAY = "exec 3<>/dev/tcp/127.0.0.1/{port}; cat <&3 & cat >&3; kill $!"


class Write(NamedTuple):
    at_s: float
    name: str
    value: int


class Cabinet:
    """Sixteen phases and detectors, of which each calls the phase of its number. Objects are named from under ASC."""

    def __init__(self):
        self.objects = {f"{column}{group}": 0 for column in (CALLS, DETECTORS, CLEARS, WALKS) for group in (1, 2)}
        self.objects |= {f"{DONT_WALKS}{group}": 255 for group in (1, 2)} | {"3.3.0": 0}
        for number in range(1, 17):
            self.objects |= {f"1.2.1.2.{number}": 7, f"1.2.1.3.{number}": 12, f"2.7.1.2.{number}": number}
        self.registers, self.writes, self.polls = True, [], 0
        self.written = threading.Event()

    def show(self, phase, column):
        group, place = divmod(phase - 1, 8)
        others = {f"{each}{group + 1}": each for each in (DONT_WALKS, CLEARS, WALKS)}
        self.objects |= {
            name: self.objects[name] & ~(1 << place) | (each == column) << place for name, each in others.items()
        }

    def get(self, name):
        self.polls += name == f"{WALKS}1"
        if name in (f"{REGISTERED}1", f"{REGISTERED}2"):
            calls = self.objects[CALLS + name[-1]] | self.objects.get(DETECTORS + name[-1], 0)
            return calls * self.registers
        return self.objects.get(name)

    def set(self, name, value):
        self.writes.append(Write(time.monotonic(), name, value))
        self.objects[name] = value
        self.written.set()


class _Request(socketserver.StreamRequestHandler):
    """snmpd's `pass_persist` protocol."""

    disable_nagle_algorithm = True

    def handle(self):
        lines, cabinet = (line.decode().strip() for line in self.rfile), self.server.cabinet
        with contextlib.suppress(OSError, StopIteration):
            for verb in filter(None, lines):
                oid = "" if verb == "PING" else next(lines)
                name, answer = oid.removeprefix(ASC + "."), "PONG" if verb == "PING" else "NONE"
                if verb == "set":
                    cabinet.set(name, int(next(lines).split()[1]))
                    answer = "DONE"
                elif verb == "get" and (value := cabinet.get(name)) is not None:
                    answer = f"{oid}\ninteger\n{value}"
                self.wfile.write(f"{answer}\n".encode())


def _program(name):
    path = shutil.which(name, path=os.environ["PATH"] + os.pathsep + "/usr/sbin")
    return path or pytest.skip(f"needs {name}: apt install snmpd snmp")


class Agent:
    def __init__(self, folder, server):
        self.port, self._folder, self._server, self.process = free_port(), folder, server, None
        self._environment = {**os.environ, "SNMP_PERSISTENT_DIR": str(folder / "snmp"), "MIBS": ""}
        (folder / "relay").write_text(RELAY.format(port=server.server_address[1]))

    @property
    def cabinet(self):
        return self._server.cabinet

    def start(self):
        """With every object at its first value, and a new identity in version 3."""
        self._server.cabinet = Cabinet()
        shutil.rmtree(self._folder / "snmp", ignore_errors=True)
        (self._folder / "snmpd.conf").write_text(
            f"rwcommunity {COMMUNITY} 127.0.0.1\nrocommunity {READ_COMMUNITY} 127.0.0.1\n"
            f"createUser {USER} SHA {AUTH_PASSWORD} AES {PRIVACY_PASSWORD}\nrwuser {USER} auth\n"
            f"pass_persist {ASC} /bin/bash {self._folder}/relay\n"
        )
        command = [_program("snmpd"), "-f", "-C", "-c", self._folder / "snmpd.conf", "-Ln", "-r"]
        command += ["-I", "pass_persist,vacm_conf,usmConf", f"udp:127.0.0.1:{self.port}"]
        self.process = subprocess.Popen(command, env=self._environment)
        wait_until(lambda: self._tool("snmpget", f"{ASC}.3.3.0").returncode == 0)

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    @contextlib.contextmanager
    def silent(self):
        self.process.send_signal(signal.SIGSTOP)
        yield
        self.process.send_signal(signal.SIGCONT)

    def set_as_another_manager(self, name, value):
        self._tool("snmpset", f"{ASC}.{name}", "i", str(value), timeout_s=10).check_returncode()

    def _tool(self, name, *arguments, timeout_s=0.2):
        command = [_program(name), "-v1", "-c", COMMUNITY, "-r0", f"-t{timeout_s}", f"127.0.0.1:{self.port}"]
        return subprocess.run([*command, *arguments], env=self._environment, capture_output=True, timeout=PATIENCE_S)


@contextlib.contextmanager
def running_agent(folder):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Request) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        agent = Agent(folder, server)
        try:
            agent.start()
            yield agent
        finally:
            agent.stop()
            server.shutdown()
