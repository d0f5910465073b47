"""The data folder: ink/NAME.jsonl.xz, and images/NAME.zip with an index.csv of file, text and writer."""

import csv
import io
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

from penstream.protocols.errors import PenstreamError
from penstream.protocols.formats import read_ink
from penstream.protocols.formats.image import Grey, decode_image
from penstream.protocols.ink import Ink

Row = dict[str, str]


def read_ink_set(data: Path, name: str) -> list[Ink]:
    """`name` includes the split, as in adab.test."""
    return list(read_ink(data / "ink" / f"{name}.jsonl.xz"))


def read_image_set(
    data: Path, name: str, wanted: Callable[[Row], bool] = lambda row: True
) -> Iterator[tuple[Row, Grey]]:
    """The wanted rows of the index, in its order, each with its image."""
    path = data / "images" / f"{name}.zip"
    try:
        with zipfile.ZipFile(path) as archive:
            index = csv.DictReader(io.StringIO(archive.read("index.csv").decode("utf-8-sig")))
            for row in filter(wanted, index):
                yield row, decode_image(io.BytesIO(archive.read(row["file"])), f"{path}, {row['file']}")
    except OSError as error:
        raise PenstreamError(f"{path}: {error.strerror}") from error
    except (zipfile.BadZipFile, KeyError, UnicodeError) as error:
        raise PenstreamError(f"{path}: it is not a zip of images with an index.csv: {error}") from error
