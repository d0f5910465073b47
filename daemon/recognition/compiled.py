"""How every stage is compiled: cached on disk, free of the GIL, and without fast-math.

Every processor must give the same numbers. The cache of a function is renewed when its own file
changes, but not when one that it calls does: after such an edit, touch the callers' files.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function, **options: Any) -> Function:
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # no folder for the cache is writable, so every start compiles
        return cast(Function, numba.njit(**options)(function))


def uncounted(function: Function) -> Function:
    """For hot code that allocates nothing: it is spared the atomic reference counts on its arrays."""
    return compiled(function, _nrt=False)
