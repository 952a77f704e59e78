"""What a stream keeps when its tracker is lost with a worker or a connection."""

from collections import deque
from collections.abc import Sequence

from risorius.options import MAX_FACES, FaceChoice
from risorius.protocol import BaselineData


class Carryover:
    """A new tracker cannot tell who was who, so its ids start at `next_face_id`.

    The `baselines` are given to it without ids, and each finds its person again.
    """

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.next_face_id = 0
        self._given: deque[tuple[int | None, BaselineData]] = deque(maxlen=MAX_FACES)

    def see(self, face_ids: Sequence[int]) -> None:
        if face_ids:
            self.next_face_id = max(self.next_face_id, max(face_ids) + 1)

    @property
    def baselines(self) -> list[BaselineData]:
        """Oldest first, as a later one replaces an earlier one of the same person."""
        return [baseline for _, baseline in self._given]

    def give(self, baseline: BaselineData, face: FaceChoice | None) -> None:
        face_id = face if isinstance(face, int) else None
        for entry in list(self._given):
            if entry[1] == baseline or (face_id is not None and entry[0] == face_id):
                self._given.remove(entry)
        self._given.append((face_id, baseline))
