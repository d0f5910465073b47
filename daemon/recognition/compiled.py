"""How every stage is compiled: cached on disk, free of the GIL, and without fast-math.

Every processor must give the same numbers.
"""

import hashlib
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, config, serialize
from numba.core.runtime import rtsys

from penstream.daemon.recognition import cache

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba watches only a function's own file, and would keep old code from the stages that it calls.
_STAGES = sorted(Path(__file__).parent.glob("*.py"))
_STAGES_DIGEST = hashlib.sha256(b"".join(path.read_bytes() for path in _STAGES)).digest()
_FirstChoice: Any = caching.UserProvidedCacheLocator if config.CACHE_DIR else caching.InTreeCacheLocator

unkept: dict[str, str | None] = {}  # the folders that would not take compiled code, and why


def compiled(function: Function, **options: Any) -> Function:
    dispatcher: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
    dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


def uncounted(function: Function) -> Function:
    """For hot code that allocates nothing: it is spared the atomic reference counts on its arrays."""
    return compiled(function, _nrt=False)


class _ReadOnlyFolder(_FirstChoice):  # type: ignore[misc]
    """The last resort: where nothing can be written, what was cached earlier still serves."""

    def ensure_cache_path(self) -> None:
        pass


class _Folders(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (*caching.CompileResultCacheImpl._locator_classes, _ReadOnlyFolder)


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """A sealed file for each signature.

    Numba's own would run damaged code, fail on a full disk, and after a crash take old code for new.
    """

    _impl_class = _Folders

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._stamp = numba.__version__, self._impl.locator.get_source_stamp(), _STAGES_DIGEST

    def load_overload(self, signature: Any, context: Any) -> Any:
        if not (data := cache.fetch(self._path(signature, context.codegen()), self._stamp)):
            return None
        rtsys.initialize(context)  # all that cached code needs: the rest of the compiler takes 45 MB
        return self._impl.rebuild(context, pickle.loads(data))

    def save_overload(self, signature: Any, result: Any) -> None:
        if self._impl.check_cachable(result):
            data = serialize.dumps(self._impl.reduce(result))
            try:
                cache.keep(self._path(signature, result.codegen), self._stamp, data)
            except OSError as error:
                unkept[self.cache_path] = error.strerror

    def _path(self, signature: Any, codegen: Any) -> Path:
        variant = hashlib.sha256(repr((signature, codegen.magic_tuple())).encode()).hexdigest()[:16]
        return Path(self.cache_path, f"{self._impl.filename_base}.{variant}.code")
