"""Faces that were lost: which are kept in mind, and which of them a face in view is."""

from risorius.faces.track import RECENT_S, Sighting, Track

MEMORY_S = 600.0  # A face lost for no longer than this can get its id back.
_MAX_LOST = 64
_HALF_HIDDEN_S, _YOUNG_S = 1.0, 4.0


def recalled(
    unknown: list[Sighting], lost: list[Track], timestamp: float
) -> tuple[dict[Track, Sighting], list[Sighting]]:
    """The likeliest lost track for each face, and the faces that have none."""
    pairs = [
        (mismatch, number, place)
        for number, sighting in enumerate(unknown)
        for place, track in enumerate(lost)
        if (mismatch := track.mismatch(sighting, timestamp)) is not None
    ]
    found, waiting = {}, dict(enumerate(unknown))
    for _, number, place in sorted(pairs):
        if number in waiting and lost[place] not in found:
            found[lost[place]] = waiting.pop(number)
    return found, list(waiting.values())


def earlier_self(
    young: Track, sighting: Sighting, lost: list[Track], timestamp: float
) -> Track | None:
    """A face that came back half hidden was taken for new; in full view it can be told."""
    by_traits = young.traits_are_due(timestamp)
    if timestamp - young.born_at > (_YOUNG_S if by_traits else _HALF_HIDDEN_S):
        return None
    oldest = young.born_at - (MEMORY_S if by_traits else RECENT_S)
    before = (t for t in lost if t.id is not None and oldest <= t.seen_at < young.born_at)
    return next((t for t in before if t.is_surely(sighting, by_traits=by_traits)), None)


def kept_in_mind(lost: list[Track], timestamp: float) -> list[Track]:
    kept = [t for t in lost if timestamp - t.seen_at <= (RECENT_S if t.id is None else MEMORY_S)]
    if len(kept) > _MAX_LOST:  # Those who were measured longest matter most.
        kept = sorted(kept, key=lambda track: track.measured_s)[-_MAX_LOST:]
    return kept
