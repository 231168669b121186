"""A file's values are all text. This is how they compare with the page's numbers, and how those are written."""

from typing import Any

TRUE = ("1", "on", "t", "true", "y", "yes")


def same(old: Any, new: Any) -> bool:
    """Whether what the file has says `new`, however it is spelt."""
    if isinstance(new, dict):
        return isinstance(old, dict) and old.keys() == new.keys() and all(same(old[key], new[key]) for key in new)
    if isinstance(new, list):
        return isinstance(old, list) and len(old) == len(new) and all(map(same, old, new))
    if isinstance(new, bool):
        return isinstance(old, str) and (old.lower() in TRUE) == new
    try:
        return bool(float(old) == new if isinstance(new, (int, float)) else old == new)
    except (TypeError, ValueError):
        return False


def spelt(value: Any) -> Any:
    return str(value).lower().removesuffix(".0") if isinstance(value, (bool, int, float)) else value
