"""Which face each of a stream's baselines belongs to."""

import math
from dataclasses import dataclass, field

import numpy as np

from risorius.arrays import Floats
from risorius.features.descriptor import measures
from risorius.options import MAX_FACES, FaceChoice
from risorius.pipeline.baseline import Baseline
from risorius.pipeline.front_end import Observation, SeenFace
from risorius.pipeline.resemblance import SURE, likely_limit, traits_of

_LEAD = 0.15  # In resemblance, for one face to be clearly nearer than another.
_LOOK_EVERY_S = 0.2, 5.0  # At a new face, and at one that has been there a while.


@dataclass(eq=False)
class _Entry:
    baseline: Baseline
    place: FaceChoice | None  # Until a face is there.
    owners: set[int] = field(default_factory=set)  # One person can come back under a new id.
    is_vouched: bool = False  # The user said whose it is.
    was_used: bool = False

    def __post_init__(self) -> None:
        self.traits = traits_of(self.baseline.descriptor)


class _Impression:
    """A face's mean traits, which even out its expressions."""

    def __init__(self, timestamp: float) -> None:
        self._born_at, self._due = timestamp, -math.inf
        self._sum: Floats | float = 0.0
        self.traits: Floats = np.empty(0)
        self.measures: Floats = np.empty(0)  # The latest.

    def see(self, face: SeenFace, timestamp: float) -> bool:
        if timestamp < self._due:
            return False
        soonest, latest = _LOOK_EVERY_S
        self._due = timestamp + min(max((timestamp - self._born_at) / 4, soonest), latest)
        self.measures = measures(face.descriptor, face.landmarks)
        total = traits_of(self.measures) * (0.1 if face.flags else 1)
        self._sum = total = total + self._sum
        self.traits = total / np.linalg.norm(total)
        return True


class Owners:
    def __init__(self) -> None:
        self._entries: list[_Entry] = []  # A later one replaces an earlier one of the same face.
        self._impressions: dict[int, _Impression] = {}
        self._met: dict[int, set[int]] = {}  # Whoever was in view with a face is someone else.
        self._in_view: set[int] = set()
        self._saw_faces = self._is_stale = False

    def give(self, baseline: Baseline, choice: FaceChoice | None) -> None:
        entry = _Entry(baseline, choice if isinstance(choice, str) else None)
        self._entries = [*self._entries, entry][-2 * MAX_FACES :]
        self._is_stale = True
        if isinstance(choice, int):
            self._vouch(entry, choice)

    def see(self, observation: Observation) -> bool:
        """Hand out baselines. False if a face goes without, while a baseline is nobody's."""
        faces, timestamp = observation.faces, observation.timestamp
        if len(faces) > 1 and (in_view := {face.id for face in faces}) != self._in_view:
            self._in_view = in_view
            for each in in_view:
                self._met.setdefault(each, set()).update(in_view)
        if not faces or not self._entries:
            return True
        self._saw_faces = True
        for face in faces:
            if face.id not in self._impressions:
                self._impressions[face.id] = _Impression(timestamp)
            self._is_stale |= self._impressions[face.id].see(face, timestamp)
        for entry in list(self._entries):
            if entry.place and (face_id := observation.choose(entry.place)) is not None:
                self._vouch(entry, face_id)
        if self._is_stale:
            self._is_stale = False
            self._match([face.id for face in faces], has_rivals=observation.unfollowed > 0)
        for entry in self._entries:
            entry.was_used |= not entry.owners.isdisjoint(self._impressions)
        return not self.has_unclaimed() or all(self.baseline_of(face.id) for face in faces)

    def forget(self, face_id: int) -> None:
        self._impressions.pop(face_id, None)
        for other in self._met.pop(face_id, set()) - {face_id}:
            self._met[other].discard(face_id)
        for entry in self._entries:
            entry.owners.discard(face_id)

    def has_unclaimed(self) -> bool:
        return self._saw_faces and not all(entry.was_used for entry in self._entries)

    def sought(self) -> list[Floats]:
        return [entry.traits for entry in self._entries]

    def ids(self) -> set[int]:
        return {face_id for entry in self._entries for face_id in entry.owners}

    def baseline_of(self, face_id: int) -> Baseline | None:
        return next((e.baseline for e in reversed(self._entries) if face_id in e.owners), None)

    def latest(self) -> Baseline | None:
        return self._entries[-1].baseline if self._entries else None

    def _vouch(self, entry: _Entry, face_id: int) -> None:
        self._entries = [e for e in self._entries if e is entry or e.owners != {face_id}]
        entry.place, entry.owners, entry.is_vouched = None, {face_id}, True

    def _match(self, in_view: list[int], *, has_rivals: bool) -> None:
        entries, ids = [e for e in self._entries if e.place is None], list(self._impressions)
        if not entries:
            return
        traits = np.array([self._impressions[face_id].traits for face_id in ids])
        table = np.einsum("ik,jk", np.array([entry.traits for entry in entries]), traits)
        best_of_face = dict(zip(ids, table.max(axis=0).tolist(), strict=True))
        for entry, row in zip(entries, table.tolist(), strict=True):
            scores = dict(zip(ids, row, strict=True))
            best = max(in_view, key=scores.__getitem__)
            if not entry.is_vouched:
                outdone = {i for i in entry.owners if scores[i] < scores[best] - _LEAD}
                entry.owners -= {i for i in outdone if i in in_view or scores[i] < SURE}
            is_anothers = scores[best] < min(best_of_face[best] - _LEAD, SURE)
            is_anothers |= entry.is_vouched and not entry.owners.isdisjoint(self._met.get(best, ()))
            if is_anothers or not entry.owners.isdisjoint(in_view):
                continue
            leads = all(scores[i] < scores[best] - _LEAD for i in ids if i != best)
            is_alone = leads and not (has_rivals or entry.owners or entry.is_vouched)
            # The user has said that this person is in the recording, so a lone face needs less.
            pictures = entry.baseline.descriptor, self._impressions[best].measures
            if scores[best] >= (likely_limit(*pictures) if is_alone else SURE):
                entry.owners.add(best)
