"""CTC beam search. Every frame's beam is kept, so the search resumes at the first frame that changed."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from penstream.daemon.recognition.compiled import compiled, uncounted
from penstream.daemon.recognition.frames import MAX_FRAMES
from penstream.daemon.recognition.grammar import END, PREFIX_FIELDS, Grammar, begin, extend, prior_before

UNUSED = -1
TEMPERATURE = 1.35
_NEGLIGIBLE, _GAIN_STEPS = 8, 128  # nats, and steps a nat
_GAINS = np.log1p(np.exp(-(np.arange(_NEGLIGIBLE * _GAIN_STEPS + 1) + 0.5) / _GAIN_STEPS)).astype(np.float32)
_HYPOTHESIS = np.dtype(
    [
        ("hash", np.int64),  # of the text
        ("in_blank", np.float32),  # log probability of the ink so far, on paths that end in a blank
        ("in_letter", np.float32),  # and on those that end in the last letter
        ("ink", np.float32),  # and on both
        *PREFIX_FIELDS,
        ("letter", np.int16),
        ("parent", np.int16),  # its place in the previous frame's beam
        ("emitted", np.bool_),  # whether `letter` began at this frame
    ],
    align=True,
)


class Search(NamedTuple):
    """What to look for."""

    letters: str  # letter i is letters[i - 1]
    letter_of_class: NDArray[np.int64]  # several classes may share a letter; a class may be UNUSED
    grammar: Grammar
    width: int
    margin: float  # hypotheses this many nats behind the best are dropped
    temperature: float = TEMPERATURE  # for confidence: the scores alone are too sure of themselves


class Hypothesis(NamedTuple):
    text: str
    frames: NDArray[np.int64]  # where each letter was seen
    score: float  # ink and prior
    ink: float
    node: int  # where its last word ends in the grammar's list


class Decoder:
    def __init__(self, search: Search, room: int = MAX_FRAMES) -> None:
        self.search = search
        self.lattice = np.empty((room, len(search.letters) + 1), np.float32)
        # One spare place in each beam, for the candidate being tried.
        self._beams = np.empty((room + 1, search.width + 1), _HYPOTHESIS)
        self._beams[0, 0] = 0
        self._sizes = np.zeros(room + 1, np.int64)
        self._codes = np.frombuffer(f"\0{search.letters}".encode("utf-32-le"), np.uint32)

    def update(self, logits: NDArray[np.float32], first: int, count: int) -> int:
        """Search on from frame `first`. Returns a hash of the best text."""
        search = self.search
        return _update(
            search.grammar,
            search.letter_of_class,
            search.margin,
            logits,
            self.lattice,
            self._beams,
            self._sizes,
            first,
            count,
        )

    def best(self, most: int, count: int) -> list[Hypothesis]:
        """The best texts for the first `count` frames."""
        letters, frames, facts = _trace_back(self.search.grammar, self._beams, self._sizes, count, most)
        texts = self._codes[letters].tobytes().decode("utf-32-le")
        room = letters.shape[1]
        return [
            Hypothesis(
                texts[i * room + int(start) : (i + 1) * room], frames[i, int(start) :], score, ink, int(node)
            )
            for i, (start, score, ink, node) in enumerate(facts.tolist())
        ]


@uncounted
def _log_add(a: float, b: float) -> float:
    high, low = max(a, b), min(a, b)
    return high + _GAINS[np.uint32((high - low) * _GAIN_STEPS)] if high - low < _NEGLIGIBLE else high


@uncounted
def fill_lattice(
    logits: NDArray[np.float32], letter_of_class: NDArray[np.int64], row: NDArray[np.float32]
) -> None:
    """One frame's log probabilities, among the letters that are allowed."""
    row[:] = -np.inf
    for index, letter in enumerate(letter_of_class):
        if letter != UNUSED:
            row[letter] = _log_add(row[letter], logits[index])
    total = row[0]
    for letter in range(1, len(row)):
        total = _log_add(total, row[letter])
    for letter in range(len(row)):
        row[letter] -= total


@uncounted
def _score(hypothesis: Any) -> float:
    return float(hypothesis["ink"] + hypothesis["prior"])


@uncounted
def _worst(beam: NDArray[np.void], size: int) -> int:
    worst = 0
    for i in range(1, size):
        if _score(beam[i]) < _score(beam[worst]):
            worst = i
    return worst


