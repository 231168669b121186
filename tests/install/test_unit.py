"""The unit and its template, as systemd reads them."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from edge.daemon import installed

SYSTEMD = Path(__file__).parents[2] / "systemd"
PROGRAM = f"{installed.PREFIX}/current/bin/kerbwatch"

pytestmark = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")


@pytest.fixture
def units(tmp_path):
    """Laid out as the installer does, but naming a program that exists, which systemd checks."""
    shutil.copytree(SYSTEMD, tmp_path, dirs_exist_ok=True)
    for name in ("kerbwatch.service", "kerbwatch@.service"):
        (tmp_path / name).write_text((SYSTEMD / "kerbwatch.service").read_text().replace(PROGRAM, sys.executable))
    bridge = tmp_path / "kerbwatch-bridge.service"
    bridge.write_text(bridge.read_text().replace(PROGRAM, sys.executable))
    return tmp_path


def analyze(*arguments, **environment):
    command = [shutil.which("systemd-analyze"), *arguments]
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=environment)
    assert result.returncode == 0, result.stdout
    return result.stdout


@pytest.mark.parametrize("site", ["site", "east-side"])
def test_systemd_accepts_it_and_each_camera_has_its_own_site_and_state(units, site):
    unit = installed.unit_name(Path(f"{site}.yaml"))
    assert "kerbwatch" not in analyze("verify", "--man=no", units / f"{unit}.service")

    dump = analyze("verify", "--man=no", units / f"{unit}.service", SYSTEMD_LOG_LEVEL="debug")
    lines = {line.strip() for line in dump.splitlines()}
    assert {line for line in lines if "SITE_FILE=" in line} == {f"Environment: SITE_FILE=/etc/kerbwatch/{site}.yaml"}
    assert {
        f"User: {installed.USER}",
        "SupplementaryGroups: video render",
        f"StateDirectory: {unit}",
        f"CacheDirectory: {installed.CACHE.name}",
        f"Environment: HOME={installed.CACHE}",
        f"Environment: NUMBA_CACHE_DIR={installed.CACHE}/numba",
        "Restart: always",
        "KillMode: mixed",
        # Each of these would hide a camera or stop numba.
        "PrivateTmp: no",
        "PrivateDevices: no",
        "ProtectClock: no",
        "MemoryDenyWriteExecute: no",
    } <= lines


@pytest.mark.parametrize("unit", ["kerbwatch", "kerbwatch-bridge"])
def test_it_stays_hardened(units, unit):
    if int(analyze("--version").split()[1]) < 250:
        pytest.skip("needs systemd 250 to score a unit that is not running")
    report = analyze("security", "--offline=true", units / f"{unit}.service")
    assert float(re.search(r"Overall exposure level for \S+ ([\d.]+)", report)[1]) <= 2.5
