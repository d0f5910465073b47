"""What a codec gives: ink, news of the pen, and commands for whoever holds the link."""

from dataclasses import dataclass
from typing import NamedTuple


class Sample(NamedTuple):
    """The tip on the paper. The first one after a lift begins a stroke."""

    t_ms: float
    x_mm: float
    y_mm: float
    pressure: float


@dataclass(frozen=True)
class Lift:
    """The stroke is over. A doubtful lift is of a kind that the device also reports in mid-line."""

    doubtful: bool = False


@dataclass(frozen=True)
class Erase:
    """The eraser end has touched the paper."""


@dataclass(frozen=True)
class Page:
    id: str


@dataclass(frozen=True)
class Ready:
    """The start-up is over. `rotation` turns the sensor's axes upright, in degrees clockwise."""

    model: str
    width_mm: float = 0.0
    height_mm: float = 0.0
    rotation: int = 0
    keeps_ink: bool = False


@dataclass(frozen=True)
class Battery:
    percent: int
    charging: bool = False


@dataclass(frozen=True)
class Loss:
    """Reports that the pen made and that never arrived."""

    count: int


@dataclass(frozen=True)
class Unreadable:
    """The pen's camera could not read the paper."""


@dataclass(frozen=True)
class Notice:
    """Something that the user should know or do, while the link stays up."""

    text: str


@dataclass(frozen=True)
class Send:
    data: bytes


@dataclass(frozen=True)
class Baud:
    rate: int


@dataclass(frozen=True)
class Writing:
    """A pen that also moves the pointer has entered or left writing mode: grab it, or let it go."""

    on: bool


@dataclass(frozen=True)
class Identified:
    """The pen has named itself. The commands that follow are only for the pen that the user meant."""

    identity: str


@dataclass(frozen=True)
class Locked:
    """The pen wants its password. No codec ever sees one: the driver sends it, or gives up."""

    identity: str
    failures: int
    limit: int


@dataclass(frozen=True)
class Verdict:
    """The pen's answer to the password."""

    identity: str
    accepted: bool


@dataclass(frozen=True)
class Fault:
    """Close the link. After a final fault, connecting again cannot help."""

    cause: str
    final: bool = False


InkEvent = Sample | Lift | Erase | Page
Command = Ready | Send | Baud | Writing | Identified | Locked | Verdict | Fault
Event = InkEvent | Battery | Loss | Unreadable | Notice | Command
