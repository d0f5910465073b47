"""The enrolled writers: one private file each, which holds features and never the writing itself."""

import json
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import platformdirs

from penstream.daemon.stores import changing
from penstream.daemon.writers.evidence import NOTHING, Evidence
from penstream.protocols.errors import PenstreamError
from penstream.protocols.formats.arrays import opened_arrays
from penstream.protocols.formats.output import replacing

VERSION = 1
SUFFIX = ".writer"
MAX_NAME_BYTES = 240  # a file's name has 255
MIN_LETTERS = 15
FEATURES = {"ink-1": 192, "scan-1": 512, "hmm-1": 5, "wavelet-1": 384, "chaincode-1": 32}  # in a row

Profile = dict[str, Evidence]  # by the key of the method


class Store:
    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or platformdirs.user_data_path("penstream") / "writers"

    def profiles(self, on_damage: Callable[[PenstreamError], object]) -> dict[str, Profile]:
        """By name. A damaged file costs only its own writer."""
        profiles = {}
        for path in sorted(self.folder.iterdir() if self.folder.exists() else ()):
            try:
                if path.suffix == SUFFIX and not path.name.startswith(".") and (profile := _read(path)):
                    profiles[unquote(path.stem)] = profile
            except PenstreamError as error:
                on_damage(error)
        return profiles

    def enroll(self, name: str, samples: Mapping[str, Sequence[Evidence]]) -> Profile:
        """Add samples, by the key of their method, to a new or a known writer. It is all or nothing."""
        path = self.path(name)
        _extended(_read(path), samples)  # so that a refusal does not even make the folder
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        with changing(path):
            profile = _extended(_read(path), samples)
            arrays = {
                f"{key}.{part}": array
                for key, each in profile.items()
                for part, array in each._asdict().items()
            }
            with replacing(path) as file:
                np.savez_compressed(
                    file, header=json.dumps({"format": VERSION}), allow_pickle=False, **arrays
                )
        return profile

    def remove(self, name: str) -> None:
        path = self.path(name)
        try:
            with changing(path):
                path.unlink()
        except FileNotFoundError:
            raise PenstreamError(f"no writer named {name!r} is enrolled in {self.folder}") from None

    def path(self, name: str) -> Path:
        name = unicodedata.normalize("NFC", name).strip()
        if not name or any(unicodedata.category(each) in ("Cc", "Cs", "Zl", "Zp") for each in name):
            raise PenstreamError(f"{name!r} cannot be a writer's name: it must be printable text on one line")
        stem = re.sub(r"^\.|[/%]", lambda found: f"%{ord(found[0]):02X}", name)
        if len(stem.encode()) > MAX_NAME_BYTES:
            raise PenstreamError(f"a writer's name can take at most {MAX_NAME_BYTES} bytes")
        return self.folder / (stem + SUFFIX)


def under(key: str, profiles: Mapping[str, Profile]) -> dict[str, Evidence]:
    """The writers that one method knows."""
    return {name: profile[key] for name, profile in profiles.items() if key in profile}


def _extended(profile: Profile, samples: Mapping[str, Sequence[Evidence]]) -> Profile:
    for key, new in samples.items():
        old = profile.get(key, NOTHING)
        # A sample that counted twice would make the hand seem steadier than it is.
        known, distinct = old.rows.tobytes(), {each.rows.tobytes(): each for each in new}
        profile[key] = Evidence.joined([old, *(each for rows, each in distinct.items() if rows not in known)])
        if profile[key].total < MIN_LETTERS:
            raise PenstreamError(
                f"too little writing to enrol: about {int(profile[key].total)} letters, where {MIN_LETTERS} "
                "are the least and a few sentences are best"
            )
    return profile


def _read(path: Path) -> Profile:
    if not path.exists():
        return {}
    with opened_arrays(path, "profile") as file:
        if json.loads(str(file["header"]))["format"] > VERSION:
            raise PenstreamError(f"the profile {path} was made by a newer penstream; upgrade to use it")
        keys = [name.removesuffix(".rows") for name in file if name.endswith(".rows")]
        profile = {key: Evidence(file[f"{key}.rows"], file[f"{key}.letters"]) for key in keys}
        for key, (rows, letters) in profile.items():
            fits = letters.ndim == 1 and rows.shape == (len(letters), FEATURES.get(key, rows.shape[-1]))
            if not (fits and np.isfinite(rows).all() and rows.any() and 0 < letters.sum() < np.inf):
                raise ValueError(f"its {key} features are not sound")
    return profile
