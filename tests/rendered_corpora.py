"""Small corpora in each supported layout, made of frames of the rendered sample clip.

The clip shows one person. Its frames are dealt out to four made-up ones.
"""

import csv
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from risorius import SAMPLE_CLIP
from risorius.decode import read_video

AUS = (6, 12, 25)
TARGETS = [f"AU{au:02}" for au in AUS]
N_PEOPLE, N_FRAMES = 4, 12


@cache
def people():
    """For each person, a list of (picture, {AU number: whole intensity})."""
    with (Path(__file__).parent / "data" / "sample_labels.csv").open() as file:
        labels = [
            {au: round(float(row[f"AU{au:02}"])) for au in AUS} for row in csv.DictReader(file)
        ]
    chosen = set(np.linspace(0, len(labels) - 1, N_PEOPLE * N_FRAMES).astype(int))
    shots = [
        (cv2.resize(frame.image, (320, 240), interpolation=cv2.INTER_AREA), labels[frame.index])
        for frame in read_video(SAMPLE_CLIP)
        if frame.index in chosen
    ]
    return [shots[person::N_PEOPLE] for person in range(N_PEOPLE)]


def true_labels():
    return np.array([[aus[au] for au in AUS] for shots in people() for _, aus in shots], float)


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, np.ndarray):
        cv2.imwrite(str(path), content)
    else:
        path.write_text("".join(f"{line}\n" for line in content), encoding="utf-8")
    return path


def put_video(path, pictures):
    path.parent.mkdir(parents=True, exist_ok=True)
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 20, (320, 240))
    for picture in pictures:
        writer.write(picture)
    writer.release()
    return path


def disfa(root):
    for name, shots in zip(("SN001", "SN002", "SN003", "SN006"), people(), strict=True):
        put_video(root / f"Videos_LeftCamera/LeftVideo{name}_comp.avi", [p for p, _ in shots])
        for au in AUS:
            lines = [f"{frame},{aus[au]}" for frame, (_, aus) in enumerate(shots, 1)]
            put(root / f"ActionUnit_Labels/{name}/{name}_au{au}.txt", lines)
    return root


def disfa_plus(root):
    for name, shots in zip(("SN001", "SN003", "SN004", "SN007"), people(), strict=True):
        trial = f"{name}/A1_AU1_TrailNo_1"
        for frame, (picture, _) in enumerate(shots):
            put(root / f"Images/{trial}/{frame:03}.jpg", picture)
        for au in AUS:
            lines = [f"{frame:03}.jpg     {aus[au]}" for frame, (_, aus) in enumerate(shots)]
            put(root / f"Labels/{trial}/AU{au}.txt", lines[::-1])
    return root


def ck_plus(root):
    for number, shots in enumerate(people(), 900):
        for sequence, (picture, aus) in enumerate(shots, 1):
            stem = f"S{number}/{sequence:03}/S{number}_{sequence:03}_000000"
            put(root / f"cohn-kanade-images/{stem}01.png", shots[0][0])
            put(root / f"cohn-kanade-images/{stem}17.png", picture)
            lines = [f"   {au:.7e}   {level:.7e}" for au, level in aus.items() if level]
            put(root / f"FACS/{stem}17_facs.txt", lines)
    return root


def bp4d(root):
    for name, shots in zip(("F001", "F004", "M002", "M003"), people(), strict=True):
        for frame, (picture, _) in enumerate(shots, 741):
            put(root / f"BP4D-training/{name}/T1/{frame:0{3 + frame % 2}}.jpg", picture)
        for au in AUS:
            lines = [f"{frame},{aus[au]}" for frame, (_, aus) in enumerate(shots, 741)]
            put(root / f"AU Intensity Codes3.0/AU{au:02}/{name}_T1_AU{au:02}.csv", lines)
        lines = [f"{frame},9,{int(aus[12] > 0)}" for frame, (_, aus) in enumerate(shots, 741)]
        put(root / f"AUCoding/{name}_T1.csv", ["1,1,12", *lines])
    return root


def unbc(root):
    for number, shots in enumerate(people(), 900):
        for frame, (picture, aus) in enumerate(shots, 1):
            stem = f"{number}-zz{number}/zz{number}t1aaaff/zz{number}t1aaaff{frame:03}"
            put(root / f"Images/{stem}.png", picture)
            lines = [f"{au:.7e} {level:.7e} 0.0e+00 0.0e+00" for au, level in aus.items() if level]
            put(root / f"Frame_Labels/FACS/{stem}_facs.txt", lines)
            put(root / f"Frame_Labels/PSPI/{stem}_facs.txt", ["1.6e+01"])
    return root


def manifest(root):
    lines = [",".join(["path", "subject", *TARGETS])]
    for number, shots in enumerate(people()):
        for frame, (picture, aus) in enumerate(shots):
            put(root / f"P{number}/{frame}.jpg", picture)
            lines.append(
                ",".join([f"P{number}/{frame}.jpg", f"P{number}", *map(str, aus.values())])
            )
    return put(root / "labels.csv", lines)


WRITERS = {
    "disfa": disfa,
    "disfa+": disfa_plus,
    "ck+": ck_plus,
    "bp4d": bp4d,
    "unbc": unbc,
    "manifest": manifest,
}
