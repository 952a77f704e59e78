"""The names of the table formats; light enough for the command line's help."""

from enum import StrEnum
from pathlib import Path

from risorius.errors import BadOption


class Format(StrEnum):
    CSV = "csv"
    JSONL = "jsonl"
    PARQUET = "parquet"
    OPENFACE = "openface"
    OPENFACE_SPACED = "openface-spaced"

    @property
    def suffix(self) -> str:
        return f".{self}" if self in (Format.JSONL, Format.PARQUET) else ".csv"

    @classmethod
    def of(cls, path: Path) -> "Format":
        for kind in cls:
            if kind.suffix == path.suffix.lower():
                return kind
        raise BadOption(
            f"cannot tell the format of {path}: end a file's name in .csv, .jsonl or .parquet, "
            "or a folder's in a slash"
        )
