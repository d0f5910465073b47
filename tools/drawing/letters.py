"""How Arabic letters join, and which of them are one body under different marks."""

import re
from typing import NamedTuple

from penstream.daemon.recognition.spelling import NOT_JOINING_ONWARD
from penstream.tools.drawing.glyphs import FINAL, INITIAL, ISOLATED, MEDIAL

# Body, then the mark above and the mark below. A digit is that many dots.
# fmt: off
_MARKED = {
    "أ": ("ا", "hamza", ""), "إ": ("ا", "", "hamza"), "آ": ("ا", "madda", ""), "ؤ": ("و", "hamza", ""),
    "ب": ("ب", "", "1"), "ت": ("ب", "2", ""), "ث": ("ب", "3", ""), "پ": ("ب", "", "3"), "ن": ("ن", "1", ""),
    "ي": ("ى", "", "2"), "ئ": ("ى", "hamza", ""), "ج": ("ح", "", "1"), "خ": ("ح", "1", ""),
    "چ": ("ح", "", "3"),
    "ذ": ("د", "1", ""), "ز": ("ر", "1", ""), "ژ": ("ر", "3", ""), "ش": ("س", "3", ""), "ض": ("ص", "1", ""),
    "ظ": ("ط", "1", ""), "غ": ("ع", "1", ""), "ف": ("ف", "1", ""), "ق": ("ق", "2", ""), "ة": ("ه", "2", ""),
}
# fmt: on
_WHEN_JOINING_ON = {"ن": "ب", "ى": "ب", "ق": "ف"}
JOINING = "ئبپتثجچحخسشصضطظعغفقكگلمنهىي"
_RUN = re.compile(f"[{JOINING}]*[{NOT_JOINING_ONWARD[1:]}{JOINING}]|.")


class Letter(NamedTuple):
    body: str
    form: int
    above: str = ""
    below: str = ""


def runs_of(symbols: str) -> list[str]:
    """The groups of letters that are written joined. Anything else stands alone."""
    return _RUN.findall(symbols)


def letters_of(run: str) -> list[Letter]:
    letters = []
    for i, symbol in enumerate(run):
        body, above, below = _MARKED.get(symbol, (symbol, "", ""))
        if i < len(run) - 1:
            letters.append(Letter(_WHEN_JOINING_ON.get(body, body), MEDIAL if i else INITIAL, above, below))
        else:
            letters.append(Letter(body, FINAL if i else ISOLATED, above, below))
    return letters
