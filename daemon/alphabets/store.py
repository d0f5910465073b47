"""The alphabet file: a zip of plain arrays, which runs no code when loaded.

It holds the examples themselves, so that more can be added and any later release can learn from them. What
the method learnt is kept beside them only to save time.
"""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from penstream.daemon.alphabets.drawings import Drawing, Example
from penstream.daemon.alphabets.folder import path_of, taught_names
from penstream.daemon.alphabets.methods import Arrays, Matcher, Method
from penstream.daemon.alphabets.paper_methods import ChainCode, Lbg
from penstream.daemon.alphabets.shapes import Shapes
from penstream.daemon.stores import changing
from penstream.protocols.errors import PenstreamError
from penstream.protocols.formats.arrays import opened_arrays
from penstream.protocols.formats.output import replacing
from penstream.protocols.reading import LANGUAGES

FORMAT_VERSION = 1
MAX_SYMBOLS, MAX_EXAMPLES = 2000, 30_000
METHODS: dict[str, Callable[..., Method]] = {"shapes": Shapes, "lbg": Lbg, "chaincode": ChainCode}
_LEARNT = "learnt."


@dataclass
class Alphabet:
    method: str = "shapes"
    options: dict[str, Any] = field(default_factory=dict)
    examples: list[Example] = field(default_factory=list)

    @property
    def symbols(self) -> list[str]:
        return sorted({each.text for each in self.examples})

    @property
    def summary(self) -> str:
        method = " ".join((self.method, *map(str, asdict(self.chosen()).values())))
        return f"{len(self.symbols):,} symbols, {len(self.examples):,} examples, method {method}"

    def choose(self, method: str | None, options: dict[str, Any]) -> None:
        if method:
            self.method, self.options = method, (self.options if method == self.method else {}) | options

    def add(self, examples: Sequence[Example]) -> int:
        """How many were new. Teaching a file twice does not make it count double."""
        before = len(self.examples)
        self.examples = list({_key(each): each for each in (*self.examples, *examples)}.values())
        return len(self.examples) - before

    def learn(self) -> Arrays:
        numbers = {symbol: number for number, symbol in enumerate(self.symbols)}
        if len(numbers) > MAX_SYMBOLS or len(self.examples) > MAX_EXAMPLES:
            raise PenstreamError(
                f"an alphabet holds at most {MAX_SYMBOLS:,} symbols and {MAX_EXAMPLES:,} examples"
            )
        labels = np.array([numbers[each.text] for each in self.examples])
        return self.chosen().learn([each.drawing for each in self.examples], labels)

    def chosen(self) -> Method:
        return METHODS[self.method](**self.options)


class Learnt(NamedTuple):
    version: str  # names these very examples and this method
    symbols: list[str]
    match: Matcher


def load_alphabet(name: str) -> Alphabet:
    with _opened(_existing(name)) as (header, file):
        return _unpack(header, file)


def load_matcher(name: str) -> Learnt:
    path = _existing(name)
    return _load_matcher(path, path.stat().st_mtime_ns, path.stat().st_ino)


@contextmanager
def editing(name: str) -> Iterator[Alphabet]:
    """An empty one, if it is new. It is saved unless the block fails, and removed if it is left empty."""
    path = path_of(name)
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    with changing(path):
        alphabet = load_alphabet(name) if path.exists() else Alphabet()
        yield alphabet
        if alphabet.examples:
            _save(alphabet, path)
        else:
            path.unlink(missing_ok=True)


def remove_alphabet(name: str) -> None:
    with changing(path := _existing(name)):
        path.unlink(missing_ok=True)


def _existing(name: str) -> Path:
    if name not in taught_names():
        known = ", ".join((*LANGUAGES, *taught_names()))
        raise PenstreamError(f"no model for the language {name!r}, and no such alphabet; there are {known}")
    return path_of(name)


@lru_cache(maxsize=8)
def _load_matcher(path: Path, *_stamp: int) -> Learnt:
    with _opened(path) as (header, file):
        method = METHODS[header["method"]](**header["options"])
        if header["learnt_by"] == method.version:
            learnt = {key.removeprefix(_LEARNT): file[key] for key in file if key.startswith(_LEARNT)}
        else:
            learnt = _unpack(header, file).learn()
        return Learnt(header["version"], sorted(set(header["texts"])), method.matcher(learnt))


@contextmanager
def _opened(path: Path) -> Iterator[tuple[dict[str, Any], np.lib.npyio.NpzFile]]:
    with opened_arrays(path, "alphabet") as file:
        header = json.loads(file["header"].tobytes())
        if header["format"] > FORMAT_VERSION:
            raise PenstreamError(f"the alphabet {path} was made by a newer penstream; upgrade to use it")
        yield header, file


def _save(alphabet: Alphabet, path: Path) -> None:
    learnt, method = alphabet.learn(), alphabet.chosen()
    drawings = [each.drawing for each in alphabet.examples]
    header = {
        "format": FORMAT_VERSION,
        "method": alphabet.method,
        "options": asdict(method),
        "learnt_by": method.version,
        "version": hashlib.sha256(b"".join(each.tobytes() for each in learnt.values())).hexdigest()[:12],
        "texts": [each.text for each in alphabet.examples],
        "layouts": [_layout(each) for each in drawings],
    }
    arrays = {
        "header": np.frombuffer(json.dumps(header).encode(), np.uint8),
        "points": np.concatenate(
            [np.empty((0, 2)), *(np.concatenate(d) for d in drawings if isinstance(d, list))]
        ),
        "pixels": np.concatenate(
            [np.empty(0, np.uint8), *(d.ravel() for d in drawings if not isinstance(d, list))]
        ),
    }
    with replacing(path) as file:
        np.savez_compressed(file, allow_pickle=False, **arrays, **{_LEARNT + k: v for k, v in learnt.items()})


def _layout(drawing: Drawing) -> dict[str, Sequence[int]]:
    return (
        {"strokes": [len(each) for each in drawing]}
        if isinstance(drawing, list)
        else {"shape": drawing.shape}
    )


def _unpack(header: dict[str, Any], file: np.lib.npyio.NpzFile) -> Alphabet:
    points, pixels = file["points"].astype(np.float64), file["pixels"].astype(np.uint8)
    alphabet = Alphabet(header["method"], header["options"])
    for text, layout in zip(header["texts"], header["layouts"], strict=True):
        if "strokes" in layout:
            *strokes, points = np.split(points, np.cumsum(layout["strokes"]))
            if not (
                strokes
                and all(len(each) and each.shape[1] == 2 and np.isfinite(each).all() for each in strokes)
            ):
                raise ValueError("a stroke is missing")  # and the compiled code trusts them
            alphabet.examples.append(Example(text, strokes))
        else:
            picture, pixels = np.split(pixels, [np.prod(layout["shape"])])
            alphabet.examples.append(Example(text, picture.reshape(layout["shape"])))
    alphabet.chosen()  # which refuses an unknown method or option
    return alphabet


def _key(example: Example) -> tuple[str, bytes]:
    drawing = example.drawing
    return example.text, (np.concatenate(drawing) if isinstance(drawing, list) else drawing).tobytes()
