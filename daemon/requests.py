"""The fields of each control request, and their limits. See docs/protocol.md.

Long lists are unpacked and checked through generators. Between their items Python can switch threads, where
one call into msgpack or pydantic would hold the GIL, and so the pens, until its end.
"""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Annotated, Any

import msgpack
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from penstream.daemon.alphabets.folder import taught_names
from penstream.protocols.errors import PenstreamError
from penstream.protocols.messages import PEN_NAME
from penstream.protocols.reading import LANGUAGES, Hints

MAX_REQUEST_BYTES = 8 << 20
MAX_LEXICON_ENTRIES = 200_000
MAX_FED_POINTS = 4096
MAX_STORED_STROKES = 10_000

_ONE_BY_ONE = BeforeValidator(lambda items: (each for each in items) if isinstance(items, tuple) else items)

PenName = Annotated[str, Field(pattern=PEN_NAME, max_length=200)]
Words = Annotated[
    tuple[Annotated[str, Field(max_length=200)], ...],
    Field(max_length=MAX_LEXICON_ENTRIES, fail_fast=True, strict=False),
    _ONE_BY_ONE,
]
Millimetres = Annotated[float, Field(ge=-1e5, le=1e5)]
Point = tuple[
    Annotated[float, Field(ge=0, le=1e15)], Millimetres, Millimetres, Annotated[float, Field(ge=0, le=1)]
]


def unpack(frames: Sequence[bytes]) -> dict[str, Any]:
    try:
        (body,) = frames
        unpacker = msgpack.Unpacker(use_list=False, max_buffer_size=len(body))
        unpacker.feed(body)
        request = {unpacker.unpack(): _value(unpacker) for _ in range(unpacker.read_map_header())}
        if unpacker.tell() < len(body):
            raise ValueError("bytes follow the map")
    except (ValueError, TypeError, msgpack.OutOfData):
        raise PenstreamError("a request is one frame that holds a msgpack map") from None
    if not isinstance(request.get("id"), int | str | None):
        raise PenstreamError("id: must be a whole number or a string")
    return request


def _value(unpacker: msgpack.Unpacker) -> object:
    try:
        count = unpacker.read_array_header()
    except ValueError:
        return unpacker.unpack()
    return tuple(unpacker.unpack() for _ in range(count))


def languages() -> tuple[str, ...]:
    return (*LANGUAGES, *taught_names())


def _known_language(name: str) -> str:
    if name not in LANGUAGES and name not in languages():
        raise ValueError(f"must be one of {', '.join(languages())}")
    return name


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class OnePen(Request):
    pen: PenName


class AnyPens(Request):
    pen: PenName | None = None  # None for every pen


class Since(OnePen):
    seq: int = Field(ge=0)


class Writing(AnyPens):
    on: bool


class Tap(OnePen):
    on: bool = True


class Feed(OnePen):
    points: Annotated[tuple[Point, ...], Field(max_length=MAX_FED_POINTS, fail_fast=True)] = ()
    lift: bool = False


class Hinted(Request):
    lang: Annotated[str, AfterValidator(_known_language)] = "ar"
    lexicon: Words | None = None
    boost: Words = ()
    charset: str | None = Field(default=None, min_length=1, max_length=1000)
    single: bool = False
    preceding: str = Field(default="", max_length=1000)

    def hints(self, configured: Hints) -> Hints:
        """The configured hints, with those that the request names in their place."""
        named = self.model_fields_set & {field.name for field in fields(Hints)}
        return replace(configured, **{name: getattr(self, name) for name in named})


class TakeLease(Hinted, AnyPens):
    context: str | None = Field(default=None, max_length=200)
    private: bool = False
    ttl_s: float = Field(default=5.0, ge=0.1, le=60)


class Recognize(Hinted):
    strokes: Annotated[
        tuple[Annotated[tuple[Point, ...], Field(fail_fast=True)], ...],
        Field(max_length=MAX_STORED_STROKES, fail_fast=True, strict=False),
        _ONE_BY_ONE,
    ]
