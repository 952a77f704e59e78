"""The exception family. Each class carries the code and HTTP status that a client sees."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class RisoriusError(Exception):
    code = "internal_error"
    status = 500


class ClientError(RisoriusError, ValueError):
    """The input is at fault; a stream stays usable."""

    code = "bad_request"
    status = 400


class BadPicture(ClientError):
    code = "bad_picture"


class UnsupportedFormat(ClientError):
    code = "unsupported_format"
    status = 415


class FrameTooLarge(ClientError):
    code = "frame_too_large"
    status = 413


class BadVideo(ClientError):
    code = "bad_video"


class BadOption(ClientError):
    code = "bad_option"


class BadTimestamp(ClientError):
    code = "bad_timestamp"


class BadRegion(ClientError):
    code = "bad_region"


class BadBaseline(ClientError):
    code = "bad_baseline"


class BadSheet(ClientError):
    code = "bad_sheet"


class MissingExtra(RisoriusError, ImportError):
    code = "missing_extra"


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import into the command that installs the extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        remedy = f'run: pip install ".[{extra}]"'  # Windows keeps single quotes as text.
        if Path(sys.prefix, "uv-receipt.toml").exists():  # There, `pip` is another Python's.
            remedy = f'repeat `uv tool install` with ".[{extra}]" in place of the last dot'
        raise MissingExtra(
            f"{error.name} is not installed; in a clone of Risorius, {remedy}"
        ) from error
