"""Writing a file so that a power cut leaves the old contents or the new, and never a part."""

import contextlib
import os
import shutil
from pathlib import Path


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