@uncounted
def _step(
    grammar: Grammar, margin: float, row: NDArray[np.float32], old: NDArray[np.void], new: NDArray[np.void]
) -> int:
    """Advance the beam `old` by one frame into `new`, and return how many hypotheses that holds."""
    size, width, best = len(old), len(new) - 1, -np.inf
    for i in range(size):
        new[i] = old[i]
        same = new[i]
        same["in_blank"] = old[i]["ink"] + row[0]
        same["in_letter"] = old[i]["in_letter"] + row[same["letter"]]
        same["ink"] = _log_add(same["in_blank"], same["in_letter"])
        same["parent"], same["emitted"] = i, False
        best = max(best, _score(same))

    longer, worst, leader = new[width], _worst(new, size), best - min(row[0], 0.0)
    floor = best - margin
    for letter in range(1, len(row)):
        if leader + row[letter] + grammar.bonus < floor:
            continue
        for i in range(len(old)):
            ink = row[letter] + (old[i]["in_blank"] if letter == old[i]["letter"] else old[i]["ink"])
            if ink + old[i]["prior"] + grammar.bonus <= floor:
                continue
            text = old[i]["hash"] * 1_000_003 + letter
            place = 0
            while place < size and new[place]["hash"] != text:
                place += 1
            if place < size:
                same = new[place]
                if ink > same["ink"]:
                    same["parent"], same["emitted"] = i, True
                same["in_letter"], same["ink"] = _log_add(same["in_letter"], ink), _log_add(same["ink"], ink)
                continue
            extend(grammar, old[i], letter, longer)
            longer["ink"] = longer["in_letter"] = ink
            if _score(longer) <= (_score(new[worst]) if size == width else best - margin):
                continue
            longer["hash"], longer["in_blank"] = text, -np.inf
            longer["letter"], longer["parent"], longer["emitted"] = letter, i, True
            new[worst if size == width else size] = longer
            size, best = min(size + 1, width), max(best, _score(longer))
            floor = best - margin
            if size == width:
                worst = _worst(new, size)
                floor = max(floor, _score(new[worst]) - 1)  # a weaker path may still add to a text here

    kept = 0
    for i in range(size):
        if _score(new[i]) >= best - margin:
            new[kept] = new[i]
            kept += 1
    return kept


@compiled
def _final_scores(grammar: Grammar, beam: NDArray[np.void]) -> NDArray[np.float64]:
    return np.array([each["ink"] + prior_before(grammar, each, END) for each in beam])


@compiled
def _update(
    grammar: Grammar,
    letter_of_class: NDArray[np.int64],
    margin: float,
    logits: NDArray[np.float32],
    lattice: NDArray[np.float32],
    beams: NDArray[np.void],
    sizes: NDArray[np.int64],
    first: int,
    count: int,
) -> int:
    begin(grammar, beams[0, 0], grammar.start, 0.0)
    beams[0, 0]["in_letter"], sizes[0] = -np.inf, 1
    for frame in range(first, count):
        fill_lattice(logits[frame], letter_of_class, lattice[frame])
        sizes[frame + 1] = _step(
            grammar, margin, lattice[frame], beams[frame, : sizes[frame]], beams[frame + 1]
        )
    return int(beams[count, _final_scores(grammar, beams[count, : sizes[count]]).argmax()]["hash"])


@compiled
def _trace_back(
    grammar: Grammar, beams: NDArray[np.void], sizes: NDArray[np.int64], count: int, most: int
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float64]]:
    """The best texts and their frames, each filled in from the right, with where it starts and its scores."""
    scores = _final_scores(grammar, beams[count, : sizes[count]])
    most = min(most, np.isfinite(scores).sum())
    letters, frames, facts = (
        np.zeros((most, count), np.int64),
        np.zeros((most, count), np.int64),
        np.zeros((most, 4)),
    )
    for rank in range(most):
        place, start = scores.argmax(), count
        last = beams[count, place]
        facts[rank, 1], facts[rank, 2], facts[rank, 3] = scores[place], last["ink"], last["node"]
        scores[place] = -np.inf
        for frame in range(count, 0, -1):
            hypothesis = beams[frame, place]
            if hypothesis["emitted"]:
                start -= 1
                letters[rank, start], frames[rank, start] = hypothesis["letter"], frame - 1
            place = hypothesis["parent"]
        facts[rank, 0] = start
    return letters, frames, facts
