"""What `penstream reproduce` runs. An experiment is a module here with a function `run(data)`.

It yields a `Result` for each figure, and the first line of its docstring says what it measures. Modules
whose names begin with an underscore are helpers.
"""

import importlib
import pkgutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from penstream.protocols.errors import PenstreamError


class Result(NamedTuple):
    """Figures are shares, from 0 to 1."""

    name: str
    value: float
    samples: int  # that were tested
    paper: float | None = None  # published, on the authors' own data
    target: float | None = None


def names() -> list[str]:
    found = (module.name for module in pkgutil.iter_modules(__path__))
    return sorted(name.replace("_", "-") for name in found if not name.startswith("_"))


def run(name: str, data: Path) -> Iterator[Result]:
    if name not in names():
        raise PenstreamError(f"there is no experiment {name!r}; there are {', '.join(names())}")
    yield from importlib.import_module(f"{__name__}.{name.replace('-', '_')}").run(data)
