"""Prints the tables of docs/performance.md. Needs Linux, to pin processes to a core."""

import argparse
import os
import platform
import re
import time
from pathlib import Path

import cv2

from benchmarks.oracle import add_oracle_option, open_oracle
from benchmarks.speed import cameras, capacity, comparisons, galleries, recordings
from benchmarks.speed.media import Media, Sizes

ON_ONE_CORE = (
    comparisons.networks,
    comparisons.frames,
    comparisons.footage,
    comparisons.interfaces,
    comparisons.formats,
    comparisons.shrinking,
    galleries.galleries,
    galleries.gallery_outputs,
    cameras.network_cameras,
)
ON_ALL_CORES = recordings.long_file, recordings.study, *capacity.TABLES
TABLES = {table.__name__: table for table in (*ON_ONE_CORE, *ON_ALL_CORES)}


def parse_arguments():
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    add_oracle_option(parser)
    folder = {"type": Path, "required": True, "metavar": "FOLDER"}
    parser.add_argument(
        "--videos",
        nargs="+",
        help="clips of one moving face each. The first folder serves for frames, interfaces and "
        "the long file; the second also for formats, galleries, cameras and the study",
        **folder,
    )
    parser.add_argument("--photos", nargs="+", help="photos of one face each", **folder)
    parser.add_argument("--no-face", help="photos without a face", **folder)
    parser.add_argument("--only", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--rounds", type=int, default=4, help="clips for each case")
    parser.add_argument("--frames", type=int, default=50, help="timed frames of each clip")
    parser.add_argument("--long-frames", type=int, default=4500, help="of the long file")
    parser.add_argument("--study-clips", type=int, default=120)
    return parser.parse_args()


def open_media(arguments):
    """The shorter list of folders is filled up with its last."""
    sizes = Sizes(arguments.rounds, arguments.frames, arguments.long_frames, arguments.study_clips)
    videos, photos = arguments.videos, arguments.photos
    count = max(len(videos), len(photos))
    first, *others = zip(*((f + f[-1:] * count)[:count] for f in (videos, photos)), strict=True)
    others = [Media(*folders, arguments.no_face, sizes) for folders in others]
    return Media(*first, arguments.no_face, sizes, others)


def print_table(rows):
    for number, row in enumerate(rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
        if number == 0:
            print("|---" * len(row) + "|")


def main():
    arguments = parse_arguments()
    cores = os.sched_getaffinity(0)
    one_core = {max(cores)}
    os.sched_setaffinity(0, one_core)  # Before any thread or process starts: they inherit it.
    cv2.setNumThreads(1)
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{name[1] if name else platform.machine()}, {len(cores)} cores")
    media = open_media(arguments)
    with open_oracle(arguments.oracle) as oracle:
        for name in arguments.only:
            os.sched_setaffinity(0, one_core if TABLES[name] in ON_ONE_CORE else cores)
            print(f"\n## {name}\n")
            started = time.perf_counter()
            print_table(TABLES[name](media, oracle))
            print(f"\n({time.perf_counter() - started:.0f} s)")


if __name__ == "__main__":
    main()
