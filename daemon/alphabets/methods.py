"""The ways of matching a drawing to an alphabet's symbols, behind one interface."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from penstream.daemon.alphabets.drawings import Drawing

Arrays = dict[str, NDArray[Any]]
Labels = NDArray[np.int64]  # for each example, the number of its symbol
Shares = NDArray[np.float64]


class Match(NamedTuple):
    shares: Shares  # for each symbol, the chance that it was meant; the rest is for none of them
    likeness: float  # to the nearest symbol, from about 0 to 1; always 1 from a method that cannot tell


Matcher = Callable[[Drawing], Match]


class Method(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]  # its options

    @property
    def version(self) -> str:
        """Arrays that another version learnt are learnt again from the examples."""

    def learn(self, drawings: Sequence[Drawing], labels: Labels) -> Arrays: ...

    def matcher(self, learnt: Arrays) -> Matcher: ...


def softmax(scores: NDArray[np.floating[Any]]) -> Shares:
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True), dtype=np.float64)
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))
