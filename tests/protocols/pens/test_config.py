import re
from pathlib import Path

import pytest

from penstream.protocols.errors import PenstreamError
from penstream.protocols.pens.codecs import CODECS
from penstream.protocols.pens.config import _OPTIONS, SCHEMES, parse_pen
from penstream.protocols.pens.devices import DEVICES, by_bluetooth


def test_urls_as_people_write_them():
    pen = parse_pen(
        "NEO+BLE://9C:7B:D2:01:02:03/?rotation=90&probe=on", rotation=180, name=None, password="0123"
    )
    assert (pen.url, pen.name) == ("neo+ble://9c7bd2010203", "neo-9c7bd2010203")
    assert (pen.rotation, pen.probe, pen.password) == (180, True, "0123")
    assert parse_pen("evdev:///dev/input/by-id/usb-Wacom_Pen", writing=True).name == "evdev-usb-wacom-pen"
    assert parse_pen("line+serial:///dev/a%20b").target == "/dev/a b"


@pytest.mark.parametrize(
    ("url", "options", "words"),
    [
        ("/dev/rfcomm0", {}, "not a pen URL"),
        ("isdv4+ble://9c7bd2010203", {}, "not a pen URL"),
        ("neo+ble://mine", {}, "twelve hex digits"),
        ("neo+ble://9c7bd2010203?Password=s3cret", {}, "must not hold a password"),
        ("neo+ble://me:s3cret@9c7bd2010203", {}, "must not hold a password"),
        ("neo+ble://9c7bd2010203", {"password": "s3cret" * 3}, "1 to 16"),
        ("neo+ble://9c7bd2010203", {"password": 1234}, "in quotes"),
        ("neo+ble://9c7bd2010203?pasword=s3cret", {}, "no option 'pasword'"),
        ("evdev:///dev/x?rotation=45", {}, "0, 90, 180 or 270"),
        ("evdev:///dev/x?per_mm=0", {}, "above 0"),
    ],
)
def test_a_mistake_is_named_without_the_password(url, options, words):
    with pytest.raises(PenstreamError, match=words) as error:
        parse_pen(url, **options)
    assert "s3cret" not in str(error.value)


def test_the_table_has_no_clashes_and_covers_every_codec():
    assert {device.codec for device in DEVICES} == set(CODECS) == {scheme.split("+")[0] for scheme in SCHEMES}
    for device in DEVICES:
        assert all(by_bluetooth(name, ()) is device for name in device.names)
        assert all(by_bluetooth("", [service]) is device for service in device.services)
    assert by_bluetooth("Heart rate", ["6e400001-b5a3-f393-e0a9-e50e24dcca9e"]) is None


def test_the_manual_lists_every_device_and_option():
    manual = (Path(__file__).parents[3] / "docs/pens.md").read_text()
    for device in DEVICES:
        row = re.search(
            rf"^\| {re.escape(device.name)} \|(.*)\| {re.escape(device.checked_against)} \|$", manual, re.M
        )
        assert row and all(f"{transport}://" in row[1] for transport in device.transports), device.name
    assert all(f"| `{option}` |" in manual for option in _OPTIONS)
