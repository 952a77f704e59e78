"""A baseline for a recording of one person, who need not resemble it.

Resemblance misses a person's own baseline too often to overrule the user. But only a whole
recording shows that nobody with a better claim will come, so streams cannot do this.
"""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress

from risorius.errors import ClientError
from risorius.files.observing import picture_of
from risorius.files.sources import Kind, Shot
from risorius.pipeline.baseline import Baseline
from risorius.pipeline.front_end import Observation
from risorius.pipeline.owners import Owners
from risorius.pipeline.stream import Stream
from risorius.results import Notice

_LOOK_EVERY_S = 0.09
_SOMEONE_ELSE = 0.1  # One person's faces resemble each other more than this.


class Recognition:
    """Whether resemblance alone would have given a baseline to the faces seen."""

    def __init__(self, baseline: Baseline) -> None:
        self.owners = Owners()
        self.owners.give(baseline, None)

    def notices(self, observation: Observation) -> list[Notice]:
        if self.owners.see(observation):
            return []
        message = (
            "the baseline went to the only face in the recording, which does not clearly resemble "
            "it; check that it is theirs, and say so with baseline_face=0 (--baseline-face 0)"
        )
        return [{"code": "baseline_doubtful", "message": message}]


def needs_presuming(stream: Stream, kind: Kind, shots: Iterable[Shot], baseline: Baseline) -> bool:
    """Whether one person is there throughout, who is neither known at once nor plainly another.

    Most often the first frame settles it.
    """
    owners, has_begun = Recognition(baseline).owners, False
    for observation in _looks(stream, shots):
        if observation.unfollowed or any(face.id for face in observation.faces):
            return False
        if kind == "photos" and observation.frame:  # Unrelated ones, of whoever.
            return False
        if owners.see(observation) and observation.faces and not has_begun:
            return False
        has_begun = has_begun or bool(observation.faces)
    return owners.nearest > _SOMEONE_ELSE


def _looks(stream: Stream, shots: Iterable[Shot]) -> Iterator[Observation]:
    """Every frame up to the first face, so that it is the analysis's own first, and then a few."""
    last_s, has_begun = -math.inf, False
    with suppress(ClientError):  # The analysis will report it.
        for shot in shots:
            if has_begun and last_s < shot.timestamp < last_s + _LOOK_EVERY_S:
                continue
            last_s = shot.timestamp
            with suppress(ClientError):
                observation = stream.observe(picture_of(shot), shot.timestamp)
                has_begun = has_begun or bool(observation.faces)
                yield observation
