"""CPU time for each input of `risorius analyze`, as the inputs and the output folder grow.

python -m benchmarks.many_inputs [--counts 500 5000]
"""

import argparse
import os
import tempfile
from pathlib import Path

import cv2

from benchmarks.study import timed
from risorius import SAMPLE_CLIP
from risorius.decode import read_video

_ADDED = 200


def photos(folder, count):
    Path(folder).mkdir()
    data = cv2.imencode(".jpg", cv2.resize(next(read_video(SAMPLE_CLIP)).image, (160, 120)))[1]
    paths = [Path(folder, f"{n}.jpg") for n in range(count)]
    for path in paths:
        path.write_bytes(data)
    return paths


def cpu_s(*arguments):
    return timed("analyze", *arguments, "--workers", "1")[1]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--counts", type=int, nargs="+", default=[500, 5000])
    counts = parser.parse_args().counts
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        pair, added = photos("pair", 2), photos("added", _ADDED)
        cpu_s(*pair, "-o", "warm.csv")
        alone_s, pool_s = cpu_s(*pair, "-o", "pair.csv"), cpu_s(*pair, "-o", "pair-out/")
        print(f"CPU ms an input, less {alone_s:.1f} s to start, or {pool_s:.1f} s with a worker.")
        print("\n| Photos | As a folder | As arguments | A table each | Added to those tables |")
        print("|---|---|---|---|---|")
        for count in counts:
            paths, out = photos(f"in{count}", count), f"out{count}/"
            each_s = [
                (cpu_s(f"in{count}", "-o", "a.csv") - alone_s) / count,
                (cpu_s(*paths, "-o", "b.csv") - alone_s) / count,
                (cpu_s(*paths, "-o", out) - pool_s) / count,
                (cpu_s(*added, "-o", out) - cpu_s(*pair, "-o", out)) / _ADDED,
            ]
            print(f"| {count:,} |", *(f"{1000 * s:.1f} |" for s in each_s), flush=True)
        os.chdir(Path(scratch).parent)


if __name__ == "__main__":
    main()
