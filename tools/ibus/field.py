"""What we have typed into one text field, and what may still be changed there. No I/O."""

import os
import string
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import dropwhile
from typing import NamedTuple

from penstream.protocols.messages import Text
from penstream.tools.client import Settings

PRECEDING_CHARS = 200
REVISABLE_WORDS = 64
CLOSING_MARKS = ".,;:!?)]}،؛؟»"
PROBE = "", "", -1  # the key of the character that draws a report
HINT_PRIVATE, HINT_HIDDEN = 1 << 11, 1 << 12


class Purpose(IntEnum):
    DIGITS = 2
    NUMBER = 3
    PHONE = 4
    URL = 5
    EMAIL = 6
    PASSWORD = 8
    PIN = 9


_ALPHANUMERIC = string.ascii_letters + string.digits
STEERING: dict[int, Settings] = {
    Purpose.DIGITS: {"charset": string.digits},
    Purpose.PIN: {"charset": string.digits},
    Purpose.NUMBER: {"charset": string.digits + "+-.,"},
    Purpose.PHONE: {"charset": string.digits + "+-()"},
    Purpose.EMAIL: {"lang": "en", "charset": _ALPHANUMERIC + "@._-+"},
    Purpose.URL: {"lang": "en", "charset": _ALPHANUMERIC + ":/?#@&=%~._-+"},
    Purpose.PASSWORD: {},
}


class Edit(NamedTuple):
    """Delete so many characters before the cursor, then type."""

    deleted: int
    typed: str


@dataclass
class Word:
    space: str
    typed: str  # with its space
    wanted: str  # without
    is_chosen: bool = False


class Field:
    """From a focus-in to a focus-out. Only segments begun under its `context` are typed into it."""

    def __init__(self, purpose: int, hints: int, before: str = "") -> None:
        self.context = f"ibus-{os.urandom(8).hex()}"
        self.is_secret = purpose in (Purpose.PASSWORD, Purpose.PIN) or bool(hints & HINT_HIDDEN)
        self.is_private = self.is_secret or bool(hints & HINT_PRIVATE)
        self.before = before  # the text before the cursor, as far as we know
        self._purpose = purpose
        self._has_spaces = purpose not in STEERING and not self.is_secret
        self._is_reported = False  # whether the application has told us `before` since we last typed
        self._words: dict[tuple[str, str, int], Word] = {}  # an unbroken run that ends at the cursor

    def settings(self, lang: str | None) -> Settings:
        settings: Settings = {"context": self.context, "private": self.is_private}
        if lang:
            settings["lang"] = lang
        if self._purpose in STEERING:
            settings["lexicon"] = None
            return settings | STEERING[self._purpose]
        if not self.is_private:
            settings["preceding"] = self.before[-PRECEDING_CHARS:]
        return settings

    def report(self, text: str, cursor: int, anchor: int) -> Edit | None:
        """The application says what the field holds, which is the moment for any correction."""
        self.before = text[: min(cursor, anchor)]
        self._is_reported = cursor == anchor
        return self._correct() if self._is_reported else None

    def interrupt(self, ends_word: bool) -> None:
        """The user has pressed a key, so what we typed is now theirs. Some fields never report their text."""
        self.before += " " if ends_word else "\ufffd"
        self._words.clear()
        self._is_reported = False

    def spaced(self, text: str) -> str:
        """The text as it would be typed now. A new line is typed as a space: Enter may run a command."""
        text = self._clean(text)
        before = self.before.removesuffix(" ") if PROBE in self._words else self.before
        needs_space = self._has_spaces and before[-1:].strip() and text and text[0] not in CLOSING_MARKS
        return " " + text if needs_space else text

    def type(self, message: Text, choice: str | None = None) -> Edit | None:
        """A final, or the alternative that the user chose before it came."""
        if _key(message) in self._words:
            return None
        text = self._clean(message["text"] if choice is None else choice)
        typed = self.spaced(text)
        self._words[_key(message)] = Word(typed.removesuffix(text), typed, text, choice is not None)
        if len(self._words) > REVISABLE_WORDS:
            del self._words[next(iter(self._words))]
        return self._apply(Edit(0, typed))

    def has_typed(self, message: Text) -> bool:
        return _key(message) in self._words

    def revise(self, message: Text, choice: str | None = None) -> Edit | None:
        """A revision, or the user's choice among a typed word's alternatives. It waits for the next report.

        An application may change its text without a word, but it reports after each commit. So we type one
        character to draw a report, and take it back with the correction.
        """
        word = self._words.get(_key(message))
        if not word or (word.is_chosen and choice is None):
            return None
        word.wanted = self._clean(message["text"] if choice is None else choice)
        word.is_chosen = choice is not None
        old, new = self._difference()
        if old == new or not self._is_reported or not self.before.endswith(old) or PROBE in self._words:
            return None
        self._words[PROBE] = Word("", " " if self._has_spaces else "0", "")
        return self._apply(Edit(0, self._words[PROBE].typed))

    def _correct(self) -> Edit | None:
        """Only if the field holds exactly what we typed."""
        old, new = self._difference()
        if old != new and self.before.endswith(old):
            for word, typed in zip(self._words.values(), self._wanted(), strict=True):
                word.typed = typed
            self._words.pop(PROBE, None)
            return self._apply(Edit(len(old), new))
        if list(self._words)[-1:] == [PROBE] and self.before.endswith(self._words[PROBE].typed):
            self._words.clear()
            return self._apply(Edit(1, ""))
        return None

    def _difference(self) -> tuple[str, str]:
        """What we typed and what should be there, from the first word in which they differ to the cursor."""
        pairs = zip((word.typed for word in self._words.values()), self._wanted(), strict=True)
        rest = list(dropwhile(lambda pair: pair[0] == pair[1], pairs))
        return "".join(old for old, _ in rest), "".join(new for _, new in rest)

    def _wanted(self) -> Iterator[str]:
        may_space = True  # when a word with no space before it is scribbled out, the next loses its own
        for key, word in self._words.items():
            yield word.wanted and word.space * may_space + word.wanted
            if key != PROBE:
                may_space = bool(word.wanted or (may_space and word.space))

    def _clean(self, text: str) -> str:
        return (" " if self._has_spaces else "").join(text.split())

    def _apply(self, edit: Edit) -> Edit:
        self.before = self.before[: len(self.before) - edit.deleted] + edit.typed
        # Applications report after a commit, but not all do after a mere deletion.
        self._is_reported = self._is_reported and not edit.typed
        return edit


def _key(message: Text) -> tuple[str, str, int]:
    return message["run"], message["pen"], message["segment"]
