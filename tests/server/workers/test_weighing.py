import cv2
import numpy as np

from risorius.decode import MAX_PIXELS
from risorius.server.workers.weighing import HEAVY_FRAME_S, FrameScales


def jpeg(width, height, *options):
    return cv2.imencode(".jpg", np.zeros((height, width), np.uint8), options)[1].tobytes()


def test_frames_that_resemble_a_light_one_are_weighed_if_they_could_be_heavy():
    light, layered = jpeg(1920, 1080), jpeg(1920, 1080, cv2.IMWRITE_JPEG_PROGRESSIVE, 1)
    many_scans = layered[:-2] + layered[layered.rindex(b"\xff\xda") : -2] * 80 + layered[-2:]
    frames = light, light, jpeg(8000, 6000), light, light + bytes(10**7), layered, many_scans
    scales = FrameScales(MAX_PIXELS)
    heavy = [scales.weigh(frame).seconds > HEAVY_FRAME_S for frame in frames]
    assert heavy == [False, False, True, False, True, False, True]
