"""Model-free trackers of one object: `create(name)`, then `init(frame, box)` and `update(frame) -> (found, box)`."""

import importlib
import inspect
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trackers.single.base import Tracker

# Each lives in the module of its name, which is imported only when asked for: numba is slow to load.
NAMES = ("dat", "meanshift", "klt", "flock", "tld", "mosse", "kcf", "dsst", "boosting", "mil", "struck", "staple")
DEFAULT = "staple"


def create(name: str = DEFAULT, /, **options: bool | str) -> "Tracker":
    if name not in NAMES:
        raise ValueError(f"there is no tracker called {name!r}: choose from {', '.join(NAMES)}")
    kind = getattr(importlib.import_module(f"trackers.single.{name}"), name.capitalize())
    for option in options:
        if option not in (known := inspect.signature(kind).parameters):
            raise ValueError(f"{name} has no option {option!r}: it takes {', '.join(known) or 'none'}")
    return kind(**options)


def warm(name: str = DEFAULT, /, **options: bool | str) -> None:
    """Compile or load a tracker's kernels now, so that its first real frame does not wait for them."""
    import numpy as np

    frame = np.kron(np.random.default_rng(0).integers(0, 256, (16, 16, 3), np.uint8), np.ones((4, 4, 1), np.uint8))
    tracker = create(name, **options)
    tracker.init(frame, (20, 20, 24, 24))
    tracker.update(frame)
