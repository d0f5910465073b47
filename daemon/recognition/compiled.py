"""How every stage is compiled: cached on disk, free of the GIL, and without fast-math.

Every processor must give the same numbers.
"""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_STAGES = sorted(Path(__file__).parent.glob("*.py"))
_STAGES_DIGEST = hashlib.sha256(b"".join(path.read_bytes() for path in _STAGES)).digest()


def compiled(function: Function, **options: Any) -> Function:
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        dispatcher: Any = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no folder for the cache is writable, so every start compiles
        return cast(Function, numba.njit(**options)(function))
    # Numba watches only a function's own file, and would keep old code from the stages that it calls.
    index = dispatcher._cache._cache_file
    index._source_stamp = index._source_stamp, _STAGES_DIGEST
    return cast(Function, dispatcher)


def uncounted(function: Function) -> Function:
    """For hot code that allocates nothing: it is spared the atomic reference counts on its arrays."""
    return compiled(function, _nrt=False)
