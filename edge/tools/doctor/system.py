"""What this user may open and write."""

import grp
import os
import pwd
import shutil
import stat
import tempfile
from collections.abc import Iterator
from pathlib import Path

from edge.config import CameraSite
from edge.daemon import installed
from edge.detectors.cores import offline_cores
from edge.detectors.models import cache_folder
from edge.tools.doctor.finding import Finding, Verdict

DEVICES = Path("/dev")
PI_CAMERA = ("video*", "media*", "v4l-subdev*", "dma_heap/*")
NVIDIA = ("nvmap", "nvhost-ctrl-gpu", "nvgpu/igpu0/ctrl", "nvidiactl", "dri/renderD*")
SHARED = stat.S_IRGRP | stat.S_IWGRP
LEAST_FREE_MB = 100


def user() -> Iterator[Finding]:
    name = _user_name()
    if name != installed.USER and installed.PREFIX.exists():
        yield Finding(Verdict.NOTE, f"{name}, who is not the service's user; `sudo kerbwatch doctor` tries as that one")
    else:
        groups = ", ".join(sorted({_group_name(gid) for gid in (os.getegid(), *os.getgroups())}))
        yield Finding(Verdict.OK, f"{name}, in the groups {groups}")


def cores() -> Iterator[Finding]:
    """Whether the installed onnxruntime survives it shows under `detector`."""
    if offline := offline_cores():
        yield Finding(Verdict.NOTE, f"{offline}, which many builds of onnxruntime cannot stand; 1.18.1 can")


def devices(site: CameraSite) -> Iterator[Finding]:
    """A library that may not open a device says that there is none, or falls back in silence."""
    nodes = [node for node in _nodes(site) if node.exists()]
    shut: dict[str, list[str]] = {}
    for node in nodes:
        if not os.access(node, os.R_OK | os.W_OK):
            shut.setdefault(_way_in(node), []).append(str(node))
    for remedy, names in shut.items():
        more = f" and {len(names) - 1} more" if names[1:] else ""
        yield Finding(Verdict.FAIL, f"{_user_name()} may not open {names[0]}{more}: {remedy}")
    if nodes and not shut:
        yield Finding(Verdict.OK, f"all {len(nodes)} may be opened")


def folders() -> Iterator[Finding]:
    kernels, state = os.environ.get("NUMBA_CACHE_DIR"), os.environ.get("STATE_DIRECTORY", "").split(":")[0]
    for purpose, folder in {"models": cache_folder(), "kernels": kernels, "learned state": state}.items():
        if folder:
            yield _folder(Path(folder), purpose)


def _folder(folder: Path, purpose: str) -> Finding:
    existing = next(path for path in (folder, *folder.absolute().parents) if os.path.exists(path))
    try:
        for place in [root for root, _, _ in os.walk(folder, onerror=_unless_absent)] or [str(existing)]:
            tempfile.TemporaryFile(dir=place).close()
    except PermissionError:
        remedy = f"sudo mkdir -p {folder} && sudo chown -R {_user_name()}: {folder}"
        return Finding(Verdict.FAIL, f"{_user_name()} may not write {purpose} in all of {folder}: run `{remedy}`")
    except OSError as error:
        return Finding(Verdict.FAIL, f"cannot write {purpose} in {folder}: {error.strerror}")
    if (free_mb := shutil.disk_usage(existing).free // 1_000_000) < LEAST_FREE_MB:
        return Finding(Verdict.FAIL, f"only {free_mb} MB is free for {purpose} in {folder}: make room on the disk")
    return Finding(Verdict.OK, f"{folder} takes {purpose}")


def _unless_absent(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error


def _nodes(site: CameraSite) -> list[Path]:
    source, detector = site.camera.source or "", site.detector
    on_gpu = detector.accelerator != "cpu" and detector.model != "foreground" and not detector.compiled_for
    patterns = [
        *(PI_CAMERA if source == "picamera2" else ()),
        *(NVIDIA if (source == "jetson" or on_gpu) and (DEVICES / "nvmap").exists() else ()),
        *(("hailo*",) if detector.compiled_for == "hailo" else ()),
    ]
    usb = [Path(os.path.realpath(source))] if source.startswith(("/dev/video", "/dev/v4l/")) else []
    return usb + [node for pattern in patterns for node in sorted(DEVICES.glob(pattern))]


def _way_in(node: Path) -> str:
    status = node.stat()
    if status.st_gid == 0 or status.st_mode & SHARED != SHARED:
        return 'give it to the group video with a udev rule: GROUP="video", MODE="0660"'
    return f"run `sudo usermod -aG {_group_name(status.st_gid)} {_user_name()}`"


def _user_name() -> str:
    try:
        return pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:
        return str(os.geteuid())


def _group_name(gid: int) -> str:
    try:
        return grp.getgrgid(gid).gr_name
    except KeyError:
        return str(gid)
