"""What a client may ask of recognition, and what recognition answers."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

LANGUAGES = ("ar", "fa", "en")
LANGUAGE_NAME = r"^[a-z0-9][a-z0-9_-]{0,39}$"  # one of those, or a taught alphabet's

Separator = Literal["", " ", "\n"]


@dataclass(frozen=True)
class Hints:
    """What the writer is expected to write."""

    lang: str = "ar"
    lexicon: tuple[str, ...] | None = None  # a closed list; entries are returned as listed
    boost: tuple[str, ...] = ()  # words made likely, without excluding others
    charset: str | None = None
    single: bool = False  # one character a segment
    preceding: str = ""  # the text before the cursor


class Alternative(NamedTuple):
    text: str
    confidence: float


class Grapheme(NamedTuple):
    text: str
    confidence: float
    box: tuple[float, float, float, float]  # left, top, right, bottom, in mm
    ranges: tuple[tuple[int, int, int], ...]  # stroke, first point, last point


class Reading(NamedTuple):
    """Under a closed lexicon, `alternatives` holds its best entries whether or not one `matched`.

    When none did, `text` is the free reading. Without a lexicon, `matched` is None.
    """

    text: str
    confidence: float
    alternatives: tuple[Alternative, ...]
    graphemes: tuple[Grapheme, ...]
    matched: bool | None = None
