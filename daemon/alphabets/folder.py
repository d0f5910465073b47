"""Where taught alphabets are kept. An alphabet's name serves as a language's."""

import re
from pathlib import Path

import platformdirs

from penstream.protocols.errors import PenstreamError
from penstream.protocols.reading import LANGUAGE_NAME, LANGUAGES

SUFFIX = ".alphabet"


def alphabets_folder() -> Path:
    return platformdirs.user_data_path("penstream") / "alphabets"


def taught_names() -> list[str]:
    return sorted(path.stem for path in alphabets_folder().glob(f"*{SUFFIX}") if _can_name(path.stem))


def path_of(name: str) -> Path:
    if not _can_name(name):
        raise PenstreamError(
            f"{name!r} cannot name an alphabet: use up to 40 of a to z, 0 to 9, - and _, "
            f"and none of {', '.join(LANGUAGES)}"
        )
    return alphabets_folder() / f"{name}{SUFFIX}"


def _can_name(name: str) -> bool:
    return name not in LANGUAGES and re.fullmatch(LANGUAGE_NAME, name) is not None
