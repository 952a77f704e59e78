"""Whole runs, by the wall clock: one long file on one core and on two, and a study."""

import csv
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import risorius
from benchmarks.service import RISORIUS
from benchmarks.speed.contestants import beside, warm_analyzer
from benchmarks.speed.films import filmed
from benchmarks.speed.media import spread

_SMALL_STUDY, _FOR_MEDIAPIPE = 8, 8
_STUDY_IN_PYTHON = [sys.executable, "-c", "import sys, risorius; risorius.study(*sys.argv[1:])"]
# A child inherits its parent's peak, so a parent that has loaded nothing starts the command.
_MEASURE = """
import os, subprocess, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(status != 0)
"""


class Spent(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float = 0.0


def long_file(media, oracle):
    """With default options. A command's rates leave out its start: what one frame takes."""
    frames, everything = media.sizes.long_frames, warm_analyzer().outputs
    small, large = (media.one_face(*size)[0] for size in ((640, 480), (1920, 1080)))
    other = media.second.one_face(640, 480)[0]
    cases = {
        "`risorius analyze`, 640x480": (_command, small, frames),
        "`risorius analyze`, 1080p": (_command, large, frames // 4),
        "`risorius study`, 640x480": (_study_of_one, small, frames // 2),
        "`risorius.analyze`, 640x480": (_in_process, small, frames // 3),
        f"The same, {media.second.videos_name}": (_in_process, other, frames // 3),
        "The same, a short clip": (_in_process, other, max(frames // 30, 2)),
        "The same, every output": (partial(_in_process, outputs=everything), other, frames // 4),
    }
    yield (
        *("H.264 to CSV", "Frames", "One core, frames a second", "Two cores", "Ratio"),
        *("With the start", "CPU time on two", "Peak MB, one and two", "Same table"),
    )
    for name, (run, clip, count) in cases.items():
        with filmed([clip], 1) as [instant], filmed([clip], count) as [film]:
            start_s = run(instant.path)[0].wall_s if run in (_command, _study_of_one) else 0
            (one, table), (two, again) = (_on_cores(n)(run)(film.path) for n in (1, 2))
        rates = [count / (spent.wall_s - start_s) for spent in (one, two)]
        ratios = rates[1] / rates[0], one.wall_s / two.wall_s, two.cpu_s / one.cpu_s
        memory = f"{one.peak_mb:.0f}, {two.peak_mb:.0f}" if one.peak_mb else ""
        cells = *(f"{rate:.0f}" for rate in rates), *(f"{ratio:.2f}" for ratio in ratios)
        yield name, f"{count:,}", *cells, memory, "yes" if table == again else "NO"


def study(media, oracle):
    """Short clips as they are, on every core, with the start, summaries, figures and reports."""
    paths, count = media.second.paths, media.sizes.study_clips
    few, many = (list(dict.fromkeys(spread(paths, n))) for n in (min(_SMALL_STUDY, count), count))
    sample = spread(many, _FOR_MEDIAPIPE)
    theirs_s = sum(oracle("time_video", str(path))[0] for path in sample)
    yield "Run", "Clips", "Frames", "Seconds", "Cores kept busy", "CPU ms a frame (ratio)"
    with tempfile.TemporaryDirectory() as scratch:
        sheet, small, large, plain = (
            Path(scratch, n) for n in ("a.csv", "small", "large", "plain")
        )
        command = [*RISORIUS, "study", sheet, "-q", "-o"]
        for name, clips, end, line, folder in (
            ("`risorius study`", many, "", [*command, large], large),
            ("The same, with other windows", many, "1", [*command, large], None),
            ("`risorius.study`", few, "", [*_STUDY_IN_PYTHON, sheet, small], small),
            ("`risorius analyze`", few, "", [*RISORIUS, "analyze", *few, "-q", "-o", plain], plain),
        ):
            _write_sheet(sheet, clips, end)
            spent = _timed(line)
            if folder:
                frames = _frames_by_clip(folder)
            if folder is large:
                theirs_ms = 1e3 * theirs_s / sum(frames[path.name] for path in sample)
            total = sum(frames.values())
            cells = f"{spent.wall_s:.1f}", f"{spent.cpu_s / spent.wall_s:.2f}"
            yield (
                name,
                len(clips),
                f"{total:,}",
                *cells,
                beside(1e3 * spent.cpu_s / total, theirs_ms),
            )


def _command(path):
    table = path.with_suffix(".csv")
    return _timed([*RISORIUS, "analyze", path, "-o", table, "-q"]), table.read_bytes()


def _study_of_one(path):
    sheet, folder = path.with_name("sheet.csv"), path.with_name("study")
    _write_sheet(sheet, [path])
    spent = _timed([*RISORIUS, "study", sheet, "-o", folder, "-q", "--overwrite"])
    return spent, (folder / "recordings" / f"{path.stem}.csv").read_bytes()


def _in_process(path, outputs=()):
    table, wall, cpu = path.with_suffix(".csv"), time.perf_counter(), time.process_time()
    risorius.analyze(path, analyzer=warm_analyzer(), outputs=outputs).save(table)
    return Spent(time.perf_counter() - wall, time.process_time() - cpu), table.read_bytes()


def _timed(line):
    printed = subprocess.check_output([sys.executable, "-S", "-c", _MEASURE, *line])
    return Spent(*map(float, printed.split()))


@contextmanager
def _on_cores(count):
    """This thread, and so the threads and processes that it starts."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[-count:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def _write_sheet(path, clips, end=""):
    """People and conditions are made up, so that the report has something to compare."""
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = ((clip.absolute(), n // 4, end, "ab"[n % 2]) for n, clip in enumerate(clips))
        csv.writer(file).writerows([("path", "person", "end", "condition"), *rows])


def _frames_by_clip(folder):
    with (folder / "summary.csv").open(encoding="utf-8-sig") as file:
        rows = csv.DictReader(file)
        return {Path(row.get("source") or row["path"]).name: int(row["frames"]) for row in rows}
