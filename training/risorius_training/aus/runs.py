"""Whole runs, from a corpus on disk to a folder that holds the results."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from risorius.errors import BadOption
from risorius_models.bundle import Bundle, save_bundle
from risorius_training.aus.ablations import run_ablations
from risorius_training.aus.adaptation import Adapter
from risorius_training.aus.base import lacking, predict_with
from risorius_training.aus.fitting import Trainer, Variant, with_learnable_targets
from risorius_training.aus.presets import Preset
from risorius_training.aus.report import Findings, coder_section, make_report
from risorius_training.aus.validation import Folds, choose_folds, cross_validate
from risorius_training.corpora import Corpus, CorpusError
from risorius_training.corpora.corpus import TRAIN_ONLY, n_people, some
from risorius_training.corpora.identities import known_people
from risorius_training.corpora.source import CorpusSource
from risorius_training.evaluation import paired
from risorius_training.evaluation.scores import Readings, coder_agreement, score_table
from risorius_training.reports.report import Report
from risorius_training.reports.sections import plain

_STRETCHES = 10  # For each person, where people are too few to resample.


@dataclass(frozen=True)
class TrainingPlan:
    """Without `folds` nothing is scored. `keep_known` scores the people who trained `base` too."""

    base: Bundle | None
    settings: Preset
    folds: str | None = "4"
    seed: int = 0
    keep_base: bool = False
    keep_known: bool = False


def count_labels(source: CorpusSource) -> list[str]:
    corpus = source.dataset(source.read()).corpus
    lines = []
    for name, codes, labels in zip(corpus.targets, corpus.codes.T, corpus.labels.T, strict=True):
        codes, labels = codes[~np.isnan(codes)], labels[~np.isnan(labels)]
        mean = f", mean {labels.mean():.3f}" if len(labels) else ""
        lines.append(f"{name}: {len(codes):,} coded, {np.count_nonzero(codes):,} active{mean}")
    coders = coder_agreement(corpus)
    return [*lines, "", coder_section(coders).as_text()] if coders else lines


def train(
    source: CorpusSource, plan: TrainingPlan, folder: Path, *, ablate: bool = False
) -> Report:
    """Cross-validate beside the base model, then train on everyone and save both results."""
    if ablate and plan.folds is None:
        raise BadOption("--ablations needs the folds that --no-evaluate leaves out")
    trainer, folds = _prepare(source, plan)
    dataset, name = trainer.dataset, "the trained model"
    findings: Findings = {
        "title": folder.resolve().name,
        "protocol": "Trained, but not scored.",
        "conclusion": "The trained model was not scored, so it may be worse than the base model.",
    }
    card: Findings = {"name": f"trained on {dataset.corpus.layout}"}
    predictions, comparison = {}, None
    if folds:
        (values,) = cross_validate(trainer, [Variant(plan.settings)], folds.of_row)
        readings, predictions = Readings.of(values, dataset.corpus.targets), {"predicted": values}
        findings |= {"protocol": f"Cross-validated on {folds.description}.", "name": name}
        findings["scores"] = score_table(dataset.corpus, readings, plan.seed)
        findings["conclusion"] = "The base model gives none of these targets."
        card["scores"] = plain({"protocol": findings["protocol"], **findings["scores"]})
        if plan.base:
            before = predict_with(plan.base, dataset, folds.of_row != TRAIN_ONLY)
            comparison = paired.compare(dataset.corpus, readings, before, seed=plan.seed)
            findings |= _against_base(name, plan.base, comparison)
            predictions["base"] = before.values
    bundle = trainer.bundle(plan.settings, card)
    save_bundle(bundle, folder)
    origins = {n: how for n, how in bundle.card["targets"].items() if n in dataset.corpus.targets}
    findings |= {"model": bundle.id, "origins": origins, "settings": bundle.card["settings"]}
    findings["conclusion"] += _advice(comparison, folder)
    (report := make_report(dataset, findings, predictions)).write(folder)
    if folds and ablate:  # Last, so that an interruption costs nothing else.
        findings["ablations"] = run_ablations(
            replace(trainer, keep_base=False), plan.settings, folds.of_row
        )
        (report := make_report(dataset, findings, predictions)).write(folder)
    return report


def ablate(source: CorpusSource, plan: TrainingPlan, folder: Path) -> Report:
    trainer, folds = _prepare(source, plan)
    if folds is None:
        raise BadOption("the ablations need folds")
    findings = {
        "title": "Ablations",
        "protocol": f"On {folds.description}, with up to {plan.settings.n_samples:,} frames a fit.",
        "ablations": run_ablations(trainer, plan.settings, folds.of_row),
    }
    (report := make_report(trainer.dataset, findings)).write(folder)
    return report


def _prepare(source: CorpusSource, plan: TrainingPlan) -> tuple[Trainer, Folds | None]:
    corpus, known = source.read(), []
    if plan.folds is not None:
        choose_folds(corpus, plan.folds, plan.seed)  # Refused now, not after the extraction.
        known = known_people([plan.base.card], corpus) if plan.base else []
    if known and (plan.keep_known or len(known) == len(set(corpus.people))):
        corpus, known = corpus.noting(_flattered(known, "the base model")), []
    elif known:
        corpus = corpus.noting(
            f"{n_people(len(known))} trained the base model, so they train here unscored: "
            f"{some(known, 10)}. If only their names are the same, add --keep-known-people."
        )
    seen = source.dataset(corpus)
    dataset = with_learnable_targets(seen)
    for note in dataset.corpus.notes[len(seen.corpus.notes) :]:
        source.tell(f"note: {note}")
    trainer = Trainer(dataset, plan.base, plan.seed, source.workers, plan.keep_base)
    if plan.folds is None:
        return trainer, None
    folds = choose_folds(dataset.corpus, plan.folds, plan.seed)
    of_row = np.where(np.isin(dataset.people, known), TRAIN_ONLY, folds.of_row)
    return trainer, folds._replace(of_row=of_row)


def evaluate(
    source: CorpusSource, models: Mapping[str, Bundle], folder: Path, *, keep_known: bool = False
) -> Report:
    """Score finished bundles, by default only on people who are new to all of them."""
    corpus = source.read()
    for name, bundle in models.items():
        if missing := lacking(bundle, corpus):
            corpus = corpus.noting(f"Not scored, because {name} lacks them: {', '.join(missing)}.")
    whom = next(iter(models)) if len(models) == 1 else "a model"
    known = known_people([bundle.card for bundle in models.values()], corpus)
    corpus, skipped = _without(corpus, known, whom, keep_known=keep_known)
    dataset = source.dataset(corpus)
    dataset = replace(
        dataset, lost=dataset.lost | dict.fromkeys(skipped.items, "trained the model")
    )

    readings = {name: predict_with(bundle, dataset) for name, bundle in models.items()}
    scored: list[Findings] = [
        {"name": name, "model": models[name].id, "scores": score_table(dataset.corpus, own)}
        for name, own in readings.items()
    ]
    (first, *others), ((ours, mine), *rest) = scored, readings.items()
    conclusions = []
    for other, (theirs, own) in zip(others, rest, strict=True):
        other["comparison"] = comparison = paired.compare(dataset.corpus, mine, own)
        conclusions += [paired.conclusion(comparison, ours, theirs)] if comparison else []
    described = ", ".join(f"{name} ({bundle.id})" for name, bundle in models.items())
    findings = first | {"title": "Evaluation", "protocol": f"Scored without training: {described}."}
    findings |= {"others": others, "conclusion": "\n".join(conclusions)}
    predictions = {"predicted": mine.values} | {name: own.values for name, own in rest}
    (report := make_report(dataset, findings, predictions)).write(folder)
    return report


def _without(
    corpus: Corpus, known: list[str], whom: str, *, keep_known: bool
) -> tuple[Corpus, Corpus]:
    is_known = np.isin(corpus.people, known)
    if keep_known or not known:
        return corpus.noting(*[_flattered(known, whom)] * bool(known)), corpus.take(slice(0))
    if is_known.all():
        raise CorpusError(
            f"{whom} was trained on all of these people ({some(known)}), so its scores would "
            "flatter it; if only their names are the same, add --keep-known-people"
        )
    note = f"{n_people(len(known))} went unscored, because {whom} was trained on them: "
    note += f"{some(known, 10)}. If only their names are the same, add --keep-known-people."
    return corpus.take(~is_known).noting(note), corpus.take(is_known)


def adapt(source: CorpusSource, base: Bundle, folder: Path, *, weight: float) -> Report:
    if not weight >= 0.001:
        raise BadOption(f"the weight should be 0.001 or more, got {weight}")
    corpus, name = source.read(), "the adapted model"
    if missing := lacking(base, corpus):
        note = (
            f"Left out, because the model lacks them: {', '.join(missing)}. `train` can add them."
        )
        corpus = corpus.only([n for n in corpus.targets if n not in missing]).noting(note)
    if known := known_people([base.card], corpus):
        corpus = corpus.noting(_flattered(known, "the base model"))
    dataset = source.dataset(corpus)
    adapter = Adapter(base, dataset, weight)
    adapted, after, before = adapter.bundle(), adapter.check(), predict_with(base, dataset)
    protocol = "Half of each person's resting and active frames, scored after adapting on the rest."
    units = dataset.people
    if (count := len(set(units))) < paired.FEWEST_UNITS:
        units = np.arange(len(units)) * _STRETCHES * count // len(units)
        protocol += " With so few people, differences are judged over stretches of frames."
    comparison = paired.compare(dataset.corpus, after, before, units=units)
    findings: Findings = {"title": "Adaptation", "protocol": protocol, "name": name}
    findings |= {"model": adapted.id, "scores": score_table(dataset.corpus, after)}
    findings |= _against_base(name, base, comparison)
    findings["conclusion"] += _advice(comparison, folder)
    save_bundle(adapted, folder)
    predictions = {"predicted": after.values, "base": before.values}
    (report := make_report(dataset, findings, predictions)).write(folder)
    return report


def _flattered(known: list[str], whom: str) -> str:
    return f"Scores may be too high: {len(known)} of these people trained {whom} ({some(known)})."


def _against_base(name: str, base: Bundle, comparison: paired.Comparison | None) -> Findings:
    if comparison is None:
        return {}
    other = {"name": "the base model", "model": base.id, "comparison": comparison}
    return {"others": [other], "conclusion": paired.conclusion(comparison, name, "the base model")}


def _advice(comparison: paired.Comparison | None, folder: Path) -> str:
    if paired.is_setback(comparison):
        return f"\nKeep using the base model. The new one is in {folder} all the same."
    return f"\nTo serve the new model: risorius serve --model {folder}"
