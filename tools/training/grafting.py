"""Letter bodies cut from real Persian ink, to be joined anew into Arabic words."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from numpy.random import Generator

from penstream.daemon.recognition.graphemes import share_out
from penstream.daemon.recognition.preprocess import Points
from penstream.daemon.recognition.spelling import ZWNJ
from penstream.tools.drawing.glyphs import FINAL, ISOLATED, MEDIAL, SIGNS, Piece, draw_body, moved
from penstream.tools.drawing.hand import Bodies
from penstream.tools.drawing.letters import Letter, letters_of, runs_of
from penstream.tools.training.align import Aligner
from penstream.tools.training.examples import Example

MAX_LOSS = 1.0  # nats a symbol: only ink that the aligner reads well is cut up
MIN_SYMBOLS = 4  # fewer say too little of the writing's size
LONGEST_GRAFT = 3
UNITS_PER_SCALE = 1.2
DRAWN = 0.15  # the share of letters that are drawn although there is real ink for them

Key = tuple[tuple[str, int], ...]


def _key(letters: list[Letter]) -> Key:
    return tuple((letter.body, letter.form) for letter in letters)


class Bank:
    """Stretches of up to three joined letters, by writer."""

    def __init__(self, examples: Iterable[Example], aligner: Aligner) -> None:
        self._grafts: dict[tuple[str | None, Key], list[list[Piece]]] = defaultdict(list)
        self.lone_letters: list[Example] = []
        for example in examples:
            if len(example.symbols) >= MIN_SYMBOLS:
                self._cut_up(example, aligner)
        self._writers = sorted({writer for writer, _ in self._grafts if writer})

    def _cut_up(self, example: Example, aligner: Aligner) -> None:
        frames, losses = aligner.align(aligner.lattice(example), example.symbols)
        if losses.mean() > MAX_LOSS:
            return
        inked = [symbol not in (" ", ZWNJ) for symbol in example.symbols]
        ranges, _ = share_out(aligner.features.frames, example.samples, example.bounds, frames[inked])
        strokes = [stroke * (UNITS_PER_SCALE / aligner.features.scale) for stroke in example.strokes]
        bodies, others = ranges[: sum(inked)].tolist(), ranges[sum(inked) :].tolist()
        start = 0
        for run in runs_of(example.symbols):
            if run in (" ", ZWNJ):
                continue
            rows, start = bodies[start : start + len(run)], start + len(run)
            stroke = strokes[rows[0][1]]
            whole = len({row[1] for row in rows}) == 1 and rows[0][2] == 0 and rows[-1][3] == len(stroke) - 1
            if not whole or not run.isalpha() or any(last - first < 1 for _, _, first, last in rows):
                continue
            pieces = [
                Piece(
                    stroke[max(first - 1, 0) : last + 1],
                    tuple(strokes[row[1]] for row in others if row[0] == letter),
                )
                for letter, _, first, last in rows
            ]
            if len(run) == 1:
                self.lone_letters.append(Example.of(run, [pieces[0].body, *pieces[0].extras], example.writer))
            self._keep(run, pieces, example.writer)

    def _keep(self, run: str, pieces: list[Piece], writer: str | None) -> None:
        letters = letters_of(run)
        kept = [
            _stripped(symbol, letter, piece)
            for symbol, letter, piece in zip(run, letters, pieces, strict=True)
        ]
        for start in range(len(run)):
            graft: list[Piece] = []
            for piece in kept[start : start + LONGEST_GRAFT]:
                if piece is None:
                    break
                graft = [*graft, piece]
                for owner in (writer, None):
                    self._grafts[owner, _key(letters[start : start + len(graft)])].append(graft)

    def one_hand(self, rng: Generator) -> Bodies:
        """Bodies by one writer, as far as that writer wrote them."""
        writer = self._writers[rng.integers(len(self._writers))]

        def bodies(letters: list[Letter], rng: Generator) -> list[Piece | None]:
            pieces: list[Piece | None] = []
            while len(pieces) < len(letters):
                rest = letters[len(pieces) :][: rng.integers(1, LONGEST_GRAFT + 2)]
                keys = [(owner, _key(rest[:n])) for owner in (writer, None) for n in range(len(rest), 0, -1)]
                grafts = next(filter(None, map(self._grafts.get, keys)), None)
                pieces += grafts[rng.integers(len(grafts))] if grafts and rng.random() > DRAWN else [None]
            return pieces

        return bodies


def _stripped(symbol: str, letter: Letter, piece: Piece) -> Piece | None:
    """The piece without its dots, or None if it would mislead in Arabic."""
    if symbol in "گظ" + SIGNS:
        return None  # their dots cannot be told from their bars
    model = draw_body(letter.body, letter.form, 0, np.random.default_rng(0)).body
    if not 0.35 < _length(piece) / _length(Piece(model)) < 2.5:
        return None
    if letter.body == "س" and np.abs(np.diff(piece.body[: len(piece.body) * 2 // 3, 1])).sum() < 1.8:
        return None  # a Persian seen may lose its teeth, but in Arabic a long level line is only a link
    keeps_bar = letter.body == "ط" or (letter.body == "ك" and letter.form not in (ISOLATED, FINAL))
    piece = Piece(
        piece.body, tuple(each for each in piece.extras if keeps_bar and np.ptp(each, axis=0).max() > 1.5)
    )
    if letter.body == "ك" and keeps_bar and not piece.extras:
        return None
    if letter.form == MEDIAL and not _is_level(piece.body[-1] - piece.body[0]):
        return None
    if letter.form == ISOLATED:
        return moved(piece, np.array([0, model[:, 1].mean() - piece.body[:, 1].mean()]))
    return piece


def _is_level(way: Points) -> bool:
    return bool(way[0] < -0.3 and abs(way[1]) < 1.5)


def _length(piece: Piece) -> float:
    return float(np.linalg.norm(np.diff(piece.body, axis=0), axis=1).sum())
