"""Encoded pictures, video files and cameras, as upright BGR arrays."""

from typing import TYPE_CHECKING

from risorius.decode.headers import MAX_PIXELS, PictureHeader, read_header
from risorius.decode.suffixes import PICTURE_SUFFIXES, VIDEO_SUFFIXES
from risorius.lazy import on_first_use

if TYPE_CHECKING:
    from risorius.decode.camera import read_camera
    from risorius.decode.network import network_frames, read_network_camera
    from risorius.decode.pictures import decode_picture
    from risorius.decode.timing import Frame
    from risorius.decode.video import probe_video, read_pipe, read_video, read_video_lazily
    from risorius.decode.window import LazyPicture

__all__ = [
    "MAX_PIXELS",
    "PICTURE_SUFFIXES",
    "VIDEO_SUFFIXES",
    "Frame",
    "LazyPicture",
    "PictureHeader",
    "decode_picture",
    "network_frames",
    "probe_video",
    "read_camera",
    "read_header",
    "read_network_camera",
    "read_pipe",
    "read_video",
    "read_video_lazily",
]

# Imported on first use: the service's front process reads headers, and should load no decoder.
_HOMES = {
    "Frame": "timing",
    "LazyPicture": "window",
    "decode_picture": "pictures",
    "network_frames": "network",
    "probe_video": "video",
    "read_camera": "camera",
    "read_network_camera": "network",
    "read_pipe": "video",
    "read_video": "video",
    "read_video_lazily": "video",
}
__getattr__ = on_first_use(__name__, _HOMES)
