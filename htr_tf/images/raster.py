"""Image files, through Pillow. Only a TIFF has pages: the other frames of an MPO, HEIC or GIF are not."""

import ctypes
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, TiffImagePlugin, UnidentifiedImageError

from htr_tf.errors import InputError, LimitError, message
from htr_tf.images import tiff
from htr_tf.images.content import Crop, PageContent, Storage
from htr_tf.images.damage import damaged, jpeg_loss, judge, undecodable
from htr_tf.images.limits import MAX_PIXELS, check_size
from htr_tf.images.pixels import as_shown, orientation_of, resolution_of, stretch_of

# Named, because Pillow would otherwise hand a PostScript file to Ghostscript.
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "JPEG2000", "AVIF")
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
SIGNATURES = (b"\xff\xd8", b"\x89PNG", *_TIFF_SIGNATURES, b"GIF8", b"\0\0\0\x0cjP  ", b"\xff\x4f\xff\x51")
_DEEP_JPEG = re.compile(rb"\xff[\xc1-\xc3]\x00[\x0b\x11]\x0c")  # a frame header
_JPEGS = ("JPEG", "MPO")
_WIDELY_READ = (*_JPEGS, "PNG", "TIFF", "BMP", "GIF", "JPEG2000")

# Pillow's own limit is below a 200-megapixel photo, and can only be raised for the whole process.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
# What these warn of is either harmless metadata or ends in one of our errors.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.(Tiff|Jpeg)ImagePlugin")
# libtiff prints a line for each bad row, and Pillow has no switch for it. Windows builds hide this function.
with suppress(AttributeError, OSError):
    ctypes.CDLL(Image.core.__file__).TIFFSetErrorHandler(None)


class RasterFile:
    def __init__(self, stream: BinaryIO, crop: Crop | None = None) -> None:
        self._stream, self._crop = stream, crop
        stream.seek(0)
        self._head = stream.read(12)
        if self._head.startswith(_TIFF_SIGNATURES):
            self._frames = tiff.list_pages(stream)
        else:
            with self._open() as image:
                check_size(*image.size)
                self._frames = [image.tell()]

    def __len__(self) -> int:
        return len(self._frames)

    def decode(self, index: int) -> np.ndarray:
        return self.content(index).shown

    def content(self, index: int) -> PageContent:
        with self._page(index) as image:
            loss = 0.0
            if isinstance(image, TiffImagePlugin.TiffImageFile):
                tiff.check_compression(image.tag_v2)
                loss = tiff.loss(image.tag_v2, self._stream)
            elif image.format in _JPEGS:
                loss = jpeg_loss(self._bytes())
            warnings = judge(loss)
            shown = as_shown(_cropped(image, self._crop) if self._crop else image)
        return PageContent(shown, shown, warnings=warnings)

    def storage(self, index: int) -> Storage:
        with self._page(index) as image:
            is_upright, stretch = orientation_of(image) == 1, stretch_of(image)
            is_plain = is_upright and stretch == 1 and len(self) == 1 and image.format in _WIDELY_READ
            is_plain = is_plain and not self._crop
            is_photo = ExifTags.Base.ExposureTime in _camera_tags(image)  # whose resolution is made up
            is_jpeg = is_plain and image.format == "JPEG" and image.mode in ("L", "RGB")
            is_jpeg = is_jpeg and not image.info.keys() & {"exif", "xmp", "photoshop", "comment", "mp"}
            dpi = None if is_photo else resolution_of(image)
            return Storage(is_plain, dpi, stretch, self._bytes() if is_jpeg else None)

    def _bytes(self) -> bytes:
        self._stream.seek(0)
        return self._stream.read()

    @contextmanager
    def _page(self, index: int) -> Iterator[Image.Image]:
        if (frame := self._frames[index]) is None:
            raise damaged(message("this page and any after it are lost"))
        # Opened anew for each page: an open image keeps its own copy of the last page's pixels.
        with self._open() as image:
            image.seek(frame)
            check_size(*image.size)
            yield image

    @contextmanager
    def _open(self) -> Iterator[Image.Image]:
        self._stream.seek(0)
        head = self._head
        formats: tuple[str, ...] = _FORMATS
        if head[4:8] == b"ftyp" and head[8:12] != b"avif":
            from pillow_heif import register_heif_opener

            register_heif_opener()
            formats = ("AVIF", "HEIF")
        try:
            with Image.open(self._stream, formats=formats) as image:
                yield image
        except Image.DecompressionBombError as error:
            raise LimitError(
                message("over the limit of {limit:,} pixels; scale it down", limit=MAX_PIXELS)
            ) from error
        except UnidentifiedImageError as error:
            if head.startswith(b"\xff\xd8") and _DEEP_JPEG.search(self._bytes()):
                raise undecodable("12-bit JPEG") from error
            if head.startswith(SIGNATURES) or head[8:12] in (b"WEBP", b"heic", b"avif"):
                raise damaged(message("its header cannot be read")) from error
            raise InputError(message("not an image or a PDF")) from error


def _cropped(image: Image.Image, crop: Crop) -> Image.Image:
    (width, height), (left, top, right, bottom) = image.size, crop
    x, y = int(left * width), int(top * height)
    return image.crop(
        (x, y, max(x + 1, round((1 - right) * width)), max(y + 1, round((1 - bottom) * height)))
    )


def _camera_tags(image: Image.Image) -> dict[int, object]:
    try:
        return image.getexif().get_ifd(ExifTags.IFD.Exif)
    except (SyntaxError, ValueError, OSError):
        return {}
