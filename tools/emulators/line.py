"""A home-made pen that speaks the line protocol."""

from dataclasses import dataclass

from penstream.tools.emulators.emulator import Emulator, Timed


@dataclass
class LineEmulator(Emulator):
    """Its clock is a microcontroller's: 32 bits of milliseconds, which wrap."""

    has_clock: bool = True

    codec = "line"

    def connect(self) -> list[bytes]:
        return [b"# an emulated pen\r\nbattery 64\r\n"]

    def _stroke(self, rows: list[list[float]]) -> Timed:
        for t_ms, x_mm, y_mm, pressure in rows:
            clock = f" {round(t_ms) % 2**32}" * self.has_clock
            yield t_ms, f"p {x_mm:.3f} {y_mm:.3f} {pressure:.2f}{clock}\r\n".encode()
        yield rows[-1][0], b"up\r\n"
