"""What the daemon publishes: two frames, the topic `KIND/PEN/` and a msgpack map. See docs/protocol.md."""

from typing import Any, Literal, NotRequired, TypedDict

import msgpack

from penstream.protocols.reading import Reading, Separator

VERSION = 1
PEN_NAME = r"^[a-z0-9-]+$"
SOCKETS = ("text", "ink", "control")  # over TCP they take consecutive ports, in this order


class AlternativeFields(TypedDict):
    text: str
    confidence: float


class GraphemeFields(AlternativeFields):
    box: list[float]  # left, top, right, bottom, in mm
    ranges: list[list[int]]  # stroke, first point, last point


class ReadingFields(AlternativeFields):
    alternatives: list[AlternativeFields]
    graphemes: list[GraphemeFields]
    matched: bool | None  # whether the text is an entry of the closed lexicon; None without one


class Envelope(TypedDict):
    v: int
    run: str
    pen: str


class SegmentFields(Envelope):
    segment: int
    seq: NotRequired[int]  # in each public final, cancel and revision
    after: NotRequired[int]  # in each public partial: the pen's latest seq
    lang: str
    separator: Separator
    first_ms: float
    last_ms: float
    page: str | None
    context: str | None
    private: bool


class Text(SegmentFields, ReadingFields):
    kind: Literal["partial", "final", "revision"]


class Cancel(SegmentFields):
    kind: Literal["cancel"]


class Status(Envelope):
    kind: Literal["status"]
    url: str | None  # None for a pen that a client feeds
    state: str  # waiting, connected, failed, or for a replay ended
    cause: str | None
    model: str | None
    identity: str | None
    battery: int | None  # per cent
    charging: bool
    keeps_ink: bool
    writing: bool | None  # None for a pen that has no writing mode
    lost: int
    dropped: int
    unreadable: int
    muted: bool
    delay_ms: NotRequired[float]  # of a replay
    after: int  # the pen's latest seq


class InkMessage(Envelope):
    kind: Literal["ink"]
    stroke: int
    first: int  # the place of the first of `points` in the stroke
    points: list[list[float]]  # t_ms, x_mm, y_mm, pressure
    lifted: bool
    private: bool


class CandidateFields(TypedDict):
    writer: str
    score: float


class WriterMessage(Envelope):
    kind: Literal["writer"]
    writer: str | None  # None for a stranger
    candidates: list[CandidateFields]
    letters: int  # about how much writing this rests on
    changed: bool  # whether `writer` differs from the pen's message before
    last_ms: float
    private: bool


class TrafficMessage(Envelope):
    kind: Literal["traffic"]
    n: int  # counts a tap's messages, so that a gap shows
    event: str
    t_ms: float
    data: NotRequired[bytes]
    channel: NotRequired[int]
    settings: NotRequired[dict[str, Any]]


Message = Text | Cancel | Status | InkMessage | WriterMessage | TrafficMessage


def reading_fields(reading: Reading) -> ReadingFields:
    return {
        "text": reading.text,
        "confidence": reading.confidence,
        "alternatives": [
            {"text": text, "confidence": confidence} for text, confidence in reading.alternatives
        ],
        "graphemes": [
            {"text": text, "confidence": confidence, "box": list(box), "ranges": [list(r) for r in ranges]}
            for text, confidence, box, ranges in reading.graphemes
        ],
        "matched": reading.matched,
    }


def welcome(run: str, socket: str) -> bytes:
    """The one frame that greets each new connection to the text or the ink socket."""
    return f"welcome/{run}/{socket}/".encode()


def encode(message: dict[str, Any]) -> tuple[bytes, bytes]:
    return f"{message['kind']}/{message['pen']}/".encode(), msgpack.packb(message)
