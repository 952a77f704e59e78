"""Following faces through a sequence, each under a stable id."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from risorius.arrays import Floats, Image
from risorius.faces.face import Face
from risorius.faces.finder import FaceFinder, is_duplicate

MEMORY_S = 1.0  # A face lost for no longer than this gets its id back.
_SEARCH_EVERY_S = 0.25
_SEARCH_EVERY_FRAMES = 8
_CUT_DIFFERENCE = 30.0  # Mean change of grey level, out of 255.


@dataclass(slots=True)
class _Track:
    face: Face
    seen_at: float


class Tracker:
    """Runs the mesh on each known face, and a detector only to find new or lost ones."""

    def __init__(self, finder: FaceFinder, max_faces: int = 1) -> None:
        self._finder = finder
        self._max_faces = max_faces
        self._tracks: dict[int, _Track] = {}
        self._visible: list[Face] = []
        self._next_id = 0
        self._searched_at = -math.inf
        self._frames_unsearched = 0
        self._thumbnail: Floats | None = None

    @property
    def remembered(self) -> frozenset[int]:
        """The ids that may yet come back."""
        return frozenset(self._tracks)

    def update(self, image: Image, timestamp: float) -> list[Face]:
        if self._is_cut(image):
            self._tracks, self._visible, self._searched_at = {}, [], -math.inf
        faces = self._follow(image)
        visible = {face.id for face in faces}
        self._tracks = {
            face_id: track
            for face_id, track in self._tracks.items()
            if face_id in visible or timestamp - track.seen_at <= MEMORY_S
        }
        if len(faces) < self._max_faces:
            for face in self._search(image, timestamp, faces):
                face.id = self._identify(face, faces)
                faces.append(face)
        self._tracks.update((face.id, _Track(face, timestamp)) for face in faces)
        self._visible = sorted(faces, key=lambda face: face.id)
        return self._visible

    def _follow(self, image: Image) -> list[Face]:
        faces: list[Face] = []
        for previous in self._visible:
            face = self._finder.follow(image, previous)
            if face and not is_duplicate(face, faces):
                faces.append(face)
        return faces

    def _search(self, image: Image, timestamp: float, faces: list[Face]) -> list[Face]:
        self._frames_unsearched += 1
        thorough = (
            len(self._tracks) > len(faces)
            or timestamp - self._searched_at >= _SEARCH_EVERY_S
            or self._frames_unsearched >= _SEARCH_EVERY_FRAMES
        )
        if thorough:
            self._searched_at, self._frames_unsearched = timestamp, 0
        elif faces:
            return []
        return self._finder.find(image, self._max_faces, known=faces, thorough=thorough)

    def _identify(self, face: Face, visible: list[Face]) -> int:
        """The id of the nearest lost face, if it is near enough; otherwise a new one."""
        taken = {other.id for other in visible}
        distances = {
            face_id: math.dist(track.face.box.centre, face.box.centre) / face.box.side
            for face_id, track in self._tracks.items()
            if face_id not in taken
        }
        if distances and min(distances.values()) < 1:
            return min(distances, key=distances.__getitem__)
        self._next_id += 1
        return self._next_id - 1

    def _is_cut(self, image: Image) -> bool:
        previous = self._thumbnail
        self._thumbnail = cv2.resize(image, (16, 12), interpolation=cv2.INTER_NEAREST)
        if previous is None:
            return False
        return bool(np.mean(cv2.absdiff(previous, self._thumbnail)) > _CUT_DIFFERENCE)
