from pathlib import Path

import cv2
import pandas as pd
import pytest

import risorius
from risorius.aus import AU_NAMES
from risorius.decode import read_video
from risorius_training.default_model import renders
from toy_head import toy_head

RESTING, SMILING = 3, 51


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """The public sets and their labels, all cut from the sample clip, and the toy head."""
    data = tmp_path_factory.mktemp("data")
    frames = [frame.image[40:440, 120:520] for frame in read_video(risorius.SAMPLE_CLIP)]
    truth = pd.read_csv(Path(__file__).parents[1] / "data" / "sample_labels.csv")
    truth = truth.reindex(columns=list(AU_NAMES), fill_value=0).assign(
        split="train", hidden="", blurred=0, valence=truth["AU12"] / 5, arousal=truth["AU02"] / 5
    )
    truth["expression"] = (truth["AU12"] > 1).map({True: "happiness", False: "neutral"})
    truth["second_expression"] = ""
    photos = {f"fairface/train/{n}.jpg": n for n in range(0, len(frames), 6)}
    for person in 1, 2, 4, 8:
        photos[f"london/neutral_front/{person:03}_03.jpg"] = RESTING + person
        photos[f"london/smiling_front/{person:03}_08.jpg"] = SMILING
    for name, frame in photos.items():
        (data / name).parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(data / name, frames[frame])
    for name in "pedfe/1.mp4", "pedfe/3.mp4", "grid/a.mpg":
        (data / name).parent.mkdir(exist_ok=True)
        codec = cv2.VideoWriter.fourcc(*("PIM1" if name.endswith("mpg") else "mp4v"))
        writer = cv2.VideoWriter(data / name, codec, 30, (400, 400))
        for frame in frames[30:45]:
            writer.write(frame)
        writer.release()
    (data / "pedfe" / "index.csv").write_text(
        "path,subject,expression,recognised_percent,rated_intensity\n"
        "1.mp4,1,happiness,90,5\n3.mp4,3,happiness,80,4\n"
    )
    (data / "labels").mkdir()
    tables = {
        "fairface": truth[::12].assign(path=lambda own: [f"train/{n}.jpg" for n in own.index]),
        "london": truth.loc[[SMILING]].assign(path="smiling_front/001_08.jpg"),
        "pedfe": truth.loc[[40, 40]].assign(path=["1.mp4", "3.mp4"], frame=10),
    }
    for name, table in tables.items():
        table.to_csv(data / "labels" / f"{name}.csv", index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(renders, "load_head", lambda folder: toy_head())
        patch.setenv("LOKY_MAX_CPU_COUNT", "1")
        yield data
