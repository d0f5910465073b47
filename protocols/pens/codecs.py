"""Each codec, by the name that it has in a pen URL."""

from penstream.protocols.pens.anoto import AnotoCodec
from penstream.protocols.pens.boogie import BoogieCodec
from penstream.protocols.pens.codec import Codec
from penstream.protocols.pens.evdev import EvdevCodec
from penstream.protocols.pens.line import LineCodec
from penstream.protocols.pens.neo import NeoCodec
from penstream.protocols.pens.smartpad import SmartpadCodec
from penstream.protocols.pens.wacom_serial import Isdv4Codec, Wacom4Codec

CODECS: dict[str, type[Codec]] = {
    "anoto": AnotoCodec,
    "boogie": BoogieCodec,
    "evdev": EvdevCodec,
    "isdv4": Isdv4Codec,
    "line": LineCodec,
    "neo": NeoCodec,
    "smartpad": SmartpadCodec,
    "wacom4": Wacom4Codec,
}
