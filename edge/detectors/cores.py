"""Many ARM builds of onnxruntime abort as they are imported, if a power mode has taken cores offline.

Under emulation with four of six cores, PyPI's 1.23.2, 1.24.1, 1.25.0 and 1.26.0 did, and 1.18.1 and 1.32.0 did not.
"""

import subprocess
import sys
from pathlib import Path

from edge import InputError

CORES = Path("/sys/devices/system/cpu")


def offline_cores() -> str | None:
    """In words, if there are any."""
    try:
        online, present = ((CORES / name).read_text().strip() for name in ("online", "present"))
    except OSError:  # a container may hide them
        return None
    return None if online == present else f"only cores {online} of {present} are online"


def try_onnxruntime() -> None:
    """In another process, since an abort cannot be caught. No range of versions tells: it depends on the build too."""
    if not (offline := offline_cores()):
        return
    if subprocess.run([sys.executable, "-c", "import onnxruntime"], capture_output=True).returncode < 0:
        raise InputError(
            f"{offline}, and this onnxruntime aborts on that: choose a power mode with every core (on a Jetson, "
            "with nvpmodel), or install a build that does not, such as 1.18.1"
        )
