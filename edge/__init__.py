"""The application: site file, sources, detectors, rules, sinks and commands."""

import os

# These libraries read their settings once, at import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are tiny, and idle BLAS threads spin


class InputError(Exception):
    """Something the user can mend. The command prints the message, with no traceback, and exits 2."""
