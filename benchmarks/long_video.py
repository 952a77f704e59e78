"""Peak memory and CPU time of `risorius analyze` on a minute of video and on an hour.

python -m benchmarks.long_video [--fps 10] [--minutes 1 10 60] [-- MORE FLAGS FOR ANALYZE]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

import cv2

from risorius import SAMPLE_CLIP
from risorius.decode import read_video

COMMAND = [sys.executable, "-c", "from risorius.cli import main; main()", "analyze", "--quiet"]
# A child inherits its parent's peak, so a parent that has loaded nothing starts the command.
MEASURE = """
import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
print(usage.ru_maxrss, usage.ru_utime + usage.ru_stime)
sys.exit(status != 0)
"""


def write_video(path, minutes, fps, width):
    """The sample clip, forwards and backwards."""
    size = width, width * 3 // 4
    images = [cv2.resize(frame.image, size) for frame in read_video(SAMPLE_CLIP, fps=fps)]
    writer = cv2.VideoWriter(os.fspath(path), cv2.VideoWriter.fourcc(*"mp4v"), fps, size)
    for image in islice(cycle(images + images[::-1]), round(minutes * 60 * fps)):
        writer.write(image)
    writer.release()


def measure(*arguments):
    """Megabytes at the peak, and CPU seconds."""
    printed = subprocess.check_output([sys.executable, "-c", MEASURE, *COMMAND, *arguments])
    peak, cpu_s = map(float, printed.split())
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e6, cpu_s


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, nargs="+", default=[1, 10, 60])
    parser.add_argument("--fps", type=float, default=10)
    parser.add_argument("--width", type=int, default=320)
    parser.add_argument("flags", nargs="*", help="passed on to `risorius analyze`")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        video = Path(folder, "video.mp4")
        run = [video, "-o", Path(folder, "out"), "--overwrite", *arguments.flags]
        write_video(video, 1 / 60 / arguments.fps, arguments.fps, arguments.width)
        measure(*run)  # The first run may compile.
        _, start_s = measure(*run)
        print(f"Starting takes {start_s:.1f} CPU s, left out of the last column.\n")
        print("| Minutes | Frames | Peak memory (MB) | CPU ms a frame |\n|---|---|---|---|")
        for minutes in arguments.minutes:
            write_video(video, minutes, arguments.fps, arguments.width)
            peak_mb, cpu_s = measure(*run)
            frames = round(minutes * 60 * arguments.fps)
            each_ms = 1000 * (cpu_s - start_s) / frames
            print(f"| {minutes:g} | {frames:,} | {peak_mb:.0f} | {each_ms:.2f} |", flush=True)


if __name__ == "__main__":
    main()
