"""How far our landmarks lie from MediaPipe's, on a folder of photos with one face each.

python -m benchmarks.parity --oracle .venv-oracle/bin/python PHOTOS
"""

import argparse
import sys
from pathlib import Path

import numpy as np

import risorius
from benchmarks.oracle import add_oracle_option, open_oracle
from benchmarks.speed.media import find_pictures

MAX_MEAN_PERCENT = 0.1  # More than this is a failure.
OUTER_EYE_CORNERS = (33, 263)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_oracle_option(parser)
    parser.add_argument("photos", type=Path, help="a folder, searched with its subfolders")
    arguments = parser.parse_args()
    paths = find_pictures(arguments.photos)
    with open_oracle(arguments.oracle) as oracle:
        theirs = oracle("landmarks", [str(path) for path in paths])

    analyzer = risorius.Analyzer()
    deviations, missed = [], 0
    for path, points in zip(paths, theirs, strict=True):
        faces = analyzer.stream().observe(path.read_bytes()).faces
        missed += bool(points and not faces)
        if points and faces:
            expected = np.array(points)
            unit = np.linalg.norm(np.subtract(*expected[list(OUTER_EYE_CORNERS)]))
            distances = np.linalg.norm(faces[0].landmarks[:, :2] - expected, axis=1)
            deviations.append(100 * distances / unit)
    if not deviations:
        sys.exit("error: there is no photo in which both found a face")
    print(f"{len(paths)} photos, {len(deviations)} compared, {missed} faces missed by us alone")
    print(
        f"Deviation in % of the distance between the outer eye corners: "
        f"mean {np.mean(deviations):.3f}, "
        f"worst photo {np.mean(deviations, axis=1).max():.3f}, worst point {np.max(deviations):.2f}"
    )
    sys.exit(bool(missed or np.mean(deviations) > MAX_MEAN_PERCENT))


if __name__ == "__main__":
    main()
