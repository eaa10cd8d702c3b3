"""Files as bytes and as text."""

import gzip
import zlib
from pathlib import Path

from kranz.errors import InputError

MAX_BYTES = 1_000_000_000
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def read_bytes(path: Path, *, limit: int = MAX_BYTES) -> bytes:
    """The content of a file or pipe, unpacked if it is gzipped."""
    try:
        with path.open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
            blocks, size = [], 0 if stream is not file else path.stat().st_size
            unread = limit + 1 if size <= limit else 0
            while block := stream.read(min(unread, 1 << 20)):
                blocks.append(block)
                unread -= len(block)
    except FileNotFoundError:
        raise InputError(f"{path}: there is no such file.") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder, but a file is needed.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{path}: this gzip file is damaged or cut short.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    if not unread:
        raise InputError(f"{path} is larger than the limit of {limit // 1_000_000:,} MB.")
    return b"".join(blocks)


def decode(data: bytes, source: object) -> str:
    """`data` as text with `\\n` line ends. `source` names it in a message."""
    text = data.decode("utf-8", errors="replace")
    if "\ufffd" in text or "\0" in text:  # Most files are UTF-8, and need no slow guess.
        from charset_normalizer import from_bytes

        guess = from_bytes(data, cp_isolation=_ENCODINGS, threshold=10).best()
        if guess is None or "\0" in (text := str(guess)):
            raise InputError(f"{source} is not a text file in a known encoding. Save it as UTF-8.")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path | str, *, limit: int = MAX_BYTES) -> str:
    """The text of a file, whatever its encoding and line ends, gzipped or not."""
    return decode(read_bytes(Path(path), limit=limit), path)
