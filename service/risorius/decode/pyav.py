"""What only newer releases of PyAV have. 15.1 is the last for macOS 13 on Apple silicon."""

from typing import Any

import av
from av.sidedata.sidedata import SideDataContainer
from av.stream import Stream
from av.video.frame import VideoFrame
from av.video.reformatter import Colorspace, VideoReformatter
from av.video.stream import VideoStream

_RELEASE = int(av.__version__.partition(".")[0])


def to_bgr(reformatter: VideoReformatter, frame: VideoFrame) -> VideoFrame:
    """By the frame's own matrix and range, on the calling thread."""
    if _RELEASE >= 17:
        return reformatter.reformat(frame, format="bgr24", threads=1)
    # These heed neither unless another matrix is asked for, although BGR has none.
    return reformatter.reformat(
        frame, format="bgr24", src_color_range=frame.color_range, dst_colorspace=Colorspace.FCC
    )


def display_matrix(frame: VideoFrame) -> bytes | None:
    """In older releases, `frame.side_data` keeps a frame alive until garbage is collected."""
    found = frame.side_data if _RELEASE >= 19 else SideDataContainer(frame)  # type: ignore[call-arg]
    matrix = found.get("DISPLAYMATRIX")
    return None if matrix is None else bytes(matrix)


def leave_unread(stream: Stream) -> None:
    """Only saves time."""
    if _RELEASE >= 18:
        stream.discard = av.stream.Discard.all


def last_index_entry(stream: VideoStream) -> Any:
    """None if there is no index, or none that we can see."""
    entries = getattr(stream, "index_entries", ())
    return entries[len(entries) - 1] if len(entries) else None


def transfer_curve(frame: VideoFrame, stream: VideoStream) -> int:
    """As numbered by ITU-T H.273."""
    return (frame if _RELEASE >= 17 else stream.codec_context).color_trc


def shown_at(frame: VideoFrame, stream: VideoStream) -> int | None:
    """In the stream's ticks. AVI stores only the order of decoding, so its `pts` is made up."""
    if hasattr(frame, "best_effort_timestamp"):
        return frame.best_effort_timestamp
    return frame.dts if frame.pts is None or stream.container.format.name == "avi" else frame.pts
