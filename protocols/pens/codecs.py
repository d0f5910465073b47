"""Each codec, by the name that it has in a pen URL."""

from penstream.protocols.pens.codec import Codec
from penstream.protocols.pens.neo import NeoCodec

CODECS: dict[str, type[Codec]] = {
    "neo": NeoCodec,
}
