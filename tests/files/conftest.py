import os

import cv2
import pytest

from risorius.files.batch import crew
from risorius.files.batch.task import attempt


@pytest.fixture
def isolated(tmp_path, monkeypatch):
    """For commands that run in this process."""
    monkeypatch.chdir(tmp_path)
    before = os.environ.copy()
    yield
    os.environ.clear()
    os.environ.update(before)


@pytest.fixture
def in_process(monkeypatch):
    """Spares starting workers, and gives the names of the tasks that they would have had."""
    names = []

    def counted(task, *progress):
        names.append(task.name)
        return attempt(task, *progress)

    def run_locally(tasks, workers):
        yield from enumerate(map(counted, tasks))

    monkeypatch.setattr(crew, "attempt", counted)
    monkeypatch.setattr(crew, "run_locally", run_locally)
    return names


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
