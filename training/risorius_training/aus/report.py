"""An evaluation as a report, with `predictions.csv`."""

import csv
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from risorius.arrays import Floats
from risorius.aus import AU_NAMES
from risorius.files.sheets import as_text
from risorius_training.aus import plots, published
from risorius_training.aus.ablations import ablation_sections
from risorius_training.corpora.corpus import UNGRADED, is_presence, n_people
from risorius_training.corpora.dataset import Dataset
from risorius_training.evaluation.paired import Comparison, lead_metric
from risorius_training.evaluation.scores import TITLES
from risorius_training.reports.report import Report
from risorius_training.reports.sections import Cell, Section

_WORST = 15

Findings = dict[str, Any]


def make_report(
    dataset: Dataset, findings: Findings, predictions: Mapping[str, Floats] | None = None
) -> Report:
    """`findings` has a `title` and a `protocol`. The first of `predictions` has its `scores`."""
    predictions = predictions or {"predicted": np.full(dataset.corpus.codes.shape, np.nan)}
    about, data = dataset.summary(), dict(findings)
    sections: list[Section] = []
    if scores := findings.get("scores"):
        data["paper"] = published.on_disfa(scores["targets"])
        values = next(iter(predictions.values()))
        sections += _score_sections(findings, data["paper"], about["layout"])
        sections += [
            *plots.score_plots(scores["targets"], dataset, values),
            _worst(dataset, values),
        ]
    sections += ablation_sections(findings.get("ablations", {}))
    if origins := findings.get("origins"):
        sections.append(Section("Trained targets", ["Target", "From"], [*origins.items()]))
    if settings := findings.get("settings"):
        rows = [[k, ", ".join(v) if isinstance(v, tuple) else str(v)] for k, v in settings.items()]
        sections.append(Section("Settings", ["Setting", "Value"], rows, folded=True))
    size = (
        "{layout}: {frames:,} labelled frames with a face, of {people} people; "
        "{frames_left_out:,} more are left out."
    )
    return Report(
        findings["title"],
        [findings["protocol"], size.format_map(about), *dataset.corpus.notes],
        sections,
        data | {"corpus": about, "notes": dataset.corpus.notes},
        {"predictions.csv": partial(_write_predictions, dataset, predictions)},
        findings.get("conclusion", ""),
    )


def _score_sections(findings: Findings, paper: dict[str, Any], layout: str) -> Iterator[Section]:
    scores, name = findings["scores"], findings["name"]
    yield _scores(name, scores)
    for other in findings.get("others", []):
        if "scores" in other:
            yield _scores(other["name"], other["scores"])
        if other["comparison"]:
            yield _comparison(name, other["name"], other["comparison"])
    if coders := scores["coders"]:
        yield coder_section(coders, scores)
    if paper:
        yield _beside_paper(scores["targets"], paper, layout)


def _scores(name: str, scores: dict[str, Any]) -> Section:
    records = [
        {"Target": f"{target} {AU_NAMES.get(target, '')}".strip()}
        | {"Frames": row["frames"], "Active": row["active"]}
        | {title: row[key] for key, title in TITLES.items()}
        for target, row in scores["targets"].items()
    ]
    records.append({"Target": "Mean"} | {t: scores["mean"][key] for key, t in TITLES.items()})
    records.append({"Target": "FACS agreement index", "F1": scores["facs_agreement"]})
    note = (
        "Frame by frame, without calibration or smoothing. Beneath each score is its 95% interval "
        "from resampling people. For F1 and the agreement index, an AU that reads 1 or more is "
        "present; FACS certification asks for an index of 0.70."
    )
    title = f"Scores of {name}, on {scores['frames']:,} frames of {n_people(scores['people'])}"
    return Section.of(title, records, note=note)


