"""How every kernel is compiled."""

import functools
import hashlib
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

# Reordering lets loops vectorise. NaN and infinity keep their meaning, since kernels test for both.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "nogil": True, "fastmath": {"reassoc", "contract", "arcp", "nsz"}}
_IMPORT = re.compile(r"^from ([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)


def kernel(function: F) -> F:
    """Compile with numba at the first call, and keep the machine code on disk where that is possible."""
    try:
        compiled = numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # no writable cache folder: a slow start is better than none
        return cast(F, numba.njit(**_OPTIONS)(function))
    # numba would look only at the date of the kernel's own file, and miss a change in what that file imports.
    compiled._cache._cache_file._source_stamp = _source_digest(function.__module__)
    return cast(F, compiled)


@functools.cache
def _source_digest(module: str) -> str:
    """Of a module, and of all that it imports from its own package or from this one."""
    path = Path(str(sys.modules[module].__file__))
    root, sources, pending = path.parents[module.count(".") + (path.stem == "__init__")], {}, [module]
    while pending:
        name = pending.pop()
        if name not in sources:
            sources[name], imported = _read(root, name)
            pending += imported
    return hashlib.sha256(repr([each for each in sorted(sources.items()) if each[1]]).encode()).hexdigest()


@functools.cache
def _read(root: Path, module: str) -> tuple[str, list[str]]:
    """A module's digest and the names that it imports. Nothing for a name that is no module."""
    stem = root.joinpath(*module.split("."))
    path = next((each for each in (stem.with_suffix(".py"), stem / "__init__.py") if each.is_file()), None)
    if path is None:
        return "", []
    source, imported = path.read_text("utf-8"), []
    for package, names in _IMPORT.findall(source):
        if package.partition(".")[0] in (module.partition(".")[0], "trackers"):
            imported += [package, *(f"{package}.{name}" for name in re.findall(r"\b[a-z]\w*", names))]
    return hashlib.sha256(source.encode()).hexdigest(), imported
