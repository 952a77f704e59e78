"""Prints the tables of docs/performance.md. Needs Linux, to pin processes to a core."""

import argparse
import os
import platform
import re
from pathlib import Path

import cv2

from benchmarks.oracle import add_oracle_option, open_oracle
from benchmarks.speed import capacity, comparisons
from benchmarks.speed.media import Media

ON_ONE_CORE = (
    comparisons.networks,
    comparisons.frames,
    comparisons.interfaces,
    comparisons.shrinking,
)
TABLES = {table.__name__: table for table in (*ON_ONE_CORE, capacity.capacity, capacity.start)}


def parse_arguments():
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    add_oracle_option(parser)
    folders = {
        "--videos": "videos of one moving face each",
        "--photos": "photos of one face each",
        "--no-face": "photos without a face",
    }
    for flag, meaning in folders.items():
        parser.add_argument(flag, type=Path, required=True, metavar="FOLDER", help=meaning)
    parser.add_argument("--only", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--rounds", type=int, default=5, help="clips for each case")
    parser.add_argument("--frames", type=int, default=60, help="timed frames of each clip")
    return parser.parse_args()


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
    folders = arguments.videos, arguments.photos, arguments.no_face
    media = Media(*folders, rounds=arguments.rounds, frames=arguments.frames)
    with open_oracle(arguments.oracle) as oracle:
        for name in arguments.only:
            os.sched_setaffinity(0, one_core if TABLES[name] in ON_ONE_CORE else cores)
            print(f"\n## {name}\n")
            print_table(TABLES[name](media, oracle))


if __name__ == "__main__":
    main()
