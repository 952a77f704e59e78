"""`risorius stream`: a video or a camera, sent to a running service."""

import json
import os
import sys
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from risorius.cli.flags import End, Start, flag, seconds
from risorius.errors import BadOption, BadVideo
from risorius.options import parse_face

if TYPE_CHECKING:
    from risorius.client import RemoteStream
    from risorius.client.lsl import LslSink
    from risorius.client.streaming import TimedPicture
    from risorius.client.view import TerminalView
    from risorius.client.vmc import VmcSink
    from risorius.files.sources import Shot
    from risorius.protocol import Reply


def stream(
    input: Annotated[
        str,
        typer.Argument(
            metavar="INPUT",
            help="A video, a picture, a folder of frames, `camera` (or `camera:1`), an rtsp:// or "
            "http:// camera, `-` for a pipe, or `sample`.",
        ),
    ],
    url: Annotated[
        str, typer.Option(envvar="RISORIUS_URL", metavar="URL", help="The service's address.")
    ] = "http://127.0.0.1:8000",
    mode: Annotated[
        Literal["live", "lossless"] | None,
        flag("By default, live for a camera or a pipe, and lossless for a file."),
    ] = None,
    outputs: Annotated[
        list[str] | None,
        flag(
            "Comma-separated: sides, landmarks, gaze, coefficients, affect, expression, "
            "blendshapes, transform, events.",
            metavar="NAMES",
        ),
    ] = None,
    max_faces: Annotated[int | None, flag("The most faces to follow; by default, 1.")] = None,
    fps: Annotated[
        float | None, flag("Send at most this many frames a second; a folder's rate (30).")
    ] = None,
    start: Start = "0",
    end: End = None,
    calibration: Annotated[
        str | None, flag("`auto` learns the resting face as it goes.", metavar="off|neutral|auto")
    ] = None,
    calibrate: Annotated[
        float | None, flag("The face rests for its first seconds.", metavar="SECONDS")
    ] = None,
    baseline: Annotated[
        Path | None, flag("The person at rest: a photo or a saved baseline.", metavar="FILE")
    ] = None,
    baseline_face: Annotated[
        str | None,
        flag("Whose the baseline is: left, right, middle, an id...", metavar="FACE"),
    ] = None,
    smoothing: Annotated[bool | None, flag("Steady the values over time (the default).")] = None,
    jpeg_quality: Annotated[
        int | None, flag("Send frames as JPEG, 1 to 100. By default only live ones are, at 90.")
    ] = None,
    realtime: Annotated[
        bool | None,
        flag("Play a file at its own speed; the default when live, watched or sent on."),
    ] = None,
    vmc: Annotated[
        str | None,
        flag("Drive an avatar program by VMC over OSC, usually on 39539.", metavar="[HOST:]PORT"),
    ] = None,
    vmc_names: Annotated[
        Literal["arkit", "perfect-sync", "vrm"],
        typer.Option(help="As jawOpen, as JawOpen, or as the presets of any VRM avatar."),
    ] = "arkit",
    lsl: Annotated[
        str | None, flag("Publish a Lab Streaming Layer stream of this name.", metavar="NAME")
    ] = None,
    as_json: Annotated[bool, flag("Print JSON lines on a terminal too.", "--json")] = False,
) -> None:
    """Send a video or a camera to a running service.

    Prints one JSON line for each frame or, on a terminal, shows the Action Units as bars. The exit
    status is 1 if a frame got an error. An API key is read from RISORIUS_API_KEY.
    """
    from risorius.client import Client
    from risorius.client.lsl import LslSink
    from risorius.client.view import TerminalView
    from risorius.client.vmc import VmcSink
    from risorius.files.sources import Span, find_sources, read_source

    if vmc is not None and (max_faces or 1) > 1:
        raise BadOption("--vmc drives one avatar, so it follows one face; leave out --max-faces")
    if baseline_face is not None and baseline is None:
        raise BadOption("--baseline-face says whose the baseline is, but there is no --baseline")
    needed = ["blendshapes"] * (vmc is not None) + ["events"] * (lsl is not None)
    source, *others = find_sources([input], sequence=True)
    if others:
        raise BadOption(f"{input} holds several videos or folders; a stream is one sequence")
    shots = read_source(source, Span(fps, seconds(start), None if end is None else seconds(end)))
    asked = {
        "mode": mode or ("live" if source.kind == "camera" else None),
        "outputs": [*(outputs or ()), *needed] or None,
        "max_faces": max_faces,
        "calibration": calibration,
        "smoothing": smoothing,
    }
    options: dict[str, Any] = {name: value for name, value in asked.items() if value is not None}
    watched, view = sys.stdout.isatty() and not as_json, TerminalView(source.name)
    client = Client(url, api_key=os.environ.get("RISORIUS_API_KEY"), jpeg_quality=jpeg_quality)
    with client, client.stream(**options) as connection, ExitStack() as stack:
        _calibrate(connection, baseline, baseline_face, calibrate)
        sinks: list[VmcSink | LslSink] = []
        if vmc is not None:
            sinks.append(stack.enter_context(closing(VmcSink(vmc, vmc_names))))
        if lsl is not None:
            sinks.append(stack.enter_context(closing(LslSink(lsl, connection.ready))))
        if realtime is None:
            is_live = connection.ready["mode"] == "live"
            realtime = source.kind != "camera" and (watched or is_live or bool(sinks))
        replies = _exchange(connection, _frames(shots, source.name, paced=realtime), sinks)
        (_draw if watched else _print)(replies, view)
    if view.counts["error"]:
        sys.exit(f"error: {source.name}: {view.summary()}")


