"""What a result says beside its numbers."""

from risorius.faces.crop import Box
from risorius.faces.views import min_eye_span_px
from risorius.options import MAX_FACES, PLACES
from risorius.pipeline.front_end import Observation
from risorius.results import Notice


class Audience:
    """Who is measured from frame to frame, and who is not."""

    def __init__(self, max_faces: int) -> None:
        self._max_faces = max_faces
        self._in_view: list[int] = []
        self._left: dict[int, list[int]] = {}  # Last boxes, of those whose place is still free.
        self._boxes: list[list[int]] = []

    def notices(self, observation: Observation) -> list[Notice]:
        notices = self._changes(observation)
        if observation.unfollowed:
            notices.append(_more_faces(observation.unfollowed, self._max_faces))
        if not observation.faces:
            notices.append(_no_face(observation))
        return notices

    def _changes(self, observation: Observation) -> list[Notice]:
        """A face changes the person if it takes another's place, or the only track."""
        ids = [face.id for face in observation.faces]
        notices = []
        if ids != self._in_view:
            self._left.update(zip(self._in_view, self._boxes, strict=True))
            returned = self._left.keys() & ids
            absent = [(i, box) for i, box in self._left.items() if i not in returned]
            self._left = dict(absent[-self._max_faces :])
            for face in observation.faces:
                if face.id not in returned and (previous := self._displaced(face.box)) is not None:
                    del self._left[previous]
                    notices.append(_person_changed(face.id, previous))
        self._in_view, self._boxes = ids, [face.box for face in observation.faces]
        return notices

    def _displaced(self, box: list[int]) -> int | None:
        for face_id, last in reversed(self._left.items()):
            if self._max_faces == 1 or Box(*box).overlap(Box(*last)) > 0:
                return face_id
        return None


def _more_faces(count: int, max_faces: int) -> Notice:
    faces = "1 more face is" if count == 1 else f"{count} more faces are"
    remedy = "raise max_faces" if max_faces < MAX_FACES else f"{MAX_FACES} is the most"
    message = f"{faces} in view but not measured; {remedy}"
    return {"code": "more_faces", "message": message, "count": count}


def _person_changed(face_id: int, previous_id: int) -> Notice:
    return {
        "code": "person_changed",
        "message": f"the person changed: face {face_id} has taken the place of face {previous_id}",
        "face_id": face_id,
        "previous_id": previous_id,
    }


def _no_face(observation: Observation) -> Notice:
    least = min_eye_span_px(observation.size)
    message = f"no face was found; one can be when its eyes are {least} pixels apart or more"
    if observation.is_region:
        message = "no face was followed in the region; one is looked for in the next whole frame"
    return {"code": "no_face", "message": message, "min_eye_span_px": least}


def baseline_unused() -> Notice:
    return {
        "code": "baseline_unused",
        "message": "the baseline was not used, as no face could be told to be its person's; raise "
        "max_faces if they are not followed, or say whose it is with baseline_face "
        f"(--baseline-face, or a command's face_id): {', '.join(PLACES)} or an id",
    }


def not_resting(face_id: int, reason: str) -> Notice:
    message = f"face {face_id} was not calibrated, as {reason}"
    return {"code": "not_resting", "message": message, "face_id": face_id}
