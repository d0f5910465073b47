import io
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps

from penstream.protocols.errors import PenstreamError
from penstream.protocols.formats.image import decode_image, is_image, read_image

PAGE = Image.new("L", (60, 40), 255)
ImageDraw.Draw(PAGE).line([(8, 5), (8, 32), (50, 32)], 0, 4)
INK = np.asarray(PAGE) < 128


def bare_ink(colour):
    image = Image.new("RGBA", PAGE.size, colour)
    image.putalpha(ImageOps.invert(PAGE))
    return image


def with_clear_corner():
    image = PAGE.convert("RGBA")
    image.paste((0, 0, 0, 0), (40, 0, 60, 20))
    return image


def turned():
    exif = Image.Exif()
    exif[0x0112] = 6
    return {"exif": exif}


WAYS = {
    "palette.png": (PAGE.convert("P"), {}),
    "clear-palette.gif": (PAGE.convert("P"), {"transparency": 255}),
    "bilevel.tif": (PAGE.convert("1"), {"compression": "group4"}),
    "black-on-clear.png": (bare_ink("black"), {}),
    "white-on-clear.png": (bare_ink("white"), {}),
    "clear-corner.png": (with_clear_corner(), {}),
    "16-bit.png": (Image.fromarray(np.asarray(PAGE).astype(np.uint16) * 200 + 9000), {}),
    "12-bit.tif": (Image.fromarray(np.asarray(PAGE).astype(np.uint16) * 14 + 300), {}),
    "float.tif": (Image.fromarray(np.asarray(PAGE, np.float32) / 255), {}),
    "scanimage.pnm": (PAGE, {}),
    "windows.jfif": (PAGE, {"quality": 95}),
    "chalk.bmp": (ImageOps.invert(PAGE), {}),
    "cmyk.jpg": (PAGE.convert("CMYK"), {"quality": 95}),
    "sideways.jpg": (PAGE.transpose(Image.Transpose.ROTATE_90), {"quality": 95, **turned()}),
    "sideways.tif": (PAGE.transpose(Image.Transpose.ROTATE_90), turned()),
    "blue.webp": (ImageOps.colorize(PAGE, "blue", "ivory"), {"lossless": True}),
}


def saved(image, kind="PNG", **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def claiming(side):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0)
    png = saved(PAGE)
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


@pytest.mark.parametrize("name", WAYS)
def test_a_page_reads_the_same_however_it_was_saved(tmp_path, name):
    image, options = WAYS[name]
    image.save(tmp_path / name, **options)
    assert is_image(tmp_path / name)
    assert np.array_equal(read_image(tmp_path / name) < 128, INK)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not an image"),
        (b"%PDF-1.4", "not an image"),
        (saved(PAGE)[:60], "cut short"),
        (claiming(9000), "over the limit"),
        (claiming(90_000), "over the limit"),
        (saved(PAGE, "TIFF", save_all=True, append_images=[PAGE]), "several pages"),
        (None, "No such file"),
    ],
    ids=range(7),
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, data, cause):
    if data is not None:
        (tmp_path / "scan.png").write_bytes(data)
    with pytest.raises(PenstreamError, match=f"scan.png: .*{cause}"):
        read_image(tmp_path / "scan.png")


@given(st.sampled_from(["PNG", "JPEG", "TIFF", "GIF", "WEBP"]), st.integers(0, 200), st.integers(0, 255))
def test_a_changed_byte_gives_an_image_or_our_error(kind, place, value):
    data = bytearray(saved(PAGE, kind))
    data[place % len(data)] = value
    try:
        assert decode_image(io.BytesIO(data), "scan").ndim == 2
    except PenstreamError as error:
        assert str(error).startswith("scan: ")
