"""Parts of a frame. While every face is being followed, only the part around them is needed."""

from typing import NamedTuple

from risorius.arrays import Image


class FrameWindow(NamedTuple):
    """In the pixels of the whole, upright frame."""

    x: int
    y: int
    width: int
    height: int


class FramePart(NamedTuple):
    """`image` shows `window` of a frame of `frame_size`, `shrink` times smaller."""

    image: Image
    window: FrameWindow
    shrink: int
    frame_size: tuple[int, int]

    @classmethod
    def whole(cls, image: Image, shrink: int = 1) -> "FramePart":
        size = image.shape[1] * shrink, len(image) * shrink
        return cls(image, FrameWindow(0, 0, *size), shrink, size)

    def cut(self, window: FrameWindow) -> "FramePart":
        """A window that lies within this one, without a copy."""
        image, own, shrink, frame_size = self
        left, top = (window.x - own.x) // shrink, (window.y - own.y) // shrink
        image = image[top : top + window.height // shrink, left : left + window.width // shrink]
        return FramePart(image, window, shrink, frame_size)


class LazyPicture:
    """A picture that is decoded only as far as it is looked at.

    A part has the very pixels that the whole has there. The `shrink` that is asked for is 8, 4, 2
    or 1, and is granted only as far as that saves time.
    """

    size: tuple[int, int]  # Width and height, upright.
    encoded: bytes | None = None  # The whole of it, if it came as a file.

    def whole(self) -> Image:
        raise NotImplementedError

    def shrunk(self, shrink: int) -> FramePart:
        return FramePart.whole(self.whole())

    def part(self, window: FrameWindow, shrink: int) -> FramePart:
        """The window's corner and sides are multiples of 16 times `shrink`, or end at an edge."""
        return self.shrunk(shrink).cut(window)


class ArrayPicture(LazyPicture):
    def __init__(self, image: Image) -> None:
        self._image, self.size = image, (image.shape[1], len(image))

    def whole(self) -> Image:
        return self._image


Picture = Image | bytes | bytearray | memoryview | LazyPicture
