"""Whole runs, from a dataset to a folder that holds the results."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from risorius.errors import BadOption
from risorius_models.bundle import Bundle, check_destination, save_bundle
from risorius_training.aus.ablations import run_ablations
from risorius_training.aus.adaptation import adapt, predict_adapted
from risorius_training.aus.fitting import Trainer, Variant
from risorius_training.aus.presets import Preset
from risorius_training.aus.report import REPORT_FILES, write_report
from risorius_training.aus.validation import (
    Folds,
    cross_validate,
    known_people,
    predict_with,
)
from risorius_training.corpora import CorpusError
from risorius_training.corpora.corpus import some
from risorius_training.corpora.dataset import Dataset
from risorius_training.evaluation.scores import score_table

Findings = dict[str, Any]


def check_free(folder: Path, *, overwrite: bool, with_bundle: bool) -> None:
    """Before the work, so that hours are not lost to a folder that cannot take the results."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise BadOption(f"{nearest} is a file; the results need a folder")
    if not os.access(nearest, os.W_OK):
        raise BadOption(f"{nearest} is not writable")
    if with_bundle:
        check_destination(folder)
    names = (*REPORT_FILES, "manifest.json") if with_bundle else REPORT_FILES
    if not overwrite and (taken := [name for name in names if (folder / name).exists()]):
        raise BadOption(
            f"{folder} already holds {taken[0]}; name another folder or add --overwrite"
        )


def train(
    trainer: Trainer, settings: Preset, folds: Folds | None, folder: Path, *, ablate: bool = False
) -> Findings:
    """Cross-validate, then train on everyone and save the bundle with its report."""
    findings: Findings = {"title": folder.resolve().name, "protocol": "Trained, but not scored."}
    findings["settings"] = asdict(settings) | {"seed": trainer.seed}
    card: dict[str, Any] = {"name": f"trained on {trainer.dataset.corpus.layout}"}
    predictions = None
    if folds:
        (predictions,) = cross_validate(trainer, [Variant(settings)], folds.of_row)
        findings["protocol"] = f"Cross-validated on {folds.description}."
        findings["scores"] = score_table(trainer.dataset, predictions, trainer.seed)
        card["scores"] = {"protocol": findings["protocol"], **findings["scores"]}
    bundle = trainer.bundle(settings, card)
    save_bundle(bundle, folder)
    findings["model"] = bundle.id
    write_report(folder, trainer.dataset, findings, predictions)
    if folds and ablate:  # Last, so that an interruption costs nothing else.
        findings["ablations"] = run_ablations(trainer, settings, folds.of_row)
        write_report(folder, trainer.dataset, findings, predictions)
    return findings


def ablate(trainer: Trainer, size: Preset, folds: Folds, folder: Path) -> Findings:
    findings = {
        "title": "Ablations",
        "protocol": f"On {folds.description}, with up to {size.n_samples:,} training frames.",
        "ablations": run_ablations(trainer, size, folds.of_row),
    }
    write_report(folder, trainer.dataset, findings)
    return findings


def evaluate(bundle: Bundle, dataset: Dataset, folder: Path, *, keep_known: bool) -> Findings:
    """Score a finished bundle, by default only on people who are new to it."""
    known = known_people(bundle, dataset)
    protocol = f"The model {bundle.id}, scored as it is."
    if known and keep_known:
        protocol += f" It was trained on people named as {len(known)} of these: {some(known)}."
    elif len(known) == len(dataset.person_keys()):
        raise CorpusError(
            f"the model was trained on all of these people ({some(known)}), so its scores would "
            "flatter it; if only their names are the same, add --keep-known-people"
        )
    elif known:
        protocol += f" Not scored, because it was trained on them: {some(known, 10)}."
    predictions = predict_with(bundle, dataset, keep_known | ~np.isin(dataset.people, known))
    findings = {"title": "Evaluation", "protocol": protocol, "model": bundle.id}
    scored: Findings = findings | {"scores": score_table(dataset, predictions)}
    write_report(folder, dataset, scored, predictions)
    return scored


def adapt_and_check(bundle: Bundle, dataset: Dataset, folder: Path, *, weight: float) -> Findings:
    adapted = adapt(bundle, dataset, weight=weight)
    predictions = predict_adapted(bundle, dataset, weight=weight)
    findings = {
        "title": "Adaptation",
        "protocol": "Each half of every person's frames, scored after adapting on the other half.",
        "model": adapted.id,
        "before": score_table(dataset, predict_with(bundle, dataset)),
        "scores": score_table(dataset, predictions),
    }
    save_bundle(adapted, folder)
    write_report(folder, dataset, findings, predictions)
    return findings
