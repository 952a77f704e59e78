"""Prints the sizing table of docs/performance.md, from the streams that one core holds."""

import argparse
import math

MEASURED_FPS = 30
UTILISATION = 0.7  # The autoscaler's target.
CORES_A_POD = 2
FEWEST_PODS = 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("streams_per_core", type=float, help=f"at {MEASURED_FPS} frames a second")
    parser.add_argument("--fps", type=float, nargs="+", default=[30, 10])
    parser.add_argument("--cameras", type=int, nargs="+", default=[10, 100, 1000, 10_000])
    parser.add_argument("--frame-kb", type=float, default=50, help="the size of one picture")
    given = parser.parse_args()
    if not all(0 < n < math.inf for n in (given.streams_per_core, given.frame_kb, *given.fps)):
        parser.error("every figure must be above 0")
    print("| Cameras | Frames a second | Pods | Cores | `RISORIUS_MAX_STREAMS` | Mbit/s in |")
    print("|--:" * 6 + "|")
    for fps in given.fps:
        held_by_a_pod = CORES_A_POD * given.streams_per_core * MEASURED_FPS / fps
        for cameras in given.cameras:
            pods = max(FEWEST_PODS, math.ceil(cameras / (held_by_a_pod * UTILISATION)))
            megabits = cameras * fps * given.frame_kb * 8 / 1000
            row = cameras, fps, pods, pods * CORES_A_POD, max(1, int(held_by_a_pod)), megabits
            print("|", " | ".join(f"{round(value, 1):,g}" for value in row), "|")


if __name__ == "__main__":
    main()
