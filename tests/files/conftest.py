import cv2
import pytest


@pytest.fixture(scope="session")
def write_video():
    def write(path, pictures, fps=10):
        path.parent.mkdir(parents=True, exist_ok=True)
        size = pictures[0].shape[1::-1]
        writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), fps, size)
        for picture in pictures:
            writer.write(picture)
        writer.release()
        return path

    return write
