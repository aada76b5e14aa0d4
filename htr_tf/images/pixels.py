"""Any colour mode, depth and orientation as the 8-bit RGB that a viewer shows."""

import numpy as np
from PIL import ExifTags, Image

from htr_tf.errors import InputError
from htr_tf.images.limits import check_size

_DEEP_GREY_MODES = {"I", "I;16", "I;16B", "I;16L", "I;16N", "F"}
_STRIP_PIXELS = 4_000_000
_MIN_STRETCH, _MAX_STRETCH = 1.1, 4.5
_MIN_DPI = 99  # 72 and 96 are what programs put when they do not know
_MIN_INCHES, _MAX_INCHES = 1, 50
# EXIF orientation: (the stored rows are the shown columns, row step, column step)
_ORIENTATIONS = {
    1: (False, 1, 1),
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


def as_shown(image: Image.Image) -> np.ndarray:
    """An upright, opaque (height, width, 3) uint8 array. The image is left as it is."""
    stretch = stretch_of(image)
    image.load()  # TIFF and HEIF turn themselves here, and drop their orientation tag
    transposed, row_step, column_step = _ORIENTATIONS[orientation_of(image)]
    if image.mode in ("RGBA", "LA") and image.getchannel("A").getextrema() == (0, 0):
        image = image.convert(image.mode[:-1])  # its maker left the fourth channel unused
    if image.mode in _DEEP_GREY_MODES:
        image = Image.fromarray(_eight_bits(np.asarray(image)))
    ground = _ground(image) if image.has_transparency_data else None

    width, height = image.size
    shown = np.empty((width, height, 3) if transposed else (height, width, 3), np.uint8)
    stored = shown[::row_step, ::column_step]
    if transposed:
        stored = stored.swapaxes(0, 1)
    # By strips, because each whole copy of a 200-megapixel photo is most of a gigabyte.
    rows = max(1, _STRIP_PIXELS // width)
    for top in range(0, height, rows):
        strip = image.crop((0, top, width, min(top + rows, height)))
        if ground:
            strip = Image.alpha_composite(Image.new("RGBA", strip.size, ground), _with_alpha(strip))
        stored[top : top + rows] = np.asarray(strip if strip.mode == "RGB" else strip.convert("RGB"))
    if stretch == 1:
        return shown
    size = (round(shown.shape[1] / min(stretch, 1)), round(shown.shape[0] * max(stretch, 1)))
    check_size(*size)
    return np.array(Image.fromarray(shown).resize(size, Image.Resampling.BICUBIC))


def stretch_of(image: Image.Image) -> float:
    """How many times as tall as wide a pixel is shown, as in a fax. Ask before the image is loaded."""
    across, down = _densities(image, "dpi", "resolution", "jfif_density", "aspect")
    # A few per cent do no harm, and ratios beyond any scanner's are mistakes.
    if not (min(across, down) > 0 and _MIN_STRETCH < max(across, down) / min(across, down) < _MAX_STRETCH):
        return 1
    return down / across if _ORIENTATIONS[orientation_of(image)][0] else across / down


def resolution_of(image: Image.Image) -> float | None:
    """In dpi once the pixels are square, unless it is a program's default or gives an absurd size."""
    dpi = max(_densities(image, "dpi"))
    return dpi if dpi >= _MIN_DPI and _MIN_INCHES <= max(image.size) / dpi <= _MAX_INCHES else None


def _densities(image: Image.Image, *keys: str) -> tuple[float, float]:
    try:
        across, down = map(float, next(image.info[key] for key in keys if key in image.info))
    except (StopIteration, TypeError, ValueError):
        return 0, 0
    return across, down


def image_from_array(array: np.ndarray) -> Image.Image:
    channels = array.shape[2] if array.ndim == 3 else 1
    if array.ndim not in (2, 3) or channels > 4 or array.size == 0 or array.dtype.kind not in "buif":
        raise InputError(
            f"expected numbers shaped (height, width) or (height, width, 1 to 4), "
            f"got {array.dtype} shaped {array.shape}"
        )
    return Image.fromarray(_eight_bits(array.reshape(array.shape[:2]) if channels == 1 else array))


def orientation_of(image: Image.Image) -> int:
    try:
        orientation = image.getexif().get(ExifTags.Base.Orientation)
    except (SyntaxError, ValueError, OSError):  # viewers show a picture whose EXIF is damaged
        return 1
    return orientation if orientation in _ORIENTATIONS else 1


def _eight_bits(samples: np.ndarray) -> np.ndarray:
    if samples.dtype == np.uint8:
        return samples
    scaled = np.nan_to_num(samples.astype(np.float32), copy=False, posinf=0, neginf=0)
    brightest = float(scaled.max())
    # Scanners put 10 or 12 bits in a 16-bit file, so the depth comes from the values.
    white = 1.0 if brightest < 2 else float(2 ** max(8, int(brightest).bit_length()) - 1)
    scaled *= 255 / white
    scaled += 0.5
    return scaled.clip(0, 255, out=scaled).astype(np.uint8)


def _with_alpha(image: Image.Image) -> Image.Image:
    return (image.convert("LA") if image.mode == "La" else image).convert("RGBA")


def _ground(image: Image.Image) -> str:
    """White, unless what is drawn is light ink that would vanish on it."""
    step = max(1, max(image.size) // 1500)
    size = (max(1, image.width // step), max(1, image.height // step))
    sample = np.asarray(_with_alpha(image.resize(size, Image.Resampling.NEAREST)).convert("LA"))
    grey, alpha = sample[..., 0], sample[..., 1]
    solid = grey[alpha > alpha.max() // 2]
    if solid.size == 0:
        return "white"
    darkest, lightest = np.percentile(solid, [0.2, 99.8])
    is_written_sheet = solid.size > grey.size / 2 and lightest - darkest > 32
    return "black" if darkest >= 128 and not is_written_sheet else "white"
