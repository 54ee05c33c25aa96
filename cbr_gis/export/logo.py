"""The firm's logo for the sheets' title block and the report's cover."""

import warnings
from pathlib import Path

from PIL import Image, ImageOps

from cbr_gis.errors import InputError

MOST_BYTES, MOST_PIXELS = 20_000_000, 25_000_000
_PRINTED = (1400, 450)  # pixels: 600 to the inch in the largest space that a logo has


def read_logo(path: str) -> Image.Image:
    """The picture on white, upright, and no finer than it will print."""
    too_large = InputError(
        f"The logo {path} is over {MOST_BYTES / 1e6:g} MB or {MOST_PIXELS / 1e6:g} megapixels. Give a smaller one."
    )
    file = Path(path).expanduser()
    if not file.is_file():
        raise InputError(f"The logo {path} is not a file. Check the path.")
    if file.stat().st_size > MOST_BYTES:
        raise too_large
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(file, formats=("PNG", "JPEG")) as opened:
            if opened.width * opened.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            picture = ImageOps.exif_transpose(opened).convert("RGBA")
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError, ValueError) as error:  # Pillow reports a broken PNG as a SyntaxError
        raise InputError(f"The logo {path} is damaged, or is in another format. Give a PNG or JPEG picture.") from error
    picture.thumbnail(_PRINTED)
    return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")
