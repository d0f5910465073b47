"""The daemon's settings: a TOML file, with the command line over it. See docs/configuration.md."""

import re
import tomllib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import quote

import platformdirs
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    IPvAnyAddress,
    PlainValidator,
    ValidationInfo,
    model_validator,
)

from penstream.daemon.addresses import own_socket_dir
from penstream.daemon.validation import validate
from penstream.protocols.errors import PenstreamError
from penstream.protocols.pens.config import REPLAY, PenConfig, parse_pen


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    return Path(info.context or "", path.expanduser())


def _parse_pen(table: object, info: ValidationInfo) -> PenConfig:
    if not isinstance(table, dict) or not isinstance(table.get("url"), str):
        raise ValueError("a pen is a [[pen]] table with a url")
    try:
        pen = parse_pen(**table)
    except PenstreamError as error:
        raise ValueError(str(error)) from error
    return (
        replace(pen, target=str(_beside_config(Path(pen.target), info))) if pen.transport == REPLAY else pen
    )


ConfigPath = Annotated[Path, AfterValidator(_beside_config)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Tcp(_Table):
    address: IPvAnyAddress = Field(default="127.0.0.1", validate_default=True)
    port: int = Field(ge=1, le=65533)
    key: ConfigPath | None = None
    allowed_keys: tuple[ConfigPath, ...] = ()

    @model_validator(mode="after")
    def _require_keys(self) -> Self:
        needs_keys = self.key or self.allowed_keys or not self.address.is_loopback
        if needs_keys and not (self.key and self.allowed_keys):
            raise ValueError(
                "CURVE needs both `key` and `allowed_keys`, and only loopback can do without it; "
                "`penstream keys NAME` makes keys"
            )
        return self


class Config(_Table):
    lang: Annotated[str, AfterValidator(str.lower)] = "ar"
    lexicon: ConfigPath | None = None
    boost: ConfigPath | None = None
    charset: str | None = Field(default=None, min_length=1)
    single: bool = False
    model: ConfigPath | None = None
    pause_ms: int = Field(default=1000, ge=100, le=60_000)
    writers: bool = False
    writer_store: ConfigPath | None = None
    socket_dir: ConfigPath = Field(default_factory=own_socket_dir)
    state_dir: ConfigPath | None = None
    group: str | None = None
    tcp: Tcp | None = None
    pens: list[Annotated[PenConfig, PlainValidator(_parse_pen)]] = Field(default=[], alias="pen")

    @model_validator(mode="after")
    def _tell_pens_apart(self) -> Self:
        devices = [pen for pen in self.pens if pen.transport != REPLAY]
        for field, pens in (("name", self.pens), ("target", devices)):
            for value, count in Counter(getattr(pen, field) for pen in pens).items():
                if count > 1:
                    raise ValueError(f"{count} pens share the {field} {value!r}")
        return self


def default_config_path() -> Path:
    return platformdirs.user_config_path() / "penstream" / "config.toml"


def load_config(path: Path | None = None, pen_urls: Sequence[str] = (), **overrides: object) -> Config:
    """Without a path, the user's own file if there is one. An override that is None is not set.

    `pen_urls` replace the file's pens, but one that the file lists keeps its options, such as a password.
    """
    if path is None and default_config_path().exists():
        path = default_config_path()
    table = _read(path) if path else {}
    folder = path.absolute().parent if path else None
    if pen_urls:
        validate(Config, table, f"{path}: ", folder)
        listed = {pen["url"]: pen for pen in table.get("pen", [])}
        table["pen"] = [listed.get(url, {"url": url}) for url in map(_from_here, pen_urls)]
    table |= {key: value for key, value in overrides.items() if value is not None}
    return validate(Config, table, f"{path}: " if path and not pen_urls else "", folder)


def _from_here(url: str) -> str:
    """A file on the command line is not beside the config."""
    return re.sub(f"(?i)^{REPLAY}:(//)?(?![/~])", f"{REPLAY}:{quote(bytes(Path.cwd()))}/", url)


def _read(path: Path) -> dict[str, Any]:
    try:
        table: dict[str, Any] = _lower_keys(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise PenstreamError(f"cannot read the config {path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise PenstreamError(f"{path} is not TOML in UTF-8: {error}") from error
    return table


def _lower_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {key.lower(): _lower_keys(inner) for key, inner in value.items()}
    return [_lower_keys(inner) for inner in value] if isinstance(value, list) else value
