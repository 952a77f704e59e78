"""Two real faces from the sample data of packages, our renders, and scenes composed of them."""

from functools import cache
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from matplotlib.cbook import get_sample_data
from skimage.data import astronaut

import risorius
from risorius.decode import read_video

HEAD_WIDTH, HEAD_HEIGHT = 120, 150
_OVAL = cv2.ellipse(np.zeros((150, 120), np.uint8), (60, 75), (58, 74), 0, 0, 360, 1, -1) > 0


@cache
def head(name):
    if name == "collins":
        picture = astronaut()[20:200, 152:296, ::-1]
    else:
        picture = cv2.imread(get_sample_data("grace_hopper.jpg", asfileobj=False))[30:360, 130:394]
    return cv2.resize(picture, (HEAD_WIDTH, HEAD_HEIGHT), interpolation=cv2.INTER_AREA)


def scene(*people, width=480, height=240):
    """Each of `people` is a name and the x of the head's centre; later ones stand in front."""
    picture = np.full((height, width, 3), (120, 110, 100), np.uint8)
    top = (height - HEAD_HEIGHT) // 2
    for name, x in people:
        left = x - HEAD_WIDTH // 2
        picture[top : top + HEAD_HEIGHT, left : left + HEAD_WIDTH][_OVAL] = head(name)[_OVAL]
    return picture


@cache
def render(name):
    return cv2.imread(str(Path(__file__).parent / "data" / "renders" / f"{name}.jpg"))


@cache
def acting(start=0, count=40, step=2):
    """The rendered actor of the sample clip, 150 pixels wide and 200 high."""
    frames = islice(read_video(risorius.SAMPLE_CLIP), start, start + count * step, step)
    return [cv2.pyrDown(frame.image[:400, 170:470]) for frame in frames]


def beside(actor, background):
    """`background` with a frame of `acting` on its left."""
    picture = background.copy()
    picture[20:220, 10:160] = actor
    return picture
