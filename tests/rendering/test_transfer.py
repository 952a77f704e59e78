import cv2
import numpy as np
import pytest

import risorius
from portraits import head
from risorius.decode import read_video
from risorius.faces.points import IBUG_68
from risorius_training.rendering.studio import SIZE
from risorius_training.rendering.transfer import CloseUp, transfer


@pytest.fixture(scope="module")
def faces(analyzer):
    """The sample's actor at rest and smiling, and somebody else."""
    frames = [frame.image for frame in read_video(risorius.SAMPLE_CLIP, end_s=2)]
    pictures = [frames[at][:440, 100:540] for at in (3, 51)]
    pictures.append(cv2.copyMakeBorder(head("hopper"), 0, 0, 15, 15, cv2.BORDER_REPLICATE))
    close_ups = []
    for picture in (cv2.resize(picture, (SIZE, SIZE)) for picture in pictures):
        [face] = analyzer.analyze(picture, outputs="landmarks")["faces"]
        close_ups.append(CloseUp(picture, np.float32(face["landmarks"])[IBUG_68, :2]))
    return close_ups


def test_a_smile_appears_on_the_host_and_its_surroundings_stay(analyzer, faces):
    calm, smiling, host = faces
    still, moved = (transfer(calm, face, host).picture for face in (calm, smiling))
    before, after = (analyzer.analyze(picture)["faces"][0]["aus"] for picture in (still, moved))
    assert after["AU12"] > before["AU12"] + 1.5
    assert np.abs(moved[:20].astype(int) - host.picture[:20]).mean() < 5


def test_no_movement_leaves_the_hosts_shape(faces):
    calm, _, host = faces
    outline = transfer(calm, calm, host).outline
    np.testing.assert_allclose(outline[:36], host.outline[:36], atol=0.01)
