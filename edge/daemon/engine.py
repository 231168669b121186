"""Builds a TensorRT engine in a process of its own.

ONNX Runtime holds Python's interpreter while it makes a session, and so for all the minutes of a build. In the daemon's
process, that would silence the working loop until the watchdog ended it.
"""

import pickle
import subprocess
import sys
from typing import Any

DEADLINE_S = 1700.0  # within the time that systemd is asked for
NOT_LOADED = 3  # the child's exit status

Providers = list[tuple[str, dict[str, Any]]]


def build_engine(model: str | bytes, providers: Providers) -> bool:
    """Fills the cache that the first provider's options name. False if that provider does not load."""
    order = pickle.dumps((model, providers))
    try:
        child = subprocess.run([sys.executable, "-m", __name__], input=order, capture_output=True, timeout=DEADLINE_S)
    except subprocess.TimeoutExpired:
        raise RuntimeError(f"its engine was not built in {DEADLINE_S:.0f} s") from None
    if child.returncode < 0:
        raise RuntimeError(f"its engine's build was ended by signal {-child.returncode}; is there enough memory?")
    if child.returncode not in (0, NOT_LOADED):
        raise RuntimeError(child.stderr.decode(errors="replace").strip().rpartition("\n")[2])
    return child.returncode == 0


def _build() -> int:
    import onnxruntime

    model, providers = pickle.load(sys.stdin.buffer)
    session = onnxruntime.InferenceSession(model, None, providers)
    return 0 if session.get_providers()[0] == providers[0][0] else NOT_LOADED


if __name__ == "__main__":
    sys.exit(_build())
