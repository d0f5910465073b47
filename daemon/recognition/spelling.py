"""Between text and the network's symbols, which stand for shapes and so serve Arabic and Persian alike."""

import re
import unicodedata

ZWNJ = "\u200c"
ARABIC_DIGITS, PERSIAN_DIGITS = "٠١٢٣٤٥٦٧٨٩", "۰۱۲۳۴۵۶۷۸۹"
ARABIC_LETTERS = "ءآأؤإئابةتثجحخدذرزسشصضطظعغفقكلمنهوىي"
PERSIAN_LETTERS = "ءآأؤئابپةتثجچحخدذرزژسشصضطظعغفقکگلمنهوی"
NOT_JOINING_ONWARD = "ءآأؤإاةدذرزژو"

# Harakat, the dagger alef, tatweel, and the invisible marks of direction that editors leave in text.
_UNWRITTEN = re.compile("[\u064b-\u065f\u0670\u0640\u200d-\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
_JOINED_YEH = re.compile(f"ی(?=[{ARABIC_LETTERS[1:]}{PERSIAN_LETTERS[1:]}])")
# 0, 4, 5 and 6 look different in Persian.
_SHAPES = str.maketrans("یک۱۲۳۷۸۹", "ىك١٢٣٧٨٩")

# What each language writes for a symbol or a typed character, where that is not the character itself.
_FOLDS = {
    "ar": str.maketrans("یک" + PERSIAN_DIGITS + ZWNJ, "يك" + ARABIC_DIGITS + " "),
    "fa": str.maketrans("يىك" + ARABIC_DIGITS, "ییک" + PERSIAN_DIGITS),
}
# Shapes that a language's writers do not make. A Persian zero is a ring, like an Arabic five.
_FOREIGN = {"ar": "پچژگ۰۴۵۶", "fa": "إ٤٥٦"}


def plain(text: str) -> str:
    """Base letters without harakat, and one space between words."""
    return " ".join(_UNWRITTEN.sub("", unicodedata.normalize("NFKC", text)).split())


def to_symbols(text: str) -> str:
    """A label as the network learns it. A Persian yeh has dots only where it joins the next letter."""
    return _JOINED_YEH.sub("ي", plain(text)).translate(_SHAPES)


def in_language(text: str, lang: str) -> str:
    return text.translate(_FOLDS.get(lang, {}))


def is_foreign(symbol: str, lang: str) -> bool:
    return symbol in _FOREIGN.get(lang, "")