def _calibrate(
    connection: "RemoteStream", path: Path | None, whose: str | None, duration_s: float | None
) -> None:
    face = None if whose is None else parse_face(whose)
    if path and path.suffix.lower() == ".json":
        from risorius.pipeline.baseline import Baseline

        connection.set_baseline(Baseline.load(path), face)
    elif path:
        connection.resting_photo(path.read_bytes(), face)
    if duration_s is not None:
        connection.calibrate(duration_s)


def _frames(shots: Iterable["Shot"], name: str, *, paced: bool) -> Iterator["TimedPicture"]:
    zero = None
    try:
        for shot in shots:
            if isinstance(shot.content, OSError):
                raise shot.content
            if paced:
                zero = time.perf_counter() - shot.timestamp if zero is None else zero
                time.sleep(max(zero + shot.timestamp - time.perf_counter(), 0))
            yield shot.content, shot.timestamp
    except BadVideo as error:
        raise BadVideo(f"{name}: {error}") from None


def _exchange(
    connection: "RemoteStream", frames: Iterable["TimedPicture"], sinks: list["VmcSink | LslSink"]
) -> Iterator["Reply"]:
    read_at: deque[float] = deque()

    def timed() -> Iterator["TimedPicture"]:
        for frame in frames:
            read_at.append(time.perf_counter())
            yield frame

    for reply in connection.map(timed()):
        taken = read_at.popleft()
        if reply["type"] == "result":
            for sink in sinks:
                sink.send(reply, time.perf_counter() - taken)
        yield reply


def _print(replies: Iterable["Reply"], view: "TerminalView") -> None:
    told = {"no_face"}
    for reply in replies:
        view.add(reply)
        print(json.dumps(reply), flush=True)
        for notice in reply.get("notices", ()) if reply["type"] == "result" else ():
            if notice["code"] not in told:
                told.add(notice["code"])
                print(f"note: frame {reply['frame']}: {notice['message']}", file=sys.stderr)


def _draw(replies: Iterable["Reply"], view: "TerminalView") -> None:
    from rich.live import Live

    with Live(view, refresh_per_second=15):
        for reply in replies:
            view.add(reply)
