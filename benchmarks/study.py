"""Time `risorius study` on PEDFE's clips: a first run, a rerun, and a changed sheet.

python -m benchmarks.study PEDFE [--clips 1000] [--keep DIR] [-- MORE FLAGS FOR STUDY]

PEDFE is a folder with the clips and an index.csv of path, subject, expression and elicitation.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COMMAND = [sys.executable, "-c", "from risorius.cli import main; main()"]


def timed(*arguments):
    """Seconds on the clock, and CPU seconds with the workers'."""
    started, before = time.perf_counter(), os.times()
    subprocess.run([*COMMAND, *arguments, "--quiet"], check=True)
    return time.perf_counter() - started, sum(os.times()[2:4]) - sum(before[2:4])


def write_sheet(path, pedfe, rows, end):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["path", "person", "end", "elicitation", "expression"])
        for row in rows:
            clip = pedfe.absolute() / row["path"]
            writer.writerow([clip, row["subject"], end, row["elicitation"], row["expression"]])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pedfe", type=Path)
    parser.add_argument("--clips", type=int, default=1000)
    parser.add_argument("--keep", type=Path, help="a new folder to leave the results in")
    parser.add_argument("flags", nargs="*", help="passed on to `risorius study`")
    arguments = parser.parse_intermixed_args()
    with (arguments.pedfe / "index.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    count = min(arguments.clips, len(rows))
    rows = [rows[n * len(rows) // count] for n in range(count)]
    with tempfile.TemporaryDirectory() as scratch:
        sheet, folder = Path(scratch, "pedfe.csv"), arguments.keep or Path(scratch, "out")
        print("| Run | Seconds | CPU seconds |\n|---|---|---|")
        for name, end in (("First", ""), ("With other windows", "1"), ("As at first, again", "")):
            write_sheet(sheet, arguments.pedfe, rows, end)
            wall_s, cpu_s = timed("study", sheet, "-o", folder, *arguments.flags)
            print(f"| {name} | {wall_s:.1f} | {cpu_s:.1f} |", flush=True)
        with (folder / "summary.csv").open(encoding="utf-8") as file:
            frames = {row["row"]: int(row["frames"]) for row in csv.DictReader(file)}
        print(f"\n{len(frames):,} clips, {sum(frames.values()):,} frames")


if __name__ == "__main__":
    main()
