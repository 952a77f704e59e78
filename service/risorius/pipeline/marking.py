"""Frames that a user says are resting, and the baselines that they give."""

from collections import Counter
from typing import NamedTuple

from risorius.options import FaceChoice
from risorius.pipeline.baseline import Baseline
from risorius.pipeline.calibration import MeanRest
from risorius.pipeline.front_end import Observation, SeenFace
from risorius.pipeline.model import Model


class Calibrated(NamedTuple):
    """By face id: the new baselines, and why the other faces got none."""

    baselines: dict[int, Baseline]
    refused: dict[int, str]


class ClaimedRest:
    """One person's frames. Those that do not rest, such as a blink, are left out."""

    def __init__(self, model: Model) -> None:
        self._calmness = model.calmness
        self._rest = MeanRest(model.bundle)
        self._objections: Counter[str] = Counter()

    def add(self, face: SeenFace) -> None:
        if objection := self._calmness.objection(face):
            self._objections[objection] += 1
        else:
            self._rest.add(face)

    def baseline(self) -> Baseline | None:
        """None if most frames were left out."""
        rests = self._rest.count >= max(self._objections.total(), 1)
        return self._rest.baseline() if rests else None

    def refusal(self) -> str:
        [(objection, _)] = self._objections.most_common(1)
        return (
            f"the face is not at rest: it {objection}. A baseline needs a clear view of a relaxed "
            "face, with closed lips and open eyes"
        )


class Marking:
    """A stream's calibration window, which opens at the first frame with a face to mark."""

    def __init__(self, model: Model, duration_s: float, choice: FaceChoice | None) -> None:
        self._model, self._duration_s, self._choice = model, duration_s, choice
        self._until: float | None = None
        self._rests: dict[int, ClaimedRest] = {}

    def add(self, observation: Observation) -> Calibrated | None:
        """The outcome, if this frame closes the window."""
        faces = self._chosen(observation)
        if self._until is None:
            if not faces:
                return None
            self._until = observation.timestamp + self._duration_s
        for face in faces if observation.timestamp <= self._until else ():
            if face.id not in self._rests:
                self._rests[face.id] = ClaimedRest(self._model)
            self._rests[face.id].add(face)
        if observation.timestamp < self._until:
            return None
        baselines = {i: found for i, rest in self._rests.items() if (found := rest.baseline())}
        refused = {i: rest.refusal() for i, rest in self._rests.items() if i not in baselines}
        return Calibrated(baselines, refused)

    def so_far(self, face_id: int) -> Baseline | None:
        return self._rests[face_id].baseline() if face_id in self._rests else None

    def _chosen(self, observation: Observation) -> list[SeenFace]:
        if self._choice is None:
            return observation.faces
        if (face_id := observation.choose(self._choice)) is not None:
            self._choice = face_id  # A place means whoever is there first.
        return [face for face in observation.faces if face.id == face_id]
