"""`report.html` and its figures."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from risorius.arrays import Floats
from risorius.files.outputs import Record
from risorius.files.report.pages import render_page, save_page
from risorius.files.study import comparing
from risorius.files.study.comparing import Factor, by_person, difference, level_means
from risorius.files.study.figures import draw_courses, draw_means
from risorius.files.study.measuring import Findings, Measured, TracedRecording, flag_totals

REPORT, FIGURES = "report.html", "figures"


def write_report(
    staged: Path, folder: Path, findings: Findings, factors: Sequence[Factor], made: Record
) -> None:
    """`folder` is where the `staged` files will lie, and `made` is the study's provenance."""
    measured = findings.measured
    counted = [each for each in measured if each.who is not None]
    sections = [_section(findings, counted, factor) for factor in factors]
    (staged / FIGURES).mkdir()
    slugs: set[str] = set()
    for number, section in enumerate(sections, 1):
        slug = re.sub(r"\W+", "-", section["factor"].name.lower())[:60].strip("-") or "all"
        slugs.add(slug := f"{slug}-{number}" if slug in slugs else slug)
        for kind, figure in section["figures"].items():
            figure["path"] = f"{FIGURES}/{slug}-{kind}.svg"
            save_page(staged / figure["path"], figure["svg"])
    quality = [_quality(recording, folder) for recording in findings.recordings]
    with_values = [each for each in counted if each.cells["usable_frames"]]
    values = {
        "title": findings.design.name,
        "design": findings.design,
        "made": made,
        "names": findings.targets + findings.extras,
        "targets": findings.targets,
        "sections": sections,
        "quality": sorted(quality, key=lambda row: (row["usable"], not row["notes"])),
        "totals": _totals(counted),
        "n_people": len({each.who for each in with_values}),
        "n_rows_with_values": len({each.row.line for each in with_values}),
        "n_calibrated": len({each.who for each in with_values if each.cells["calibrated_share"]}),
        "comparing": comparing,
    }
    save_page(staged / REPORT, render_page("report.html", values, __package__))


def _section(findings: Findings, counted: list[Measured], factor: Factor) -> dict[str, Any]:
    names = findings.targets + findings.extras
    columns = [[f"{name}_{kind}" for name in names] for kind in ("mean", "peak", "active")]

    def summary(each: Measured) -> Floats | None:
        cells = [[each.cells.get(name, np.nan) for name in row] for row in columns]
        return np.array(cells) if each.cells["usable_frames"] else None

    section: dict[str, Any] = {"factor": factor, "figures": {}}
    if not len(table := by_person(counted, factor, summary)):
        return section
    section["means"] = means = level_means(table)
    counts = means.people[:, 0, 0].tolist()
    section["levels"] = levels = [
        f"{name} ({count} {'person' if count == 1 else 'people'})"
        for name, count in zip(factor.names, counts, strict=True)
    ]
    section["figures"]["means"] = {"svg": draw_means(names, levels, means)}
    if len(levels) == 2:
        section["difference"] = difference(table[:, :, 0])
    if len(courses := by_person(counted, factor, lambda each: each.course)):
        over_time = level_means(courses, comparing.N_RESAMPLES_OF_COURSES)
        drawn = draw_courses(names, levels, findings.bin_edges, over_time)
        section["figures"]["time"] = {"svg": drawn}
    return section


def _quality(recording: TracedRecording, folder: Path) -> dict[str, Any]:
    counted = [each for each in recording.measured if each.who is not None]
    totals, page = _totals(counted), recording.job and recording.job.report_path
    notes = (note for each in recording.measured if (note := each.cells["note"]))
    return {
        "name": recording.name,
        "link": page and page.relative_to(folder).as_posix(),
        "people": list(dict.fromkeys(filter(None, (m.row.person for m in recording.measured)))),
        "rows": len({each.row.line for each in recording.measured}),
        "totals": totals,
        # By its worst row: one spoilt trial should not hide among the good.
        "usable": min((each.cells["usable_share"] for each in counted), default=-1),
        "notes": list(dict.fromkeys(notes)),
    }


def _totals(counted: list[Measured]) -> dict[str, Any]:
    keys = "seconds", "frames", "face_frames", "flagged_frames", "usable_frames"
    totals = {key: sum(each.cells[key] for each in counted) for key in keys}
    return {**totals, "flags": flag_totals(counted).most_common()}
