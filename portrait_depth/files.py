"""What every reader of a user's file shares: the size limit, and failures as one line."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from portrait_depth.errors import InputError

#: Admits a 64 megapixel photo.
MAX_PIXELS = 70_000_000
#: For files that are read whole: lists, calibrations and scans.
MAX_BYTES = 256 * 2**20


def check_size(path: str | Path, height: int, width: int) -> None:
    """Call with a header's claim, before any pixel is decoded."""
    if height < 1 or width < 1:
        raise InputError(f"{path}: its header claims {width}x{height} pixels")
    if height * width > MAX_PIXELS:
        raise InputError(f"{path}: {width}x{height} pixels is over the limit of {MAX_PIXELS // 10**6} megapixels")


@contextmanager
def reading(path: str | Path, kind: str) -> Iterator[None]:
    """Turns whatever a decoder raises on a bad file into an InputError. `kind` reads as "an image"."""
    try:
        yield
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None
    except (PermissionError, IsADirectoryError) as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except Exception as error:
        raise InputError(f"{path}: damaged, or not {kind} ({' '.join(str(error).split())[:160]})") from error


def read_bytes(path: str | Path) -> bytes:
    with reading(path, "a readable file"):
        if Path(path).stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: over the limit of {MAX_BYTES // 2**20} MB for a file of this kind")
        return Path(path).read_bytes()


def read_text(path: str | Path) -> str:
    """With every line ending as a line feed."""
    with reading(path, "UTF-8 text; save it as UTF-8"):
        return io.TextIOWrapper(io.BytesIO(read_bytes(path)), "utf-8-sig").read()
