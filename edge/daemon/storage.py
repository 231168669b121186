"""Where a unit keeps its own files, and how to write one so that a power cut cannot leave a part of it."""

import contextlib
import hashlib
import os
import re
import shutil
from pathlib import Path

import platformdirs


def state_folder() -> Path:
    given = os.environ.get("STATE_DIRECTORY")  # systemd's, as a list
    return Path(given.split(":")[0]) if given else platformdirs.user_state_path("kerbwatch")


def file_stem(site_name: str) -> str:
    """A name that any file system takes. The digest keeps apart names that differ only in what is left out."""
    plain = re.sub(r"[^a-z0-9-]+", "_", site_name.lower())
    return plain if plain == site_name else f"{plain}_{hashlib.sha256(site_name.encode()).hexdigest()[:8]}"


def write_atomically(path: Path, data: bytes) -> None:
    """Keeps the file's mode, its owner where allowed, and a link that leads to it. Raises `OSError`."""
    path = Path(os.path.realpath(path))
    draft = path.with_name(f".{path.name}.new")  # one name, so that killed writers leave no pile of drafts
    try:
        draft.unlink(missing_ok=True)
        with draft.open("xb") as file:
            with contextlib.suppress(FileNotFoundError, PermissionError):
                shutil.copymode(path, draft)  # while it is empty: the file may hold a password
                old = path.stat()
                os.fchown(file.fileno(), old.st_uid, old.st_gid)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except BaseException:
        with contextlib.suppress(OSError):
            draft.unlink()
        raise
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
