"""A connection's start-up, fit to be shown later: without the ink that came in the same reads."""

from collections.abc import Iterable, Iterator

from penstream.protocols.pens import events as ev
from penstream.protocols.pens.config import PenConfig
from penstream.protocols.pens.decoder import Decoder
from penstream.protocols.pens.traffic import MAIN, Traffic


def without_ink(config: PenConfig, opening: Iterable[Traffic]) -> Iterator[Traffic]:
    decoder = Decoder(config)
    for traffic in opening:
        if traffic.kind != "in" or traffic.channel != MAIN:
            decoder.raw_events(traffic)
            yield traffic
        elif data := b"".join(_answers(decoder, traffic)):
            yield traffic._replace(data=data)


def _answers(decoder: Decoder, read: Traffic) -> Iterator[bytes]:
    """A byte at a time, since only the codec knows where a message ends and what it was."""
    start = 0
    for end in range(1, len(read.data) + 1):
        events = decoder.raw_events(read._replace(data=read.data[end - 1 : end]))
        if not events:
            continue
        if not any(isinstance(event, ev.InkEvent) for event in events):
            yield read.data[start:end]
        if any(isinstance(event, ev.Ready) for event in events):
            return
        start = end
    yield read.data[start:]
