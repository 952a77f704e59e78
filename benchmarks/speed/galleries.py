"""Many faces in a frame. MediaPipe finds none so small, so the measure is our own lone face."""

from functools import partial

from benchmarks.service import running_service
from benchmarks.speed import contestants
from benchmarks.speed.contestants import beside, take_turns, warm_analyzer
from benchmarks.speed.films import filmed

_SIZES = {"1080p": (1920, 1080), "4K": (3840, 2160)}
_INTERFACES = "Python", "WebSocket", "Video to CSV", "Photo, Python", "Photo, REST"
_PHOTOS = 2


def galleries(media, oracle):
    """A ratio of 1 means that each face costs what a lone one does at 640x480."""
    footage = media.second
    yield "Gallery: ms a face (ratio)", *_INTERFACES, "Fewest found"
    with running_service() as service:
        lone = _each_interface(service, footage.one_face(640, 480)[0], [""], photos=20)
        for side, name in ((5, "1080p"), (7, "1080p"), (7, "4K")):
            spent = _each_interface(service, footage.gallery(side, *_SIZES[name]), [""])
            cells = (
                beside(ms / side**2, lone_ms)
                for [(ms, _)], [(lone_ms, _)] in zip(spent, lone, strict=True)
            )
            yield f"{side**2} faces, {name}", *cells, f"{min(n for [(_, n)] in spent):.1f}"


def gallery_outputs(media, oracle):
    """25 faces at 1080p. The ratio is to AUs alone."""
    choices = {"AUs": "", **{f"+ {name}": name for name in ("events", "blendshapes", "transform")}}
    choices["All"] = ",".join(warm_analyzer().outputs)
    with running_service() as service:
        clip = media.second.gallery(5, *_SIZES["1080p"])
        spent = _each_interface(service, clip, choices.values(), photos=0)
    yield "Outputs: ms a frame (ratio)", *_INTERFACES[: len(spent)]
    for number, name in enumerate(choices):
        yield name, *(beside(column[number, 0], column[0, 0]) for column in spent)


def _each_interface(service, clip, choices, photos=_PHOTOS):
    analyzer, stills = warm_analyzer(), clip.as_photos(photos)
    with filmed([clip], 2 * clip.frames) as [film]:
        columns = [
            (clip, partial(contestants.python, analyzer)),
            (clip, partial(contestants.websocket, service)),
            (film, partial(contestants.video, analyzer)),
            (stills, partial(contestants.python, analyzer)),
            (stills, partial(contestants.rest, service)),
        ]
        return [
            take_turns([given], *(partial(side, outputs=outputs) for outputs in choices))
            for given, side in columns
            if given.frames
        ]
