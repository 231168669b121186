"""`run` on the PETS video with a real broker: latency, memory and start-up. Run as `python benchmarks/latency.py`."""

import json
import os
import resource
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import paho.mqtt.client as mqtt
import yaml
from common import MODEL, MOT, print_row

from tests.support.broker import running_broker

KERBWATCH = Path(sys.executable).with_name("kerbwatch")
# The real command, but for a word on when its first frame was due: every later one is due a fixed time after.
RUN = """
import time
from edge.commands import main
from edge.daemon.feed import Feed

def first_read(self, timeout_s, read=Feed.read):
    Feed.read = read
    arrived = read(self, timeout_s)
    print(time.monotonic(), flush=True)
    return arrived

Feed.read = first_read
main()
"""


def wall_s(*arguments):
    start_s = time.monotonic()
    subprocess.run([KERBWATCH, *arguments], check=True, capture_output=True)
    return time.monotonic() - start_s


def main(folder, port):
    settings = yaml.safe_load((Path(__file__).parents[1] / "config" / "pets.yaml").read_text())
    settings["camera"]["source"] = str(MOT / "pets-s2l1" / "video.avi")
    settings |= {"detector": {"model": str(MODEL)}, "mqtt": {"host": "127.0.0.1", "port": port}}
    site = folder / "site.yaml"
    site.write_text(yaml.safe_dump(settings))

    heard = []
    client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
    client.on_message = lambda _, __, message: heard.append((time.monotonic(), json.loads(message.payload)))
    client.connect("127.0.0.1", port)
    client.subscribe("kerbwatch/+/events/#", 1)
    client.loop_start()

    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(folder / "notify"))
        environment = os.environ | {"NOTIFY_SOCKET": str(folder / "notify"), "STATE_DIRECTORY": str(folder)}
        start_s = time.monotonic()
        process = subprocess.Popen([sys.executable, "-c", RUN, "run", site], env=environment, stdout=subprocess.PIPE)
        while b"READY=1" not in systemd.recv(4096):
            pass
        ready_s = time.monotonic() - start_s
    origin_s = float(process.communicate()[0])
    delays_ms = [1e3 * (at_s - origin_s - event["t"]) for at_s, event in heard if event.get("reason") != "shutdown"]

    print_row("Events", len(delays_ms))
    print_row("Capture to subscriber, median and p99, ms", *np.percentile(delays_ms, [50, 99]).tolist())
    print_row("Peak resident MB", resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)
    print_row("Ready, s", ready_s)
    print_row("check, s", wall_s("check", site))
    print_row("--help, s", wall_s("--help"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, running_broker(Path(scratch)) as broker:
        main(Path(scratch), broker.port)
