"""Encoded pictures, video files and cameras, as upright BGR arrays."""

from risorius.decode.pictures import MAX_PIXELS, PICTURE_SUFFIXES, decode_picture, decode_shrunk
from risorius.decode.video import VIDEO_SUFFIXES, Frame, probe_video, read_camera, read_video

__all__ = [
    "MAX_PIXELS",
    "PICTURE_SUFFIXES",
    "VIDEO_SUFFIXES",
    "Frame",
    "decode_picture",
    "decode_shrunk",
    "probe_video",
    "read_camera",
    "read_video",
]