def _comparison(ours: str, theirs: str, comparison: Comparison) -> Section:
    sides = [comparison[key] for key in ("ours", "theirs", "difference")]
    rows: list[Sequence[Cell]] = []
    for target, verdict in (*comparison["verdicts"].items(), (None, comparison["verdict"])):
        first, second, gain = (s["targets"][target] if target else s["mean"] for s in sides)
        metric = lead_metric(gain)
        own = [target or "Mean", TITLES[metric], first[metric].value, second[metric].value]
        rows.append([*own, gain[metric], gain["rmse"], gain["f1"], verdict])
    first, second, gain = (side["facs_agreement"] for side in sides)
    rows.append(["FACS agreement", "Index", first.value, second.value, gain, None, None, None])
    return Section(
        f"{ours[0].upper() + ours[1:] if ' ' in ours else ours} against {theirs}",
        ["Target", "Score", "First", "Second", "Difference", "In RMSE", "In F1", "The first is"],
        rows,
        "Both on the same frames. A difference is clear if its 95% interval excludes 0.",
    )


def coder_section(coders: dict[str, Any], scores: dict[str, Any] | None = None) -> Section:
    records = []
    for target in (*coders["targets"], None):
        record: dict[str, Cell] = {"Target": target or "Mean"}
        for key in "icc", "f1":
            for who, table in ("Coders'", coders), ("Model's", scores):
                if table:
                    cell = (table["targets"][target] if target else table["mean"])[key]
                    record[f"{who} {TITLES[key]}"] = cell if table is coders else cell.value
        records.append(record)
    index = {"Target": "FACS agreement index", "Coders' F1": coders["facs_agreement"]}
    records.append(index | ({"Model's F1": scores["facs_agreement"].value} if scores else {}))
    note = (
        "One coder against another. A model that comes this close to their labels is about as "
        "good as these codes can show."
    )
    title = f"The ceiling: how well the coders agree, on {coders['frames']:,} frames"
    return Section.of(title, records, note=note)


def _beside_paper(targets: dict[str, Any], paper: dict[str, Any], layout: str) -> Section:
    keys = "rmse", "cc", "r_auc"
    table = {
        name: [value for key in keys for value in (targets[name][key].value, theirs[key])]
        for name, theirs in paper.items()
    }
    mean = np.mean(list(table.values()), axis=0).tolist()
    return Section(
        "Beside Nicolle, Bailly and Chetouani (2016)",
        ["Target", *(f"{who}{TITLES[key]}" for key in keys for who in ("", "Paper's "))],
        [*([name, *row] for name, row in table.items()), [f"Mean of these {len(table)}", *mean]],
        "Theirs are on DISFA with four folds"
        + ("." if layout == "disfa" else "; this is another corpus, so they are only a guide."),
        folded=layout != "disfa",
    )


def _worst(dataset: Dataset, values: Floats) -> Section:
    """One for each file and target, or a single slip in a video would fill the list."""
    corpus = dataset.corpus
    labels = np.where(list(map(is_presence, corpus.targets)), np.nan, corpus.labels)
    errors = np.nan_to_num(np.abs(labels - values))
    worst: dict[tuple[Path, int], list[Cell]] = {}
    for flat in np.argsort(-errors, axis=None, kind="stable"):
        row, column = divmod(int(flat), len(corpus.targets))
        if len(worst) == _WORST or not errors[row, column]:
            break
        person, path, frame = corpus.items[row]
        where = [f"{path.parent.name}/{path.name}", person, frame, corpus.targets[column]]
        pair = float(labels[row, column]), float(values[row, column])
        worst.setdefault((path, column), [*where, *pair])  # type: ignore[list-item]
    header = ["File", "Subject", "Frame", "Target", "Label", "Prediction"]
    return Section("The worst errors", header, list(worst.values()), folded=True)


def _write_predictions(dataset: Dataset, predictions: Mapping[str, Floats], path: Path) -> None:
    corpus = dataset.corpus
    suffixes = ["", *(f"_{name}" for name in predictions)]
    names = [name + suffix for name in corpus.targets for suffix in suffixes]
    values = np.stack([corpus.codes, *predictions.values()], axis=2).reshape(len(corpus.items), -1)
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(as_text, ["path", "subject", "frame", "left_out", *names]))
        for item, row in zip(corpus.items, values, strict=True):
            cells = [
                "" if v != v else "present" if v == UNGRADED else f"{v:.6g}" for v in row.tolist()
            ]
            writer.writerow([item.path, as_text(item.person), item.frame, "", *cells])
        for item, why in dataset.lost.items():
            writer.writerow([item.path, as_text(item.person), item.frame, why, *[""] * len(names)])
