"""Following faces through a sequence, each under a stable id."""

from collections.abc import Callable

from risorius.arrays import Floats, Image
from risorius.decode.window import FramePart, FrameWindow
from risorius.faces.face import Face
from risorius.faces.finder import FaceFinder, is_duplicate
from risorius.faces.framing import MARGIN_AT_HAND, REMOTE_MARGIN, holds, window_around
from risorius.faces.lookout import Lookout
from risorius.faces.recall import earlier_self, kept_in_mind, recalled
from risorius.faces.scene import Scene
from risorius.faces.search import Canvas, Search, SearchSchedule
from risorius.faces.seating import Seating
from risorius.faces.shrinking import choose_shrink, rescaled
from risorius.faces.track import RECENT_S, STEADY, Sighting, Track, Traits

_SEARCH_HARD_S = 0.5
_PLACES_WATCHED = 4
_CROWD = 9  # The first search for so many faces will need every pixel anyway.
_CROWDED_OVERLAP = 0.15
_WANTED_RESEMBLANCE = 0.7
# A face that moves further in a frame may outrun a window, and is fitted loosely in its old crop.
_CALM_SIDES = 0.06


class Tracker:
    """Runs the mesh on each known face, and a detector only to find new or lost ones.

    Without `traits`, a face that was away for long is known again only if it looks just the same.
    """

    def __init__(
        self,
        finder: FaceFinder,
        max_faces: int = 1,
        first_id: int = 0,
        traits: Traits | None = None,
        *,
        live: bool = False,
    ) -> None:
        self.remembered: frozenset[int] = frozenset()  # The ids that are in view or may come back.
        self.frame_size: tuple[int, int] | None = None  # Of the last whole frame.
        self.wanted: list[Floats] = []  # Traits of people who come first when seats are short.
        self._finder = finder
        self._max_faces = max_faces
        self._traits = traits
        self._seating = Seating(max_faces, first_id)
        self._schedule = SearchSchedule(live=live)
        self._lookout = Lookout()
        self._in_view: list[Track] = []
        self._lost: list[Track] = []
        self._scene: Scene | None = None
        self._shrink, self._height = 1, 0
        self._is_calm = False  # In the last frame, every face simply went on.

    @property
    def next_id(self) -> int:
        return self._seating.next_id

    @property
    def unfollowed(self) -> int:
        """How many faces are in view beside those that `update` gave."""
        return len(self._in_view) - len(self._seating.seated)

    def shrink_for(self, longer_side: int) -> int:
        """How many times smaller the next picture may be decoded."""
        if self.frame_size is None and self._max_faces >= _CROWD:
            return 1
        sides = [track.face.box.side * self._shrink for track in self._seating.seated]
        return choose_shrink(longer_side, sides, self._seating.has_room, self._shrink)

    def update(
        self,
        image: Image,
        timestamp: float,
        shrink: int = 1,
        source: Callable[[], Image] | None = None,
    ) -> list[Face]:
        """The faces, in the pixels of `image`, which is `shrink` times smaller than `source`."""
        whole = FramePart.whole(image, shrink)
        scene, seating = self._begin(whole, timestamp), self._seating
        known: dict[Track, Sighting] = {}
        unknown = self._follow(whole, timestamp, seating.seated, known)
        free = self._max_faces - len(known)
        looks = free > 0 or self._lookout.is_due(
            image, scene, timestamp, seating.seated, self.unfollowed
        )
        if looks:
            others = [track for track in self._in_view if track not in seating.seated]
            unknown += self._follow(whole, timestamp, others, known)
            faces = [sighting.face for sighting in known.values()]
            unknown = _distinct(unknown, faces)
            self._lost += [track for track in self._in_view if track not in known]
            search = Search(self._finder, Canvas(image, shrink, source), faces, free - len(unknown))
            self._search(search, timestamp, free)
            self._identify(unknown + search.found, known, scene, timestamp)
            self._in_view = list(known)
            self._lookout.note_look(scene, timestamp, known)
            self._note_wanted(known, timestamp)
        self._see(known, scene, timestamp)
        if looks:
            seating.update(self._in_view, self._lost, image, scene)
            self.remembered |= {track.id or 0 for track in seating.seated}
        return self._faces(known, as_seen=False)

    def window(self, timestamp: float, shrink: int, *, remote: bool = False) -> FrameWindow | None:
        """The part of the next frame that should be enough, unless the whole is needed."""
        seating, lookout = self._seating, self._lookout
        if not self._is_calm or seating.has_room or self.frame_size is None:
            return None
        if any(track.last_step_sides > _CALM_SIDES for track in seating.seated):
            return None
        needs_whole = lookout.asks_for_whole_frame if remote else lookout.needs_whole_frame
        if needs_whole(timestamp, self.unfollowed):
            return None
        faces = [track.face for track in seating.seated]
        margin = REMOTE_MARGIN if remote else MARGIN_AT_HAND
        return window_around(faces, self._shrink, margin, shrink, self.frame_size)

    def try_window(self, part: FramePart, timestamp: float) -> list[Face] | None:
        """The faces, in the part's pixels. If any is in doubt, None, and nothing has changed."""
        known = {}
        for track in self._seating.seated:
            sighting = self._sight(part, track)
            if not sighting or not holds(part, sighting.seen[1]):
                return None
            if track.sides_from(sighting) > _CALM_SIDES:
                return None
            if not track.is_steady(sighting) or self._is_crowded(track, sighting, timestamp):
                return None
            known[track] = sighting
        self._see_part(part, known, timestamp)
        return self._faces(known, as_seen=True)

    def follow_region(self, part: FramePart, timestamp: float) -> list[Face]:
        """The faces of a part that is all there is of its frame, in the part's pixels.

        Nobody is found, lost or given an id here: a face in doubt is left out, and waits for a
        whole frame. One that the part cuts is given, but nothing is learned from it.
        """
        seated = self._seating.seated
        known: dict[Track, Sighting] = {}
        cut: dict[Track, Sighting] = {}
        self._is_calm = True
        self._follow(part, timestamp, seated, known, cut)
        for track in seated:
            if track not in known:
                track.is_adrift, self._is_calm = True, False
        for track, sighting in cut.items():
            track.face = sighting.face
        self._see_part(part, known, timestamp)
        return self._faces(known | cut, as_seen=True)

    def _faces(self, known: dict[Track, Sighting], *, as_seen: bool) -> list[Face]:
        faces = []
        for track in self._seating.seated:
            if track in known:
                face = known[track].seen[1] if as_seen else track.face
                face.id = track.id or 0
                faces.append(face)
        return faces

    def _see_part(self, part: FramePart, known: dict[Track, Sighting], timestamp: float) -> None:
        self._lookout.note_window()
        scene = Scene(part, self._scene)
        if len(known) == len(self._seating.seated):  # Otherwise this may be past a cut.
            self._scene = scene
        if self._lost:
            self._forget(timestamp)
        self._see(known, scene, timestamp)

    def _see(self, known: dict[Track, Sighting], scene: Scene, timestamp: float) -> None:
        if self._lost:
            self._reunite(known, timestamp)
        for track, sighting in known.items():
            alone = len(known) == 1 or not any(
                _overlap(sighting.face, other.face) for other in known.values()
            )
            track.see(sighting, scene, timestamp, alone=alone)
        self._seating.pass_time(known, timestamp)

    def _begin(self, whole: FramePart, timestamp: float) -> Scene:
        image, _, shrink, self.frame_size = whole
        scene = self._scene = Scene(whole, self._scene)
        self._is_calm = True
        # A call's resolution may change under way, too.
        factor = (
            self._shrink / shrink
            if scene.follows_a_cut
            else len(image) / (self._height or len(image))
        )
        self._shrink, self._height = shrink, len(image)
        if factor != 1:
            for track in {*self._in_view, *self._lost, *self._seating.absent}:
                track.face = rescaled(track.face, factor)
        if self._lost:
            self._forget(timestamp)
        if scene.follows_a_cut:
            self._schedule.note_cut(timestamp)
            for track in (*self._in_view, *self._lost):
                track.past_a_cut = True
        return scene

    def _follow(
        self,
        part: FramePart,
        timestamp: float,
        tracks: list[Track],
        known: dict[Track, Sighting],
        cut: dict[Track, Sighting] | None = None,
    ) -> list[Sighting]:
        """Add the faces that go on as `tracks` to `known`, and return others at their places.

        Those that the part does not hold go to `cut`, as their look says nothing.
        """
        unknown = []
        for track in tracks:
            sighting, goes_on = self._sight(part, track), True
            is_held = cut is None or (sighting is not None and holds(part, sighting.seen[1]))
            if sighting and is_held and track.change(sighting) > STEADY:
                self._lookout.note_disturbance(timestamp, track)
                self._is_calm = False
                if not track.goes_on_as(sighting, timestamp):
                    # After a jump the first fit is loose, or even upside down.
                    sighting = self._sighting(part, self._finder.refit(*sighting.seen))
                    goes_on = sighting is not None and track.goes_on_as(sighting, timestamp)
            if sighting is None:
                self._is_calm = False
            elif not goes_on or self._is_crowded(track, sighting, timestamp):
                self._is_calm = False
                unknown.append(sighting)
            elif cut is not None and not holds(part, sighting.seen[1]):
                cut[track] = sighting
            else:
                known[track] = sighting
        return unknown

    def _sight(self, part: FramePart, track: Track) -> Sighting | None:
        image, window, shrink, _ = part
        last = rescaled(track.face, self._shrink / shrink, -window.x / shrink, -window.y / shrink)
        face = self._finder.follow(image, last)
        if face and (track.is_adrift or last.box.sides_to(face.box) > _CALM_SIDES):
            face = self._finder.settle(image, face)
        return self._sighting(part, face)

    def _sighting(self, part: FramePart, face: Face | None) -> Sighting | None:
        image, window, shrink, _ = part
        own = self._shrink
        return Sighting(image, face, own / shrink, window.x / own, window.y / own) if face else None

    def _is_crowded(self, track: Track, sighting: Sighting, timestamp: float) -> bool:
        """Whether the mesh may have slid onto another face."""
        if len(self._in_view) == 1 and not self._lost:
            return False
        return any(
            other is not track
            and timestamp - other.seen_at <= _SEARCH_HARD_S
            and _overlap(other.face, sighting.face)
            for other in (*self._in_view, *self._lost)
        )

    def _search(self, search: Search, timestamp: float, free: int) -> None:
        if not free:
            seated = self._seating.seated
            any_size = not all(track.liveness.has_lived() for track in seated)
            self._schedule.look_around(search, [track.face for track in seated], any_size=any_size)
            return
        lost = [t for t in self._lost if t.id is not None and timestamp - t.seen_at <= RECENT_S]
        hard = not search.is_done and any(timestamp - t.seen_at <= _SEARCH_HARD_S for t in lost)
        places, empty = [track.face for track in lost[-_PLACES_WATCHED:]], free == self._max_faces
        self._schedule.fill_seats(search, timestamp, places, hard=hard, empty=empty)

    def _note_wanted(self, known: dict[Track, Sighting], timestamp: float) -> None:
        if self._traits and self.wanted and len(known) > self._max_faces:
            for track, sighting in known.items():
                if track.born_at == timestamp or track.traits_are_due(timestamp):
                    traits = sighting.traits(self._traits)
                    track.is_wanted |= any(traits @ w > _WANTED_RESEMBLANCE for w in self.wanted)

    def _identify(
        self, unknown: list[Sighting], known: dict[Track, Sighting], scene: Scene, timestamp: float
    ) -> None:
        """Give each face the likeliest lost track, or a new one, and add it to `known`."""
        found, strangers = recalled(unknown, self._lost, timestamp)
        known.update(found)
        self._lost = [track for track in self._lost if track not in known]
        for sighting in strangers:
            known[Track(sighting, scene, timestamp, self._traits)] = sighting

    def _reunite(self, known: dict[Track, Sighting], timestamp: float) -> None:
        for young, sighting in list(known.items()):
            if old := earlier_self(young, sighting, self._lost, timestamp):
                known[old] = known.pop(young)
                self._lost.remove(old)
                self._in_view[self._in_view.index(young)] = old
                self._seating.merge(young, old)
                self.remembered -= {young.id}

    def _forget(self, timestamp: float) -> None:
        kept = kept_in_mind(self._lost, timestamp)
        if len(kept) < len(self._lost):
            self.remembered -= {track.id for track in self._lost if track not in kept}
            self._lost = kept


def _distinct(sightings: list[Sighting], faces: list[Face]) -> list[Sighting]:
    """Those that are not among `faces`, to which they are added."""
    kept = []
    for sighting in sightings:
        if not is_duplicate(sighting.face, faces):
            faces.append(sighting.face)
            kept.append(sighting)
    return kept


def _overlap(face: Face, other: Face) -> bool:
    return face is not other and face.box.overlap(other.box) > _CROWDED_OVERLAP
