"""Each codec, from a pen's bytes to mended, upright ink."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice

from penstream.protocols.pens import events as ev
from penstream.protocols.pens.codecs import CODECS
from penstream.protocols.pens.decoder import Decoder
from penstream.protocols.pens.traffic import MAIN, Traffic
from penstream.tools.bench import Comparison, Setup
from penstream.tools.bench.ink import page
from penstream.tools.bench.repeats import median_ms
from penstream.tools.emulators.loopback import Loopback

BURST_REPORTS = 100


def compare(setup: Setup) -> Iterator[Comparison]:
    strokes = list(islice(page(setup.inks), 20 if setup.quick else 200))
    singly_us, in_bursts_us = [], []
    for name in CODECS:
        pen = Loopback.of(name)
        reads = list(pen.write(strokes))
        yield Comparison(f"Codec, {name}", _decode_us(pen, reads), "through a pipe", _pipe_us(reads))
        if pen.emulator.ink_channel == MAIN:  # the other carries whole messages
            bursts = [reads[at : at + BURST_REPORTS] for at in range(0, len(reads), BURST_REPORTS)]
            joined = [each[-1]._replace(data=b"".join(read.data for read in each)) for each in bursts]
            singly_us.append(_decode_us(pen, reads))
            in_bursts_us.append(_decode_us(pen, joined) * len(joined) / len(reads))
    name = f"Codec, slowest in bursts of {BURST_REPORTS}"
    yield Comparison(name, max(in_bursts_us), "slowest one by one", max(singly_us))


def _decode_us(pen: Loopback, reads: Sequence[Traffic]) -> float:
    def decode(decoder: Decoder) -> None:
        events = [event for read in reads for event in decoder.decode(read)]
        assert ev.Lift() in events

    return median_ms(decode, (pen.decoder() for _ in range(3))) * 1000 / len(reads)


def _pipe_us(reads: Sequence[Traffic]) -> float:
    out, into = os.pipe()
    try:
        passes = median_ms(lambda _: [os.read(out, os.write(into, read.data)) for read in reads], range(3))
        return passes * 1000 / len(reads)
    finally:
        os.close(out)
        os.close(into)
