"""How every kernel is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

# Reordering lets loops vectorise. NaN and infinity keep their meaning, since kernels test for both.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "nogil": True, "fastmath": {"reassoc", "contract", "arcp", "nsz"}}


def kernel(function: F) -> F:
    """Compile with numba at the first call, and keep the machine code on disk where that is possible."""
    try:
        return cast(F, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # no writable cache folder: a slow start is better than none
        return cast(F, numba.njit(**_OPTIONS)(function))
