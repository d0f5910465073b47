"""Each reader of ink files, for a point, against a library that only parses the same bytes."""

import csv
import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from xml.etree import ElementTree

import yaml

from penstream.protocols.formats import read_ink
from penstream.protocols.formats.libinput import LOADER
from penstream.protocols.ink import Stroke
from penstream.tools.bench import Comparison, Setup
from penstream.tools.bench.ink import page
from penstream.tools.bench.repeats import median_ms
from penstream.tools.bench.specimens import save_specimen

Parser = tuple[str, Callable[[str], object]]
_JSON: Parser = "json", lambda text: [json.loads(line) for line in text.splitlines()]
_CSV: Parser = "csv and float", lambda text: [[*map(float, r[4:])] for r in csv.reader(text.split()[1:])]
_WORDS: Parser = "str.split", lambda text: [line.split() for line in text.splitlines()]
_YAML: Parser = "PyYAML's parser", lambda text: all(yaml.parse(text, LOADER))
_XML: Parser = (
    "ElementTree and float",
    lambda text: [
        [*map(float, (each.text or "").replace(",", " ").split())]
        for each in ElementTree.fromstring(text).iter()
        if each.tag.endswith(("trace", "stroke"))
    ],
)
FORMATS = {
    "JSON lines": (".jsonl", _JSON),
    "CSV": (".csv", _CSV),
    "InkML": (".inkml", _XML),
    "Xournal++": (".xopp", _XML),
    "UNIPEN": (".unipen", _WORDS),
    "SVC": (".svc", _WORDS),
    "evemu": (".evemu", _WORDS),
    "evtest": (".evtest", _WORDS),
    "libinput": (".yml", _YAML),
    "recording": (".penrec", _JSON),
}


def compare(setup: Setup) -> Iterator[Comparison]:
    large, small = (list(islice(page(setup.inks), count)) for count in (30 if setup.quick else 600, 5))
    large_us, small_us = [], []
    for name, (suffix, (library, parse)) in FORMATS.items():
        ours_us, theirs_us = _point_us(large, suffix, parse)
        yield Comparison(f"Reading, {name}", ours_us, library, theirs_us)
        large_us.append(ours_us)
        small_us.append(_point_us(small, suffix, parse)[0])
    name, formats = f"Reading, mean for files of {len(large)} strokes", len(FORMATS)
    yield Comparison(name, sum(large_us) / formats, f"of {len(small)} strokes", sum(small_us) / formats)


def _point_us(strokes: Sequence[Stroke], suffix: str, parse: Callable[[str], object]) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        save_specimen(path := Path(folder, f"ink{suffix}"), strokes)
        ours_ms = median_ms(lambda _: list(read_ink(path)), range(3))
        theirs_ms = median_ms(lambda _: parse(path.read_text()), range(3))
    points = sum(map(len, strokes))
    return ours_ms * 1000 / points, theirs_ms * 1000 / points
