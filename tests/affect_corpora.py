"""Made-up corpora of valence, arousal and classes in each layout, from the rendered sample clip.

Valence follows the smile and arousal the parting of the lips, so both can be learned.
"""

import json
import shutil
from pathlib import Path

import numpy as np

from rendered_corpora import people, put, put_video


def rating(aus):
    return round(0.2 * aus[12] - 0.4, 1), round(0.1 * aus[25], 1)


def smiles(aus):
    return aus[12] >= 1


def true_ratings():
    return np.array([rating(aus) for shots in people() for _, aus in shots])


def true_smiles():
    return np.array([smiles(aus) for shots in people() for _, aus in shots])


def sewa(root, scale=1):
    for number, shots in enumerate(people(), 901):
        clip = f"SAH_C1_S900_P{number}_VC1_000100_000900"
        put_video(root / clip / f"{clip}.avi", [picture for picture, _ in shots])
        for name, mode, at in [("Valence", "V", 0), ("Valence", "AV", 1), ("Arousal", "AV", 1)]:
            lines = [f"{k},{scale * rating(aus)[at]}" for k, (_, aus) in enumerate(shots)]
            put(
                root / clip / f"{clip}_{name}_{mode}_Aligned.csv", [f"frame,{name.lower()}", *lines]
            )
    return root


def avec(root):
    """The videos have 20 frames a second, so every other frame is rated."""
    names = "Devel_DE_01", "Devel_HU_01", "Train_DE_01", "Train_HU_01"
    for name, shots in zip(names, people(), strict=True):
        put_video(root / f"video/{name}.avi", [picture for picture, _ in shots])
        lines = [
            f"'{name}';{k / 10:f};{rating(aus)[1]:f};{rating(aus)[0]:f};0.000000"
            for k, (_, aus) in enumerate(shots[::2])
        ]
        put(root / f"labels/{name}.csv", ["name;timestamp;arousal;valence;liking", *lines])
    return root


def aff_wild2(root):
    for video, shots in zip(("1-30", "2-25_left", "2-25_right", "video9"), people(), strict=True):
        codes = [aus for _, aus in shots]
        for frame, (picture, _) in enumerate(shots, 1):
            put(root / f"cropped_aligned/{video}/{frame:05}.jpg", picture)
        tasks = {
            "VA_Estimation": [
                "valence,arousal",
                *("{},{}".format(*rating(a)) for a in codes),
                "-5,-5",
            ],
            "AU_Detection": [
                "AU12,AU25",
                *(f"{smiles(a):d},{a[25] > 0:d}" for a in codes),
                "-1,-1",
            ],
            "EXPR_Classification": ["Neutral,Anger,Happiness", *(2 * smiles(a) for a in codes), -1],
        }
        for task, lines in tasks.items():
            part = "Validation" if video == "video9" else "Train"
            put(root / f"annotations/{task}_Challenge/{part}_Set/{video}.txt", lines)
    return root


def afew_va(root):
    for clip, (actor, shots) in enumerate(zip(["A", "a ", "B", "C"], people(), strict=True), 1):
        frames = {}
        for frame, (picture, aus) in enumerate(shots):
            put(root / f"01/{clip:03}/{frame:05}.png", picture)
            valence, arousal = (10 * value for value in rating(aus))
            frames[f"{frame:05}"] = {"valence": valence, "arousal": arousal, "landmarks": [[1, 2]]}
        put(root / f"01/{clip:03}/{clip:03}.json", [json.dumps({"actor": actor, "frames": frames})])
    return root


def cfee(root):
    for number, shots in enumerate(people(), 900):
        for serial, (picture, aus) in enumerate(shots):
            put(root / f"01-04/Images1/{1 + smiles(aus):02}_{number}_{serial}.jpg", picture)
    workbook = Path(__file__).parent / "data/cfee_categories.xls"
    shutil.copy(workbook, root / "AU_annotation_all_subjects.xls")
    return root


def ck_plus(root):
    for number, shots in enumerate(people(), 900):
        for sequence, (picture, aus) in enumerate(shots, 1):
            stem = f"S{number}/{sequence:03}/S{number}_{sequence:03}_000000"
            put(root / f"cohn-kanade-images/{stem}01.png", shots[0][0])
            put(root / f"cohn-kanade-images/{stem}17.png", picture)
            put(root / f"Emotion/{stem}17_emotion.txt", [f"   {5 * smiles(aus):.7e}"])
            put(root / f"FACS/{stem}17_facs.txt", ["   1.2000000e+01   3.0000000e+00"])
    return root
