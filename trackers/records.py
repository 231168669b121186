"""Records for kernels, declared once as a class: numba reads its dtype, and a type checker its fields."""

from typing import Annotated, Any, get_type_hints

import numpy as np

Single = Annotated[float, np.float32, ()]


def dtype_of(record: type) -> np.dtype[Any]:
    """A field is a bool, an int, a float, a `Single`, or `Annotated[Array, type, shape]`."""
    hints = get_type_hints(record, include_extras=True)
    return np.dtype([(name, getattr(hint, "__metadata__", hint)) for name, hint in hints.items()], align=True)
