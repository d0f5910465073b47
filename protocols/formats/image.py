"""Pictures of handwriting: scans, photographs and drawings. docs/files.md lists the formats and limits."""

import struct
import warnings
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from penstream.protocols.errors import PenstreamError

# Rows of pixels from the top: dark ink on light paper, where 0 is black and 255 is white.
Grey = NDArray[np.uint8]

MAX_PIXELS = 64_000_000  # an A4 page at 600 dpi has 35 million
MIN_CONTRAST = 24  # grey levels; a scanner's noise on blank paper stays under this
_FORMATS = {
    "PNG": ".png",
    "JPEG": ".jpg .jpeg .jfif",
    "TIFF": ".tif .tiff",
    "BMP": ".bmp",
    "GIF": ".gif",
    "WEBP": ".webp",
    "PPM": ".pbm .pgm .ppm .pnm",
}
IMAGE_SUFFIXES = tuple(" ".join(_FORMATS.values()).split())


def is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES


def read_image(path: Path | str) -> Grey:
    """Upright, and dark on light however it was saved. Whatever is wrong with it raises PenstreamError."""
    try:
        with Path(path).open("rb") as file:
            return decode_image(file, str(path))
    except OSError as error:
        raise PenstreamError(f"{path}: {error.strerror}") from error


def decode_image(file: IO[bytes], name: str) -> Grey:
    too_large = PenstreamError(f"{name}: it is over the limit of {MAX_PIXELS // 10**6} million pixels")
    try:
        # Pillow warns of odd metadata, and of sizes that are refused here anyway.
        with warnings.catch_warnings(action="ignore"), Image.open(file, formats=list(_FORMATS)) as image:
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            if image.format == "TIFF" and getattr(image, "is_animated", False):
                raise PenstreamError(f"{name}: it holds several pages; save each as a file of its own")
            ImageOps.exif_transpose(image, in_place=True)
            grey = _grey(image)
    except Image.DecompressionBombError as error:
        raise too_large from error
    except UnidentifiedImageError as error:
        raise PenstreamError(f"{name}: it is not an image in {', '.join(_FORMATS)} format") from error
    except (OSError, ValueError, SyntaxError, EOFError, TypeError, struct.error) as error:
        raise PenstreamError(f"{name}: the image is damaged or cut short: {error}") from error
    return 255 - grey if _is_negative(grey) else grey


def _grey(image: Image.Image) -> Grey:
    if image.mode == "F" or image.mode.startswith("I"):
        # Pillow would clip these at 255, and scanners seldom use all 16 bits.
        deep = np.nan_to_num(np.array(image, np.float32), copy=False, posinf=0).clip(0)
        return np.array(np.rint(deep * (255 / (deep.max() or 1))), np.uint8)
    if not image.has_transparency_data:
        return np.array(image.getchannel("L") if image.mode == "LAB" else image.convert("L"))
    grey, alpha = image.convert("RGBA").convert("LA").split()
    paper = Image.new("L", image.size, _paper_behind(np.asarray(grey), np.asarray(alpha)))
    return np.array(Image.composite(grey, paper, alpha))


def _paper_behind(grey: Grey, alpha: Grey) -> int:
    """A scan with clear corners has paper of its own. Bare ink of any colour needs paper that shows it."""
    solid = grey[alpha >= max(alpha.max() // 2, 1)]
    if not solid.size:
        return 255
    if solid.size > grey.size / 2 and np.ptp(solid) >= MIN_CONTRAST:
        return int(np.median(solid))
    return 255 if np.median(solid) < 160 else 0


def _is_negative(grey: Grey) -> bool:
    """Paper is most of a page, and most of the rim of a bold character that is cut out closely."""
    middle = (int(grey.min()) + int(grey.max())) / 2
    rim = np.concatenate((grey[0], grey[-1], grey[:, 0], grey[:, -1]))
    dark, dark_rim = float(np.mean(grey < middle)), float(np.mean(rim < middle))
    return 2 * dark + dark_rim > 1.6
