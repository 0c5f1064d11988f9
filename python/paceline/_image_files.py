"""Images in memory as PNG files, which the library reads as it reads any."""

import os
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np

_COLOUR_TYPES = {1: 0, 3: 2, 4: 6}  # by the number of channels


def _chunk(kind: bytes, contents: bytes) -> bytes:
    body = kind + contents
    return struct.pack(">I", len(contents)) + body + struct.pack(">I", zlib.crc32(body))


def _png_of(image: Any) -> bytes:
    pixels = np.asarray(image)
    shape = np.atleast_3d(pixels).shape
    if pixels.dtype != np.uint8 or pixels.ndim not in (2, 3) or shape[2] not in _COLOUR_TYPES:
        raise ValueError(
            "an image is a path, a PIL image, or a uint8 array of the shape (height, width) or "
            f"(height, width, channels); not {pixels.dtype} of the shape {pixels.shape}"
        )
    height, width, channels = shape
    header = struct.pack(">IIBBBBB", width, height, 8, _COLOUR_TYPES[channels], 0, 0, 0)
    rows = np.pad(pixels.reshape(height, -1), ((0, 0), (1, 0)))  # each starts with its filter
    chunks = (b"IHDR", header), (b"IDAT", zlib.compress(rows.tobytes(), 1)), (b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + b"".join(_chunk(*chunk) for chunk in chunks)


def _write(image: Any, path: Path) -> None:
    if not hasattr(image, "getbands"):
        path.write_bytes(_png_of(image))
        return
    from PIL import ImageOps  # it is installed, since this is one of its images

    upright = ImageOps.exif_transpose(image)
    (upright.convert("RGB") if image.mode in ("CMYK", "YCbCr") else upright).save(path)


def files_of(images: Any, folder: Path) -> list[str]:
    """An absolute path for each image. Those in memory are written into `folder`."""
    if hasattr(images, "columns"):
        if images.shape[1] != 1:
            raise ValueError(f"give one column of images, not a table of the shape {images.shape}")
        images = images.to_numpy()[:, 0]
    shape: tuple[int, ...] = getattr(images, "shape", ())
    if hasattr(images, "getbands") or (len(shape) == 3 and shape[2] in _COLOUR_TYPES):
        raise ValueError("this is one image; give a list of images, as in [image]")
    files = []
    for place, image in enumerate(images):
        if isinstance(image, str | os.PathLike):
            files.append(str(Path(os.fsdecode(image)).absolute()))
        else:
            _write(image, path := folder / f"{place}.png")
            files.append(str(path))
    return files
