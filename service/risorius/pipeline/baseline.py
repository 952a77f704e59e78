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
from risorius.features import FRONT_END, N_MEASURES
from risorius_models.atomic import write_atomically

FORMAT = "risorius-baseline"
FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Baseline:
    """The mean measures of `frames` resting frames, rounded as they will be saved.

    `readings` are the mean outputs of an encoder with vision, by its fingerprint.
    """

    descriptor: Floats = field(repr=False)
    frames: int
    readings: dict[str, Floats] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "descriptor", _rounded(self.descriptor[:N_MEASURES]))
        object.__setattr__(self, "readings", {k: _rounded(v) for k, v in self.readings.items()})

    def to_dict(self) -> dict[str, Any]:
        readings = {encoder: _encode(values) for encoder, values in self.readings.items()}
        return {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "front_end": FRONT_END,
            "frames": self.frames,
            "descriptor": _encode(self.descriptor),
        } | ({"readings": readings} if readings else {})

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
        descriptor, readings = _decode(saved.get("descriptor")), saved.get("readings", {})
        if len(descriptor) != N_MEASURES:
            raise BadBaseline(f"the baseline is damaged: expected {N_MEASURES} measures")
        if not isinstance(readings, dict):
            raise BadBaseline("the baseline is damaged: its readings should be a JSON object")
        return cls(descriptor, frames, {key: _decode(text) for key, text in readings.items()})

    def save(self, path: str | PathLike[str]) -> None:
        write_atomically(Path(path), (json.dumps(self.to_dict(), indent=2) + "\n").encode())

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        try:
            saved = json.loads(Path(path).read_bytes())
        except ValueError as error:
            raise BadBaseline(f"{path} is not a baseline: it is not JSON ({error})") from None
        return cls.from_dict(saved)


def _rounded(values: Floats) -> Floats:
    return values.astype(np.float16).astype(np.float32)


def _encode(values: Floats) -> str:
    return base64.b64encode(values.astype("<f2").tobytes()).decode()


def _decode(text: Any) -> Floats:
    try:
        values = np.frombuffer(base64.b64decode(text, validate=True), "<f2")
    except (TypeError, ValueError) as error:
        raise BadBaseline(f"the baseline is damaged: {error}") from None
    if not np.isfinite(values).all():
        raise BadBaseline("the baseline is damaged: expected finite numbers")
    return values
