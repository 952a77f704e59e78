"""Which face each of a stream's baselines belongs to."""

from risorius.options import MAX_FACES, FaceChoice
from risorius.pipeline.baseline import Baseline
from risorius.pipeline.front_end import Observation


class Owners:
    def __init__(self) -> None:
        self._owned: dict[int, Baseline] = {}
        self._waiting: list[tuple[Baseline, FaceChoice | None]] = []
        self._saw_faces = False

    def give(self, baseline: Baseline, choice: FaceChoice | None) -> None:
        if isinstance(choice, int):
            self._owned[choice] = baseline
        else:
            self._waiting = [*self._waiting, (baseline, choice)][-MAX_FACES:]

    def see(self, observation: Observation) -> bool:
        """Hand out baselines. False if there are faces, and a baseline is still nobody's."""
        if not observation.faces:
            return True
        self._saw_faces = True
        alone = observation.faces[0].id if len(observation.faces) == 1 else None
        for entry in list(self._waiting):
            face_id = alone if entry[1] is None else observation.choose(entry[1])
            if face_id is not None:
                self._owned[face_id] = entry[0]
                self._waiting.remove(entry)
        return not self._waiting

    def forget(self, face_id: int) -> None:
        self._owned.pop(face_id, None)

    def has_unclaimed(self) -> bool:
        return self._saw_faces and bool(self._waiting)

    def ids(self) -> set[int]:
        return set(self._owned)

    def baseline_of(self, face_id: int) -> Baseline | None:
        return self._owned.get(face_id)

    def latest(self) -> Baseline | None:
        return self._waiting[-1][0] if self._waiting else None
