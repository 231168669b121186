"""The installer, on a copy of this system that lives in memory. pip, the compiler and a running systemd are played."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
SUBSCRIBERS = sorted(path.name for path in ROOT.glob("systemd/kerbwatch-*.service"))
RUNNING = " ".join(["kerbwatch.service", "kerbwatch@east.service", *SUBSCRIBERS])


class System:
    def __init__(self, pid):
        self._enter = ["nsenter", "--mount", "--target", str(pid)]

    def sh(self, script):
        return subprocess.check_output([*self._enter, "bash", "-ec", script], text=True).strip()

    def install(self, *arguments, **environment):
        self.sh(": >/run/calls")
        environment = {**os.environ, "REAL_PYTHON": sys.executable, "PYTHONPATH": str(ROOT), **environment}
        environment["PATH"] = "/usr/local/bin:/usr/bin:/usr/sbin:/bin:/sbin"
        command = [*self._enter, ROOT / "systemd/install", *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    def installed(self, *arguments, **environment):
        result = self.install(*arguments, **environment)
        assert result.returncode == 0, result.stderr
        return self.sh("basename $(readlink /opt/kerbwatch/current)")

    def calls(self, start):
        return [call for call in self.sh("cat /run/calls").splitlines() if call.startswith(start)]

    def files(self):
        folders = "/opt/kerbwatch/ /etc/kerbwatch /usr/local/lib/systemd /usr/local/bin/kerbwatch"
        return self.sh(f"find {folders} -printf '%p %l\\n' -type f -exec md5sum {{}} + | sort")

    def become(self, marker, codename):
        self.sh(f"touch /etc/{marker}; rm /etc/os-release; echo VERSION_CODENAME={codename} >/etc/os-release")


@pytest.fixture
def system(tmp_path):
    (layers := tmp_path / "layers").mkdir()
    command = ["unshare", "--mount", HERE / "sandbox", layers]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as sandbox:
        if sandbox.stdout.readline() != "ready\n":
            pytest.skip("needs root, and overlay mounts in a namespace")
        system = System(sandbox.pid)
        system.sh(f"""
            rm -rf /{{opt,etc,var/cache}}/kerbwatch /etc/{{rpi-issue,nv_tegra_release}} /etc/systemd/system/*/kerbwatch*
            mkdir -p /run/systemd/system
            for program in /usr/bin/python3 /usr/local/bin/{{systemctl,dpkg-query}}; do
                cp --remove-destination '{HERE}/stand-in' $program
            done""")
        yield system


def test_a_first_install_makes_the_user_and_units_and_starts_nothing(system):
    system.installed()
    assert {"video", "render", "gpio"} < set(system.sh("id -Gn kerbwatch").split())
    assert system.sh("stat -c '%a %U %G' /etc/kerbwatch") == "2750 root kerbwatch"
    assert system.sh("ls /etc/kerbwatch").split() == ["bridge.yaml.example", "site.yaml.example"]  # of another street
    assert system.calls("kerbwatch warm") == ["kerbwatch warm"]
    assert not system.calls("systemctl restart")
    assert system.sh(f"systemd-analyze verify --man=no {RUNNING} 2>&1") == ""


def test_an_upgrade_keeps_the_sites_restarts_what_ran_and_drops_old_kernels(system):
    system.installed()
    system.sh("cd /etc/kerbwatch; echo mine >site.yaml; touch east.yaml west.yaml lens.yaml")
    system.sh("mkdir -p /etc/systemd/system/a.wants; touch /etc/systemd/system/a.wants/kerbwatch@west.service")
    second, third = system.installed(), system.installed(ACTIVE=RUNNING)

    assert system.sh("cat /etc/kerbwatch/site.yaml") == "mine"
    [warm] = system.calls("kerbwatch warm")
    assert [Path(path).stem for path in warm.split()[2:]] == ["east", "site", "west"]
    assert system.calls("systemctl restart") == [f"systemctl restart {unit}" for unit in RUNNING.split()]
    assert set(system.sh("ls /opt/kerbwatch/releases").split()) == {second, third}
    assert system.sh("ls /var/cache/kerbwatch/numba") == third


@pytest.mark.parametrize(
    "step", ["pip install", "kerbwatch warm", "kerbwatch check", "systemctl restart kerbwatch@east"]
)
def test_a_failed_upgrade_leaves_all_as_it_was(system, step):
    release = system.installed()
    system.sh("touch /etc/kerbwatch/bridge.yaml")
    for folder in ("/opt/kerbwatch/current/systemd", "/usr/local/lib/systemd/system"):
        system.sh(f"echo '# of the old release' >>{folder}/kerbwatch.service")
    before = system.files()
    result = system.install(ACTIVE=RUNNING, FAIL=step)
    assert result.returncode == 1 and "stays in use" in result.stderr
    assert system.files() == before
    assert release in system.sh("ls /var/cache/kerbwatch/numba")
    restarts = system.calls("systemctl restart")
    assert restarts[-1:] == ([f"systemctl restart --no-block {RUNNING}"] if "restart" in step else [])


def test_a_cabinet_computer_gets_no_vision_library_or_daemon_and_upgrades_keep_it_so(system):
    system.become("rpi-issue", "bookworm")
    system.installed("--no-camera")
    system.installed(ACTIVE="kerbwatch-bridge.service")
    libraries, kerbwatch = system.calls("pip install")
    assert libraries.endswith("no-camera.txt") and "--no-deps" in kerbwatch
    assert not system.calls("kerbwatch warm") and "picamera2" not in system.sh("cat /run/calls")
    assert system.calls("systemctl restart") == ["systemctl restart kerbwatch-bridge.service"]
    assert system.sh("ls /usr/local/lib/systemd/system").split() == SUBSCRIBERS


def test_no_camera_is_refused_while_a_daemon_runs(system):
    system.installed()
    result = system.install("--no-camera", ACTIVE="kerbwatch.service")
    assert result.returncode == 2 and "unwatched" in result.stderr


def test_the_list_for_no_camera_keeps_up_with_the_package():
    project = (ROOT / "pyproject.toml").read_text()
    listed = {line for line in (ROOT / "systemd/no-camera.txt").read_text().splitlines() if not line.startswith("#")}
    extras = re.findall(r'"(.+?)"', "".join(re.findall(r"(?m)^(?:bridge|reports) = \[.*?\]", project)))
    assert set(extras) < listed < set(re.findall(r'"(.+?)"', project))


def test_on_a_pi_numpy_is_held_and_a_clash_is_named_as_the_cause(system, tmp_path):
    system.become("rpi-issue", "bookworm")
    (tmp_path / "picamera2.py").write_text("raise ValueError('numpy.dtype size changed')")
    result = system.install(PYTHONPATH=f"{ROOT}:{tmp_path}")
    assert result.returncode == 1
    assert "built for another numpy" in result.stderr and "Traceback" not in result.stderr
    assert system.sh("ls /opt/kerbwatch/releases") == ""
    assert system.calls("python3 -m venv --system-site-packages")
    [constraints] = [word for word in system.calls("pip install")[0].split() if word.endswith(".txt")]
    assert {"numpy<2", "opencv-python-headless<4.12"} < set(Path(constraints).read_text().splitlines())


def test_on_a_jetson_an_upgrade_keeps_the_gpu_build(system, tmp_path):
    system.become("nv_tegra_release", "jammy")
    (wheel := tmp_path / "onnxruntime_gpu-1.23.0-cp310-cp310-linux_aarch64.whl").touch()
    system.installed(f"--onnxruntime={wheel}")
    wheel.unlink()
    system.installed()
    _, removal, gpu = system.calls("pip")
    assert removal.endswith("onnxruntime") and gpu.endswith(wheel.name) and "jammy.txt" in gpu


def test_on_a_jetson_offline_cores_are_named_and_the_cpu_build_is_one_that_stands_them(system):
    system.become("nv_tegra_release", "jammy")
    system.sh("cd /sys/devices/system; mount -t tmpfs cores cpu; echo 0-3 >cpu/online; echo 0-5 >cpu/present")
    result = system.install()
    assert result.returncode == 0 and "only cores 0-3 of 0-5 are online" in result.stderr
    [constraints] = [word for word in system.calls("pip install")[0].split() if word.endswith(".txt")]
    assert "onnxruntime==1.18.1" in Path(constraints).read_text().splitlines()


@pytest.mark.parametrize(
    "arguments", [["--model"], ["--model", "absent.onnx"], ["--force"], ["--onnxruntime", __file__]]
)
def test_a_bad_argument_changes_nothing(system, arguments):
    result = system.install(*arguments)
    assert result.returncode == 2 and arguments[0] in result.stderr
    system.sh("test ! -e /opt/kerbwatch")
