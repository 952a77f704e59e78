"""When and where a sequence is searched for faces that are not yet followed."""

import math
from collections.abc import Callable
from functools import cached_property
from itertools import islice

from risorius.arrays import Image
from risorius.faces import views
from risorius.faces.face import Face
from risorius.faces.finder import FaceFinder, size_of
from risorius.faces.shrinking import rescaled
from risorius.faces.track import Sighting

_MIN_RIVAL_PRESENCE = 15.0
_MAX_IN_VIEW = 100  # Bounds the work on a crowd.
_EVERY_S = 0.25
_EVERY_FRAMES = 8
_SWEEP_EVERY_S = 2.0  # At most, however many cuts there are.
_STEPS_A_ROUND = 8  # Between sweeps, each search takes this share of the tiles in turn.
_LIVE_VIEWS = 6
_RIVAL_SIZE = 0.5  # Once every seat is taken, faces are looked for down to this share of theirs.


class Canvas:
    """A frame that is `shrink` times smaller than its source, which is decoded only if needed."""

    def __init__(self, image: Image, shrink: int, source: Callable[[], Image] | None) -> None:
        self.image, self.size = image, size_of(image)
        self.zoom = shrink if source else 1
        self.full_size = self.size[0] * self.zoom, self.size[1] * self.zoom
        self._source = source

    @cached_property
    def full(self) -> Image:
        return self._source() if self._source and self.zoom > 1 else self.image


class Search:
    """One frame's search. It stops once it has the `wanted` number of new faces."""

    def __init__(self, finder: FaceFinder, canvas: Canvas, faces: list[Face], wanted: int) -> None:
        self.canvas = canvas
        self.faces = faces  # All that are known to be in view.
        self.found: list[Sighting] = []
        self._finder = finder
        self._wanted = wanted

    @property
    def is_done(self) -> bool:
        return len(self.found) >= self._wanted

    def look(
        self, chosen: list[views.DetectorView], *, closely: bool = False, hasty: bool = False
    ) -> None:
        """Views of the frame or, `closely`, of its source. Once done, only clear faces count."""
        if not chosen:
            return
        image, zoom = (self.canvas.full, self.canvas.zoom) if closely else (self.canvas.image, 1)
        known = self.faces if zoom == 1 else [rescaled(face, zoom) for face in self.faces]
        found = self._finder.search(image, chosen, known, lambda: hasty or self.is_done)
        for face in islice(found, max(_MAX_IN_VIEW - len(known), 0)):
            if not self.is_done or face.presence > _MIN_RIVAL_PRESENCE:
                self.found.append(Sighting(image, face, zoom))
                self.faces.append(self.found[-1].face)

    def has_upright_face(self) -> bool:
        return any(math.cos(face.square.angle) > 0.7 for face in self.faces)


class SearchSchedule:
    """Spreads the dear views over frames. A sweep, at the start and after a cut, takes them all.

    It does so at once or, if `live`, a few in each frame.
    """

    def __init__(self, *, live: bool) -> None:
        self._live = live
        self._backlog: list[views.DetectorView] = []
        self._searched_at = self._swept_at = -math.inf
        self._frames_unsearched = 0
        self._sweep_is_due = True
        self._turn = 0

    def note_cut(self, timestamp: float) -> None:
        self._searched_at = -math.inf
        self._sweep_is_due |= timestamp - self._swept_at >= _SWEEP_EVERY_S

    def fill_seats(
        self, search: Search, timestamp: float, lost: list[Face], *, hard: bool, empty: bool
    ) -> None:
        """Every few frames, or at once if `hard`; a glance each frame while all seats are `empty`.

        `lost` are last sightings, to look around.
        """
        size = search.canvas.size
        self._frames_unsearched += 1
        is_due = (
            timestamp - self._searched_at >= _EVERY_S or self._frames_unsearched >= _EVERY_FRAMES
        )
        if not is_due and not hard:
            search.look([views.near(size)] if empty else [], hasty=True)
            self._catch_up(search)
            return
        search.look([views.near(size)])
        if search.is_done:  # Whoever else is there should be known of.
            search.look(views.down_to(size, _rival_side(search.faces))[1:])
        else:
            search.look([views.far(size)])
        if not search.faces:
            search.look([views.close_up(size)])
        if not search.is_done:
            search.look([view for face in lost for view in views.around(face.square, size)])
        if is_due:
            self._searched_at, self._frames_unsearched = timestamp, 0
            if self._sweep_is_due:
                self._sweep(search, timestamp)
            elif not search.is_done and not self._backlog:
                self._take_turn(search)
        self._catch_up(search)

    def look_around(self, search: Search, seated: list[Face], *, any_size: bool) -> None:
        """For faces beside those that fill the seats."""
        canvas, least = search.canvas, 0.0 if any_size else _rival_side(seated)
        search.look(views.down_to(canvas.size, least)[-1:])
        tiles = views.tiles(canvas.full_size) if any_size else _rival_tiles(search)
        self._turn += 1
        search.look(self._share(tiles, len(tiles)), closely=True)

    def _sweep(self, search: Search, timestamp: float) -> None:
        is_first = self._swept_at == -math.inf
        self._sweep_is_due, self._swept_at = False, timestamp
        canvas = search.canvas
        if self._live:
            size = canvas.full_size
            self._backlog = views.tiles(size) + views.turned(size) + _close_tiles(search)
            return
        tiles = _rival_tiles(search) if search.is_done else views.tiles(canvas.full_size)
        search.look(tiles, closely=True)
        if not search.is_done:
            search.look(views.turned(canvas.size))
        if not search.is_done:
            search.look(_close_tiles(search), closely=True)
        if is_first and not search.is_done and not search.has_upright_face():
            search.look(views.turned_tiles(canvas.full_size), closely=True)

    def _catch_up(self, search: Search) -> None:
        if search.is_done:
            self._backlog = []
        search.look(self._backlog[:_LIVE_VIEWS], closely=True)
        del self._backlog[:_LIVE_VIEWS]

    def _take_turn(self, search: Search) -> None:
        size = search.canvas.full_size
        tiles, rarer = views.tiles(size), views.turned(size) + _close_tiles(search)
        if not search.has_upright_face():
            rarer += views.turned_tiles(size)
        self._turn += 1
        search.look(self._share(tiles, len(tiles)) + self._share(rarer, len(tiles)), closely=True)

    def _share(self, choices: list[views.DetectorView], n_tiles: int) -> list[views.DetectorView]:
        count = min(max(math.ceil(n_tiles / _STEPS_A_ROUND), 1), len(choices))
        return [choices[(self._turn * count + i) % len(choices)] for i in range(count)]


def _rival_side(faces: list[Face]) -> float:
    return _RIVAL_SIZE * max(face.box.side for face in faces)


def _close_tiles(search: Search) -> list[views.DetectorView]:
    """Where one face is small, others are likely to be."""
    canvas = search.canvas
    side = min((face.box.side for face in search.faces), default=0.0)
    is_near = views.is_near(canvas.size, side)
    return [] if is_near else views.close_tiles(canvas.full_size, side * canvas.zoom)


def _rival_tiles(search: Search) -> list[views.DetectorView]:
    """Someone who is alone and near the camera is not worth the cost."""
    canvas, faces = search.canvas, search.faces
    if len(faces) == 1 and views.is_near(canvas.size, faces[0].box.side):
        return []
    return views.tiles(canvas.full_size, _rival_side(faces) * canvas.zoom)
