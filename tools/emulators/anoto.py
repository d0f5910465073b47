"""An Anoto streaming pen."""

import struct
from dataclasses import dataclass
from typing import Literal

from penstream.protocols.pens import anoto
from penstream.tools.emulators.emulator import Emulator, Timed

# So far out that 32-bit floats lose the fractions. This y puts a header's bytes into samples.
SHEET = (184_085_000, 0x0B00)
PAGE = 0x0010_0020_0300_4005


@dataclass
class AnotoEmulator(Emulator):
    """With `false_lifts`, it reports a lift in the middle of each long stroke, as some real pens do."""

    format: Literal["A", "B"] = "A"
    false_lifts: bool = False

    codec = "anoto"
    size_mm = (210.0, 210.0)

    def connect(self) -> list[bytes]:
        session = struct.pack(">BHHQQ", anoto.B_SESSION, 18, 2, int(self._clock_ms), 0x1234)
        return [session] if self.format == "B" else []

    def _stroke(self, rows: list[list[float]]) -> Timed:
        lift = struct.pack(">BH", anoto.A_LIFT if self.format == "A" else anoto.B_LIFT, 0)
        for number, row in enumerate(rows):
            yield row[0], lift * (self.false_lifts and number == len(rows) // 2 > 4) + self._sample(*row)
        yield rows[-1][0], lift

    def _sample(self, t_ms: float, x_mm: float, y_mm: float, pressure: float) -> bytes:
        x, y = round(x_mm / anoto.UNIT_MM * 8), round(y_mm / anoto.UNIT_MM * 8)
        if self.format == "B":
            return struct.pack(
                ">BHQQHHB", anoto.B_SAMPLE, 21, round(t_ms), PAGE, x, y, round(255 * (1 - pressure))
            )
        position = SHEET[0] + x // 8, SHEET[1] + y // 8, x % 8 << 5, y % 8 << 5
        return struct.pack(">BHIIBBB", anoto.A_SAMPLE, 11, *position, round(63 * (1 - pressure)))
