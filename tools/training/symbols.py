"""Made-up alphabets, from which the shape network learns what stays the same between hands.

Real characters are few, so they are turned, mirrored and joined in pairs. Symbols of one family share a
part, as the syllables of an Indian script do, which makes the network look at every part.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from penstream.daemon.alphabets.lines import Lines, Points, lines_of_ink, lines_of_mask
from penstream.daemon.alphabets.pictures import picture_of_lines
from penstream.daemon.alphabets.planes import Floats, draw
from penstream.daemon.recognition.compiled import compiled
from penstream.protocols.formats import read_ink
from penstream.protocols.ink import XY

# Each set's share of the characters drawn, and how many samples of a character are kept.
SETS = {"omniglot.train": (0.7, 20), "unipen_chars.train": (0.2, 120), "chars74k.train": (0.1, 55)}
FAMILIES, SYMBOLS, COPIES = 7, 9, 3
PLAIN_SHARE, DISTORTION = 0.35, 0.9

Character = list[Lines]  # in many hands


class Inventor:
    def __init__(self, folder: Path, rng: np.random.Generator) -> None:
        self._rng = rng
        self._scripts: list[list[Character]] = []
        self._shares: list[float] = []
        for name, (share, kept) in SETS.items():
            scripts = self._read(folder / f"{name}.jsonl.xz", kept)
            self._scripts += scripts
            self._shares += [share * len(each) / sum(map(len, scripts)) for each in scripts]

    def batch(self) -> Floats:
        """The planes of FAMILIES × SYMBOLS symbols, with each one's COPIES together."""
        families = (
            self._plain() if self._rng.random() < PLAIN_SHARE else self._joined() for _ in range(FAMILIES)
        )
        return np.array([draw(_distorted(lines, self._rng)) for lines in itertools.chain(*families)])

    def _read(self, path: Path, kept: int) -> list[list[Character]]:
        scripts: dict[str, dict[str, list[Lines]]] = defaultdict(lambda: defaultdict(list))
        for ink in read_ink(path):
            text = ink.text or ""
            # The two cases are kept apart, since c and C are one shape.
            script = text.partition("/")[0] if len(text) > 1 else "upper" if text.isupper() else "lower"
            if ink.strokes and (len(text) > 1 or text.isalnum()):
                scripts[script][text].append(lines_of_ink([each[:, XY] for each in ink.strokes]))
        return [[self._hands(samples, kept) for samples in script.values()] for script in scripts.values()]

    def _hands(self, samples: list[Lines], kept: int) -> Character:
        """A third are as if scanned, since thinning bends the places where strokes meet."""
        chosen = [samples[i] for i in self._rng.permutation(len(samples))[:kept]]
        scans = [lines_of_mask(picture_of_lines(each, int(self._rng.integers(3, 10))) > 0) for each in chosen]
        return [each - (each.min(axis=(0, 1)) + each.max(axis=(0, 1))) / 2 for each in 2 * chosen + scans]

    def _characters(self, count: int) -> list[list[Lines]]:
        """Of one script, all turned alike, each in enough hands for a family."""
        rng = self._rng
        script = self._scripts[rng.choice(len(self._scripts), p=self._shares)]
        angle = rng.integers(4) * np.pi / 2 + (rng.random() < 0.25) * rng.uniform(0, np.pi / 2)
        turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        turn *= [rng.choice((-1, 1)), 1]
        characters = (script[i] for i in rng.permutation(len(script))[:count])
        hands = SYMBOLS * COPIES // count
        return [[each[i] @ turn for i in rng.permutation(len(each))[:hands]] for each in characters]

    def _plain(self) -> Iterator[Lines]:
        return itertools.chain(*self._characters(SYMBOLS))

    def _joined(self) -> Iterator[Lines]:
        """Three bodies, each with one of three second parts: beside it, across it, or as a small mark."""
        rng = self._rng
        bodies, parts = self._characters(3), self._characters(3)
        size = rng.uniform(0.25, 1) * np.exp(rng.normal(0, 0.2, 2))
        angle = rng.integers(4) * np.pi / 2 + rng.normal(0, 0.4)
        place = np.array([np.cos(angle), np.sin(angle)]) * (1 + size) / 2 * rng.uniform(0.6, 1.05)
        is_optional = rng.random() < 0.4
        for body, part, copy in itertools.product(range(3), range(3), range(COPIES)):
            first = bodies[body][part * COPIES + copy]
            second = parts[part][body * COPIES + copy] * (size * np.exp(rng.normal(0, 0.12, 2)))
            second += place + rng.normal(0, 0.05, 2)
            yield first if is_optional and not part else np.concatenate((first, second))


def _distorted(lines: Lines, rng: np.random.Generator) -> Lines:
    """As another hand might have written it: turned, slanted, stretched and gently bent."""
    return _bend(lines, DISTORTION * rng.normal(size=(5, 2)), rng.normal(size=(3, 3)))


@compiled
def _bend(lines: Lines, amounts: Points, waves: Points) -> Lines:
    bent = np.empty_like(lines)
    for i in range(len(lines)):
        for end in range(2):
            x, y = lines[i, end, 0], lines[i, end, 1]
            new_x = x * (1 + 0.12 * amounts[0, 0]) + 0.15 * amounts[0, 1] * y
            new_y = y * (1 + 0.12 * amounts[1, 1]) + 0.08 * amounts[1, 0] * x
            for k in range(len(waves)):
                swing = 0.025 * np.sin(4 * (waves[k, 0] * x + waves[k, 1] * y + waves[k, 2]))
                new_x, new_y = new_x + amounts[2 + k, 0] * swing, new_y + amounts[2 + k, 1] * swing
            bent[i, end, 0], bent[i, end, 1] = new_x, new_y
    return bent
