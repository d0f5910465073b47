"""What is remembered of a pen between runs: one small file for each, readable by its owner alone."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import platformdirs

from penstream.drivers.link import LinkError
from penstream.protocols.errors import PenstreamError
from penstream.protocols.formats.output import replacing

VERSION = 1


@dataclass
class Memory:
    """`passwords` maps the digest of each password that was ever sent to what became of it."""

    model: str | None = None
    keeps_ink: bool = False
    host_id: str | None = None
    passwords: dict[str, str] = field(default_factory=dict)


class Memories:
    def __init__(self, state_dir: Path | None = None) -> None:
        self.folder = (state_dir or platformdirs.user_state_path("penstream")) / "pens"

    def path(self, identity: str) -> Path:
        return self.folder / f"{identity}.json"

    def identities(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob("*.json"))

    def load(self, identity: str) -> Memory:
        """A file that cannot be read is an error, never a blank: it may have named a refused password."""
        path = self.path(identity)
        try:
            fields = json.loads(path.read_bytes())
            if fields.pop("version") != VERSION:
                raise ValueError("it is from a later release")
            memory = Memory(**fields)
            memory.passwords = dict(memory.passwords)
            bytes.fromhex(memory.host_id or "")
        except FileNotFoundError:
            return Memory()
        except (OSError, ValueError, TypeError, KeyError, AttributeError) as error:
            raise LinkError(f"cannot read what is remembered of the pen in {path}: {error}") from error
        return memory

    def note(self, identity: str, model: str, keeps_ink: bool) -> None:
        """For `penstream doctor`. A disk that cannot take it does not stop the pen."""
        with suppress(LinkError):
            memory = self.load(identity)
            if (memory.model, memory.keeps_ink) != (model, keeps_ink):
                self.save(identity, replace(memory, model=model, keeps_ink=keeps_ink))

    def save(self, identity: str, memory: Memory) -> None:
        """Returns once the file would survive a power cut."""
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            with replacing(self.path(identity)) as file:
                file.write(json.dumps({"version": VERSION, **asdict(memory)}, indent=1).encode())
        except OSError as error:
            raise LinkError(f"cannot write {self.path(identity)}: {error.strerror}") from error
        except PenstreamError as error:
            raise LinkError(str(error)) from error
