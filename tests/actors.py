"""Our two rendered people side by side, as pictures and as clips."""

import av
import cv2
import numpy as np

from portraits import acting, render

FPS = 10


def stage(left, right):
    """Each is None, "actor", or the larger second person: "sitter" at rest, "smiler" smiling."""
    picture = np.full((200, 352, 3), 128, np.uint8)
    for x, name in ((0, left), (176, right)):
        if name == "actor":
            picture[:, x + 13 : x + 163] = acting(count=1)[0]
        elif name:
            face = render({"sitter": "rest", "smiler": "left_smile"}[name])
            # The two have the same bones and skin, so this one is made broader and darker.
            broad = cv2.resize(face, (240, 200), interpolation=cv2.INTER_AREA)
            picture[:, x : x + 176] = 255 * (broad[:, 32:208] / 255) ** 2
    return picture


def hall(number=0, zoom=1):
    """A frame of the actor, small in a wide picture and moving slowly to the right."""
    matrix = zoom * np.array([[1.0, 0, 300 + 2 * number], [0, 1, 80]])
    size, grey = (640 * zoom, 360 * zoom), (128, 128, 128)
    return cv2.warpAffine(acting()[number], matrix, size, flags=cv2.INTER_CUBIC, borderValue=grey)


def write_clip(path, *scenes):
    """Each scene is who is on the left and on the right, and for how many seconds."""
    with av.open(path, "w") as container:
        stream = container.add_stream(
            "libx264", FPS, {"preset": "ultrafast", "crf": "16", "g": "10"}
        )
        stream.codec_context.width, stream.codec_context.height, stream.codec_context.pix_fmt = (
            352,
            200,
            "yuv420p",
        )
        for left, right, seconds in scenes:
            picture = stage(left, right)
            for _ in range(round(seconds * FPS)):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
        container.mux(stream.encode())
    return path
