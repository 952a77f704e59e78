"""Runs in the environment that holds mediapipe 0.10.21: pickled calls in, pickled answers out."""

import os
import pickle
import sys
import time

import cv2
import mediapipe
import numpy as np


def open_mesh(*, still, max_faces=1):
    return mediapipe.solutions.face_mesh.FaceMesh(
        static_image_mode=still, max_num_faces=max_faces, refine_landmarks=True
    )


def decode(data):
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)


def find_faces(mesh, bgr):
    return mesh.process(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)).multi_face_landmarks or []


def time_pictures(warm_up, pictures, still, max_faces):
    """CPU seconds, of all threads, and the number of faces found."""
    with open_mesh(still=still, max_faces=max_faces) as mesh:
        for data in warm_up:
            find_faces(mesh, decode(data))
        started = time.process_time()
        faces = sum(len(find_faces(mesh, decode(data))) for data in pictures)
        return time.process_time() - started, faces


def time_video(path):
    with open_mesh(still=False) as mesh:
        find_faces(mesh, cv2.VideoCapture(path).read()[1])
        started, faces = time.process_time(), 0
        video = cv2.VideoCapture(path)
        while (bgr := video.read()[1]) is not None:
            faces += len(find_faces(mesh, bgr))
        return time.process_time() - started, faces


def landmarks(paths):
    """For each photo, the x and y of its face's points in pixels, or None."""
    found = []
    with open_mesh(still=True) as mesh:
        for path in paths:
            bgr = decode(np.fromfile(path, np.uint8))
            height, width = bgr.shape[:2]
            faces = find_faces(mesh, bgr)
            points = [(p.x * width, p.y * height) for p in faces[0].landmark] if faces else None
            found.append(points)
    return found


def version():
    return mediapipe.__version__


def main():
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    cv2.setNumThreads(1)
    while sys.stdin.buffer.peek(1):
        name, arguments = pickle.load(sys.stdin.buffer)
        pickle.dump(globals()[name](*arguments), answers)
        answers.flush()


if __name__ == "__main__":
    main()
