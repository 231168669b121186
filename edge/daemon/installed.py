"""Lets a command that root runs from an installed release work as the service does.

Root can open any device and file, so its success proves nothing, and what it cached the service could not replace.
"""

import contextlib
import os
import pwd
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from edge import InputError

USER = "kerbwatch"
PREFIX = Path("/opt/kerbwatch")
CACHE = Path("/var/cache/kerbwatch")
STATES = Path("/var/lib")
OVERRIDES = Path("/etc/systemd/system")
IN_MEMORY = "/dev/shm"


def unit_name(site_file: Path) -> str:
    return {"site": "kerbwatch", "bridge": "kerbwatch-bridge"}.get(site_file.stem, f"kerbwatch@{site_file.stem}")


@contextlib.contextmanager
def as_service(site_file: Path | None = None) -> Iterator[None]:
    """Take on the service's user, for good, and its caches. With a site file, its unit's state and credentials too.

    Enter it before numba is imported. It does nothing for another user, or in another environment.
    """
    if os.geteuid() != 0 or not Path(sys.prefix).resolve().is_relative_to(PREFIX.resolve()):
        yield
        return
    try:
        account = pwd.getpwnam(USER)
    except KeyError:
        raise InputError(f"the service's user, {USER}, does not exist: run systemd/install again") from None
    os.environ.pop("XDG_CACHE_HOME", None)
    os.environ.update(HOME=str(CACHE), CACHE_DIRECTORY=str(CACHE), NUMBA_CACHE_DIR=str(CACHE / "numba"))
    os.umask(0o077)
    with tempfile.TemporaryDirectory(dir=IN_MEMORY) as folder:
        if site_file:
            unit = unit_name(site_file)
            if (STATES / unit).is_dir():  # systemd makes it at the first start
                os.environ["STATE_DIRECTORY"] = str(STATES / unit)
            for name, secret in _credentials(unit).items():
                Path(folder, name).write_bytes(secret)
                os.chown(Path(folder, name), account.pw_uid, account.pw_gid)
                os.environ["CREDENTIALS_DIRECTORY"] = folder
        os.chown(folder, account.pw_uid, account.pw_gid)
        os.initgroups(USER, account.pw_gid)
        os.setgid(account.pw_gid)
        os.setuid(account.pw_uid)
        yield


def _credentials(unit: str) -> dict[str, bytes]:
    """What the LoadCredential= lines that `systemctl edit` has saved would pass to the unit."""
    names = dict.fromkeys([re.sub("@.*", "@", unit), unit])
    secrets = {}
    for override in (path for name in names for path in sorted((OVERRIDES / f"{name}.service.d").glob("*.conf"))):
        text = override.read_text(errors="replace").replace("%i", unit.partition("@")[2])
        for name, source in re.findall(r"^\s*LoadCredential\s*=\s*([^:/\n]+):(/.*?)\s*$", text, re.MULTILINE):
            try:
                secrets[name] = Path(source).read_bytes()
            except OSError as error:
                raise InputError(f"{override}: the credential {name} cannot be read: {error.strerror}") from None
    return secrets
