"""Keeps glibc from hoarding. Left alone, it gives each thread a heap of its own and keeps whatever that thread has
freed, which came to some 40 MB for each reload or new detector."""

import contextlib
import ctypes

M_ARENA_MAX = -8

_libc = ctypes.CDLL(None)


def share_one_heap() -> None:
    """Call this before any thread starts."""
    with contextlib.suppress(AttributeError):  # another C library
        _libc.mallopt(M_ARENA_MAX, 1)


def give_back() -> None:
    with contextlib.suppress(AttributeError):
        _libc.malloc_trim(0)
