"""Examples from ink files, images and folders of either. docs/alphabets.md says how each is labelled."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from penstream.daemon.alphabets.drawings import Example, drawing_of, symbol_text
from penstream.daemon.alphabets.pictures import picture_of_image
from penstream.protocols.errors import PenstreamError
from penstream.protocols.formats import is_ink, read_ink
from penstream.protocols.formats.image import is_image, read_image
from penstream.protocols.formats.index import read_index

INDEX = "index.csv"
_COPY_NUMBER = re.compile(r"(?<=.)([-_ ]\d+| ?\(\d+\))$")


def read_examples(path: Path, symbol: str | None, on_skip: Callable[[Path], object]) -> Iterator[Example]:
    """`symbol` takes the place of every label. A folder may hold other files too, which go to `on_skip`."""
    if not path.is_dir():
        yield from _from_file(path, symbol, None)
    elif index := next((each for each in sorted(path.iterdir()) if each.name.lower() == INDEX), None):
        for name, text in read_index(index):
            yield from _from_file(path / name, symbol or text, None)
    else:
        for file in sorted(filter(Path.is_file, (*path.glob("*"), *path.glob("*/**/*")))):
            parts = file.relative_to(path).parts
            if any(part.startswith(".") for part in parts):
                continue
            if is_image(file) or is_ink(file):
                yield from _from_file(file, symbol, file.parent.name if len(parts) > 1 else None)
            else:
                on_skip(file)


def _from_file(path: Path, symbol: str | None, folder: str | None) -> Iterator[Example]:
    if is_image(path):
        text = _checked(symbol or folder or _COPY_NUMBER.sub("", path.stem), str(path))
        yield Example(text, picture_of_image(read_image(path), str(path)))
        return
    for ink in read_ink(path):
        place = f"{path}, sample {ink.id}"
        if not (label := symbol or ink.text or folder):
            raise PenstreamError(f"{place}: it has no label; name its symbol with --symbol")
        if not ink.strokes:
            raise PenstreamError(f"{place}: it holds no ink")
        yield Example(_checked(label, place), drawing_of(ink.strokes))


def _checked(label: str, place: str) -> str:
    try:
        return symbol_text(label)
    except PenstreamError as error:
        raise PenstreamError(f"{place}: {error}") from error
