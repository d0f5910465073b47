"""Which pen to use, and how: a URL and its options."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any
from urllib.parse import parse_qsl, unquote

from penstream.protocols.errors import PenstreamError

SCHEMES = (
    "neo+ble",
    "neo+serial",
    "smartpad+ble",
    "anoto+rfcomm",
    "anoto+serial",
    "isdv4+serial",
    "wacom4+serial",
    "boogie+rfcomm",
    "boogie+serial",
    "line+ble",
    "line+serial",
    "evdev",
)
REPLAY = "replay"  # the scheme of a file in the place of a pen
# The options that a codec or its ink depend on, which a recording keeps.
DECODING = ("rotation", "offline_storage", "writing", "button", "per_mm", "baud")
_SWITCH = {"on": True, "true": True, "1": True, "off": False, "false": False, "0": False}


@dataclass(frozen=True)
class PenConfig:
    """`target` is a path, or a Bluetooth identity as twelve hex digits. docs/pens.md explains the options."""

    codec: str
    transport: str
    target: str
    name: str
    rotation: int | None = None
    identity: str | None = None
    password: str | None = field(default=None, repr=False)
    offline_storage: bool | None = None
    probe: bool = False
    writing: bool = False
    button: int = 1
    per_mm: float | None = None
    baud: int | None = None
    service: str | None = None
    speed: float = 1.0
    # Not options. The id by which a smartpad knows this host, and whether to make it known first.
    host_id: bytes = field(default=bytes(6), repr=False)
    register: bool = False

    @property
    def url(self) -> str:
        scheme = self.codec if self.codec == self.transport else f"{self.codec}+{self.transport}"
        return f"{scheme}://{self.target}"

    @property
    def decoding(self) -> dict[str, Any]:
        """The codec and those of its options that are set. Nothing here is secret."""
        options = {key: value for key in DECODING if (value := getattr(self, key)) != getattr(PenConfig, key)}
        return {"codec": self.codec, **options}


def parse_pen(url: str, **options: object) -> PenConfig:
    """Options come from the URL's query and from keywords, which win. One that is None is not set."""
    address, _, query = url.partition("?")
    scheme, _, target = address.partition(":")
    scheme, target = scheme.lower(), unquote(target.removeprefix("//"))
    given: dict[str, object] = {key.lower(): value for key, value in parse_qsl(query, keep_blank_values=True)}
    if "password" in given or (scheme != REPLAY and re.match("[^/]*@", target)):
        raise PenstreamError(
            "a pen URL must not hold a password: put it in the pen's part of the config file"
        )
    if scheme not in (*SCHEMES, REPLAY) or not target:
        schemes = ", ".join(f"{scheme}://" for scheme in SCHEMES)
        raise PenstreamError(
            f"{address!r} is not a pen URL: one begins with {schemes} or replay: and then names the pen"
        )
    codec, _, transport = scheme.partition("+")
    if transport in ("ble", "rfcomm"):
        target = parse_identity(target)
    given |= {key: value for key, value in options.items() if value is not None}
    name = "-".join(re.findall("[a-z0-9]+", f"{codec} {PurePath(target).name}".lower()))
    return with_options(PenConfig(codec, transport or codec, target, name), given)


def with_options(config: PenConfig, options: Mapping[str, object]) -> PenConfig:
    return replace(config, **{key: _option(config.url, key, value) for key, value in options.items()})


def parse_identity(text: str) -> str:
    identity = re.sub("[:-]", "", text.lower().rstrip("/"))
    if not re.fullmatch("[0-9a-f]{12}", identity):
        raise PenstreamError(
            f"{text!r} is not a pen's identity: twelve hex digits, as `penstream pens` prints"
        )
    return identity


_SWITCHED = ("|".join(_SWITCH), "on or off", _SWITCH.get)
# For each option: what its text must match, the same in words, and its type.
_OPTIONS: dict[str, tuple[str, str, Any]] = {
    "name": ("[a-z0-9-]+", "small letters, digits and hyphens", str),
    "rotation": ("0|90|180|270", "0, 90, 180 or 270", int),
    "identity": (".+", "twelve hex digits", parse_identity),
    "password": ("(?!0000$)[ -~]{1,16}", "1 to 16 ASCII characters, and not 0000, which means none", str),
    "offline_storage": _SWITCHED,
    "probe": _SWITCHED,
    "writing": _SWITCHED,
    "button": ("[0-3]", "1, 2, 3, or 0 for none", int),
    "per_mm": (r"(?=.*[1-9])\d{1,6}(\.\d{1,20})?", "a number above 0", float),
    "baud": (r"[1-9]\d{1,6}", "a whole number of bits a second", int),
    "service": ("[ -~]+", "the name of a Bluetooth service", str),
    "speed": (r"inf|(?=.*[1-9])\d{1,6}(\.\d{1,20})?", "a number above 0, or inf", float),
}


def _option(address: str, key: str, value: object) -> Any:
    if key not in _OPTIONS:
        raise PenstreamError(f"{address}: a pen has no option {key!r}; there are {', '.join(_OPTIONS)}")
    if key == "password" and not isinstance(value, str):
        raise PenstreamError(f"{address}: password must be in quotes")
    pattern, in_words, convert = _OPTIONS[key]
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if not re.fullmatch(pattern, text):
        raise PenstreamError(f"{address}: {key} must be {in_words}")
    return convert(text)
