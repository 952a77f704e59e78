"""The scores as a report."""

from collections import defaultdict
from dataclasses import fields
from typing import Any

from matplotlib.figure import Figure

from risorius_training.evaluation.public.labelled import Judged
from risorius_training.evaluation.public.measuring import MeasuredSet, Row
from risorius_training.evaluation.public.plots import draw_plots
from risorius_training.evaluation.public.sheets import draw_errors, draw_sheets
from risorius_training.reports.report import Report
from risorius_training.reports.sections import Estimate, Section

_BY_AU = "Seen means a reading of 1 or more; slight is a label of 2, strong of 3 or more."
SECTIONS = {
    "headline": (
        "Scores",
        "With 95% intervals, from drawing people (or photos) again. Photo and video scores are "
        "against model-labelled intensities, and the rest against people's ratings of whole "
        "expressions; none is against human FACS codes. OpenFace 2.2 was measured on all 42 PEDFE "
        "people, this model on the held-out ones.",
    ),
    "photo_by_au": ("Photos, by AU", f"FairFace. {_BY_AU}"),
    "video_by_au": ("Video, by AU", f"PEDFE, each clip run as a stream. {_BY_AU}"),
    "levels": ("Mean reading at each label", "Over the scored AUs."),
    "photo_groups": ("Photos, by group", "By the labels of FairFace's owners, over ten AUs."),
    "photo_flags": ("Photos, by what spoils them", "The share with each flag."),
    "still_contrast": ("Still contrast", "FER+: each AU's AUC, an expression against neutral."),
    "rest_level": ("Rest level", "FER+: mean intensity on neutral faces. Lower is better."),
    "clip_contrast": (
        "Clip contrast",
        "PEDFE: the AUC of each clip's 90th percentile, between expressions.",
    ),
    "rated_intensity": (
        "Rated intensity",
        "PEDFE: Spearman's correlation with the raters' intensity, within an expression.",
    ),
    "groups": (
        "Gender and ethnicity",
        "Held-out London people, as they described themselves. A few people prove little.",
    ),
    "pose": ("Head pose", "Measured less labelled, on GENKI."),
    "mirror": ("Mirror difference", "Mean absolute change when a photo is flipped left to right."),
    "coverage": (
        "Faces and flags",
        "The share of frames with a face, and the share of those faces with each flag.",
    ),
}
_BOUNDS = [field.name for field in fields(Estimate)]


def make_report(
    about: dict[str, Any],
    tables: dict[str, list[Row]],
    sets: dict[str, MeasuredSet],
    judged: dict[str, Judged],
    *,
    plots: bool,
    sheets: bool,
) -> Report:
    figures: dict[str, list[Figure]] = defaultdict(list)
    for name, figure in draw_plots(tables, sets) if plots else ():
        figures[name].append(figure)
    sections = [
        Section.of(
            title,
            list(map(_with_estimate, tables[name])),
            note=method,
            pictures=figures[name],
            folded=name != "headline",
        )
        for name, (title, method) in SECTIONS.items()
        if tables.get(name)
    ]
    if sheets:
        for title, pictures in ("Worst errors", draw_errors(judged)), ("Ranks", draw_sheets(sets)):
            if drawn := list(pictures):
                sections.append(Section(f"Contact sheets: {title}", pictures=drawn, folded=True))
    notes = [f"{key.capitalize()}: {value}." for key, value in about.items()]
    return Report("Scores on real faces", notes, sections, about | tables)


def _with_estimate(row: Row) -> Row:
    cells = {key.replace("_", " "): cell for key, cell in row.items() if key not in _BOUNDS[1:]}
    return cells | ({"value": Estimate(*map(row.__getitem__, _BOUNDS))} if "low" in row else {})
