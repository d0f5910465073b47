"""How every stage is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Cached on disk and free of the GIL. No fast-math: every processor must give the same numbers."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
