"""A person's resting face, in a form that can be saved and used with any bundle."""

import base64
import json
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from risorius.arrays import Floats
from risorius.errors import BadBaseline
from risorius.features import DESCRIPTOR_SIZE, FRONT_END

FORMAT = "risorius-baseline"
FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Baseline:
    """The mean descriptor of `frames` resting frames, rounded as it will be saved."""

    descriptor: Floats = field(repr=False)
    frames: int

    def __post_init__(self) -> None:
        rounded = self.descriptor.astype(np.float16).astype(np.float32)
        object.__setattr__(self, "descriptor", rounded)

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "front_end": FRONT_END,
            "frames": self.frames,
            "descriptor": base64.b64encode(self.descriptor.astype("<f2").tobytes()).decode(),
        }

    @classmethod
    def from_dict(cls, saved: Any) -> Self:
        if not isinstance(saved, dict) or saved.get("format") != FORMAT:
            raise BadBaseline(f'a baseline is a JSON object whose "format" is "{FORMAT}"')
        for key, expected in (("format_version", FORMAT_VERSION), ("front_end", FRONT_END)):
            if saved.get(key) != expected:
                raise BadBaseline(
                    f"the baseline's {key} is {saved.get(key)!r}; this release reads {expected!r}"
                )
        frames = saved.get("frames")
        if not isinstance(frames, int) or frames < 1:
            raise BadBaseline(f"the baseline's frames should be a count, got {frames!r}")
        return cls(_decode(saved.get("descriptor")), frames)

    def save(self, path: str | PathLike[str]) -> None:
        Path(path).write_text(json.dumps(self.to_dict(), indent=2) + "\n")

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        try:
            saved = json.loads(Path(path).read_bytes())
        except ValueError as error:
            raise BadBaseline(f"{path} is not a baseline: it is not JSON ({error})") from None
        return cls.from_dict(saved)


def _decode(text: Any) -> Floats:
    try:
        descriptor = np.frombuffer(base64.b64decode(text, validate=True), "<f2")
    except (TypeError, ValueError) as error:
        raise BadBaseline(f"the baseline's descriptor is damaged: {error}") from None
    if len(descriptor) != DESCRIPTOR_SIZE or not np.isfinite(descriptor).all():
        raise BadBaseline(
            f"the baseline's descriptor is damaged: expected {DESCRIPTOR_SIZE} finite numbers"
        )
    return descriptor
