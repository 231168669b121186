"""`kerbwatch run` as a process, with hardware that misbehaves when told to on its standard input.

Only the USB camera is a fake: it plays a video in a loop, or the demo street. The detector is the real one, behind a
switch. `Unit` starts such a process and listens to it.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import yaml

from tests.support.broker import PATIENCE_S, wait_until

ROOT = Path(__file__).parents[2]
COMPILE_S = 5 * PATIENCE_S


def street_settings():
    return yaml.safe_load((ROOT / "edge" / "demo" / "street.yaml").read_text())


def footage(data):
    """Site settings and a video: real footage where there is some, or else the demo street."""
    if not data.is_dir():
        return street_settings(), ""
    settings = yaml.safe_load((ROOT / "config" / "pets.yaml").read_text())
    settings["detector"] = {"model": str(data / "models" / "yolox_nano.onnx")}
    return settings, str(data / "mot" / "pets-s2l1" / "video.avi")


class Unit:
    def __init__(self, folder, settings, port, video="", wrapper=(), module="tests.daemon.rig", **environment):
        self.site_file, self.state, self._log = folder / "site.yaml", folder / "state", folder / "log"
        self.settings = {**settings, "mqtt": {"host": "127.0.0.1", "port": port, **settings.get("mqtt", {})}}
        if "cameras" not in settings and "://" not in settings.get("camera", {}).get("source", ""):
            self.settings["camera"] = {**settings.get("camera", {}), "source": "/dev/video-rig"}
        self._command = [*wrapper, sys.executable, "-m", module, "--unit", self.site_file, video]
        self._environment = {**os.environ, "STATE_DIRECTORY": str(self.state), **environment}
        self.write()

    def write(self, **sections):
        self.settings |= sections
        self.site_file.write_text(yaml.safe_dump(self.settings))

    def start(self, *orders):
        with self._log.open("a") as log:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log, "text": True}
            self.process = subprocess.Popen(self._command, cwd=ROOT, env=self._environment, **pipes)
        for order in (*orders, "go"):
            self.order(order)
        return self

    def order(self, words):
        """Returns once it is in force."""
        print(words, file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        assert answer, self.log
        return json.loads(answer)

    def reload(self, **sections):
        self.write(**sections)
        before = self.log.count("reloaded")
        self.process.send_signal(signal.SIGHUP)
        self.until(lambda: self.log.count("reloaded") > before)

    def until(self, condition, timeout_s=COMPILE_S):
        def alive():
            assert self.process.poll() is None, self.log

        return wait_until(condition, alive, timeout_s)

    def stop(self):
        """The seconds that it took."""
        began_s = time.monotonic()
        self.process.terminate()
        assert self.process.wait(PATIENCE_S) == 0, self.log
        return time.monotonic() - began_s

    def kill(self):
        self.process.kill()
        self.process.communicate()

    @property
    def log(self):
        return self._log.read_text()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()


class Hardware:
    """The side inside the process. Each public method is an order."""

    def __init__(self, video):
        self._video, self._frames = video, None
        self._spoiler, self._spoiled_s, self._fps, self._plugged_in = None, 0.0, None, True
        self._detector, self._generation, self._broken = "well", 0, -1
        self._released = threading.Event()

    def picture(self, name):
        from tests.support import spoil

        spoilers = {
            "well": lambda: None,
            "frozen": spoil.frozen,
            "covered": spoil.covered,
            "dark": lambda: spoil.darkened(0.003),
            "dazzled": lambda: spoil.dazzled(radius=0.8),
            "blurred": spoil.blurred,
            "smeared": lambda: spoil.smeared(0.1),
            "camera_moved": lambda: spoil.knocked(0.04, 0.02),
            "wrong_aspect": lambda: lambda image, t_s: image[: len(image) // 2].copy(),
        }
        self._plugged_in, self._fps = name != "no_frames", 1.0 if name == "low_frame_rate" else None
        self._spoiler, self._spoiled_s = spoilers.get(name, spoilers["well"])(), time.monotonic()

    def detector(self, state):
        """`hangs` and `raises` break the detector in use for good; `dead` breaks every later one too."""
        self._detector, self._broken = state, self._generation

    def release(self):
        """A hung call comes back at last."""
        released, self._released = self._released, threading.Event()
        released.set()

    def clock(self, jump_s):
        real = time.time
        time.time = lambda: real() + float(jump_s)

    def hang_in_saving(self):
        os.fsync = lambda _: threading.Event().wait()

    def constant(self, path, value):
        module, _, name = path.rpartition(".")
        setattr(sys.modules[module], name, float(value))

    def mount(self, options):
        """In a mount namespace of this process's own."""
        folder = os.environ["STATE_DIRECTORY"]
        os.makedirs(folder, exist_ok=True)
        return subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", folder]).returncode

    def fill(self, full):
        ballast = Path(os.environ["STATE_DIRECTORY"], "ballast")
        ballast.unlink(missing_ok=True)
        if full == "yes":
            subprocess.run(["dd", "if=/dev/zero", f"of={ballast}", "bs=4k", "count=4k"], stderr=subprocess.DEVNULL)

    def stray_error(self, site_file):
        """A library that quotes the camera's address, in a thread that nothing guards."""
        from edge.config import load_site

        def fail():
            site = load_site(Path(site_file))
            raise OSError(f"cannot open {site.camera.address()} as {site.camera.password.get_secret_value()!r}")

        thread = threading.Thread(target=fail)
        thread.start()
        thread.join()

    def _install(self):
        from edge import sources
        from edge.daemon import serve as daemon
        from edge.daemon import supervisor
        from edge.demo.source import street_detector
        from edge.trust import background

        background.SERVED_S = 1.0  # no test can wait out a signal's cycle after each spoilt picture
        hardware, create = self, supervisor.create_detector

        class Camera:
            def __init__(self, device, fps, size):
                self.fps, self.due_s = fps, 0.0

            def connect(self):
                if not hardware._plugged_in:
                    raise OSError("no such device; is the camera plugged in?")
                return self

            def grab(self):
                time.sleep(max(self.due_s - time.monotonic(), 0))
                self.due_s = max(self.due_s, time.monotonic() - 0.01) + 1 / (hardware._fps or self.fps)
                self.connect()

            def retrieve(self):
                return hardware._next_picture()

            def close(self):
                pass

        def create_detector(site):
            detector = create(site) if hardware._video or site.site != "demo-street" else street_detector(site)
            self._generation += 1
            detect, generation = detector.detect, self._generation

            def unreliable(*arguments):
                if self._detector == "hangs" and generation == self._broken:
                    self._released.wait()
                if self._detector == "dead" or (self._detector == "raises" and generation == self._broken):
                    raise RuntimeError("the accelerator fell off the bus")
                return detect(*arguments)

            # Set on the detector itself, it would make a cycle, and keep each old detector in memory.
            return SimpleNamespace(backend=detector.backend, warm=detector.warm, detect=unreliable)

        sources.UsbCamera, daemon.create_detector, supervisor.create_detector = Camera, create_detector, create_detector

    def _next_picture(self):
        self._frames = self._frames or self._play()
        image, spoiler = next(self._frames).image, self._spoiler
        return spoiler(image, time.monotonic() - self._spoiled_s) if spoiler else image

    def _play(self):
        from edge.demo.source import StreetSource
        from edge.sources import frames, open_source

        while True:
            with open_source(self._video, None) if self._video else StreetSource() as source:
                yield from frames(source)


def run_unit(hardware, site_file):
    from edge.commands import main
    from edge.daemon.heap import share_one_heap

    share_one_heap()  # as `run` does, but this starts threads before it
    hardware._install()
    started = threading.Event()

    def obey():
        for name, *arguments in map(str.split, sys.stdin):
            order = started.set if name == "go" else getattr(hardware, name)
            print(json.dumps(order(*arguments)), flush=True)
        os._exit(3)  # whoever started this has gone

    threading.Thread(target=obey, daemon=True).start()
    started.wait()
    main(["run", site_file])


if __name__ == "__main__":
    run_unit(Hardware(sys.argv[3]), sys.argv[2])
