"""Images as small JPEGs inside a page. Whatever goes wrong with one gives a placeholder."""

import base64
import io
import os
import warnings
from collections.abc import Callable
from pathlib import Path

from evaldsl.base.report import ImageFile
from evaldsl.messages import Message, msg

_SIDE = 128
_MOST_PIXELS = 50_000_000
_MOST_BYTES = 200_000_000
# Pillow would hand some other formats, such as EPS, to another program.
_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "GIF", "WEBP", "PPM")
_AROUND = 800  # bytes that a tag and its escaped name may add

# Translators: these stand in the place of an image.
_NO_ROOM = msg("no room left in this page")
_TOO_LARGE = msg("too large")
_OUTSIDE = msg("outside the folder of `images`")
_NOT_FOUND = msg("not found")


class Thumbnails:
    """Those of one page, which together take at most `room` bytes."""

    def __init__(self, room: int, on_each: Callable[[int], None] = lambda _: None) -> None:
        """`on_each` is told how many have been asked for."""
        self._room, self._on_each = room, on_each
        self.asked = 0

    def of(self, image: ImageFile) -> str | Message:
        """A `data:` address, or why there is none."""
        self.asked += 1
        self._on_each(self.asked)
        if self._room <= 0:
            return _NO_ROOM
        found = _located(image)
        made = _thumbnail(found) if isinstance(found, Path) else found
        self._room -= _AROUND + (len(made) if isinstance(made, str) else 0)
        return made if self._room >= 0 else _NO_ROOM


def _located(image: ImageFile) -> Path | Message:
    if image.name is None:
        return msg("no file named")
    folder = Path(os.path.abspath(image.folder))
    # By its text first, since on Windows even looking at `\\host\share` signs in to that host.
    path = Path(os.path.normpath(folder / image.name.replace("\\", "/")))
    if not path.is_relative_to(folder):
        return _OUTSIDE
    try:
        # The folder is followed as written, for `..` after a link leads elsewhere than it reads.
        real_folder = Path(image.folder).resolve()
        real = (real_folder / path.relative_to(folder)).resolve()
        if not real.is_relative_to(real_folder):
            return _OUTSIDE
        if not real.is_file():
            return _NOT_FOUND
        return _TOO_LARGE if real.stat().st_size > _MOST_BYTES else real
    except (OSError, ValueError, RuntimeError):  # a name that no file can have, or a loop of links
        return _NOT_FOUND


def _thumbnail(path: Path) -> str | Message:
    try:
        from PIL import Image, ImageOps
    except ImportError:
        return msg("images need {command}", command="pip install Pillow")  # code
    saved = io.BytesIO()
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as file:
            if file.width * file.height > _MOST_PIXELS:
                return _TOO_LARGE
            file.draft(None, (2 * _SIDE, 2 * _SIDE))
            image = ImageOps.exif_transpose(file) or file
            if image.mode.startswith(("I", "F")):
                # Cameras and scanners give 12 or 16 bits, which a plain conversion turns white.
                image = image.convert("F")
                low, high = image.getextrema()
                assert isinstance(low, float) and isinstance(high, float)
                scale = 255 / (high - low or 1)
                image = image.point(lambda value: (value - low) * scale).convert("L")
            image = image.convert("RGBA")
            image.thumbnail((_SIDE, _SIDE))
            white = Image.new("RGBA", image.size, "white")
            Image.alpha_composite(white, image).convert("RGB").save(saved, "JPEG", quality=85)
    except Image.DecompressionBombError:
        return _TOO_LARGE
    except Exception:  # Pillow's decoders raise errors of many kinds on damaged files
        return msg("damaged or unreadable")
    return "data:image/jpeg;base64," + base64.b64encode(saved.getvalue()).decode()  # code
