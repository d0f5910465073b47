"""IBus's objects as they travel over D-Bus: a structure that begins with its type's name and a dictionary."""

from collections.abc import Iterable
from enum import IntEnum
from importlib.metadata import version

from dbus_fast import Variant

ENGINE_NAME = "penstream"
_UNDERLINE, _SINGLE = 1, 1
_SYSTEM_ORIENTATION = 2


class PropertyType(IntEnum):
    TOGGLE = 1
    RADIO = 2
    MENU = 3


def _object(name: str, signature: str, *fields: object) -> Variant:
    return Variant(f"(sa{{sv}}{signature})", [name, {}, *fields])


def text(content: str, underlined: bool = False) -> Variant:
    attributes = (
        [_object("IBusAttribute", "uuuu", _UNDERLINE, _SINGLE, 0, len(content))] if underlined else []
    )
    return _object("IBusText", "sv", content, _object("IBusAttrList", "av", attributes))


def content_of(text: Variant) -> str:
    return str(text.value[2])


def lookup_table(candidates: list[str]) -> Variant:
    page_size, cursor, shows_cursor, wraps = max(len(candidates), 1), 0, False, False
    layout = page_size, cursor, shows_cursor, wraps, _SYSTEM_ORIENTATION
    # Blank labels: the digit keys go to the application, and choose nothing.
    labels = [text(" ")] * len(candidates)
    return _object("IBusLookupTable", "uubbiavav", *layout, [text(each) for each in candidates], labels)


def properties(members: Iterable[Variant]) -> Variant:
    return _object("IBusPropList", "av", list(members))


def panel_property(
    key: str,
    kind: PropertyType,
    label: str,
    *,
    is_on: bool = False,
    is_visible: bool = True,
    symbol: str = "",
    members: Iterable[Variant] = (),
) -> Variant:
    icon, tooltip, is_sensitive = "", text(label), True
    looks = text(label), icon, tooltip, is_sensitive, is_visible
    state = int(is_on), properties(members), text(symbol)
    return _object("IBusProperty", "suvsvbbuvv", key, int(kind), *looks, *state)


def component() -> Variant:
    summary, release = "Handwriting from a pen", version("penstream")
    # The layout "default" leaves the keyboard as it is.
    about = ENGINE_NAME, "penstream", summary, "ar", "MIT", "", "input-tablet", "default"
    rank, hotkeys, symbol, setup, variant, option, domain, icon_property = 0, "", "✎", "", "", "", "", ""
    details = rank, hotkeys, symbol, setup, variant, option, release, domain, icon_property
    engine = _object("IBusEngineDesc", "ssssssssussssssss", *about, *details)
    names = "org.freedesktop.IBus.Penstream", summary, release, "MIT", "", "", "", ""
    return _object("IBusComponent", "ssssssssavav", *names, [], [engine])
