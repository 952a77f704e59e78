"""`expression` and `affect` on public sets of faces, through the service's own pipeline."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from risorius.arrays import Floats, Ints
from risorius.intervals import interval
from risorius.pipeline.analyzer import Analyzer
from risorius.pipeline.front_end import Observation
from risorius.pipeline.hindsight import Hindsight
from risorius.results import Result
from risorius.temporal import EXPRESSIONS
from risorius.temporal.network import AFFECT
from risorius_training.corpora import CorpusError
from risorius_training.corpora.public import grid_clips, read_index, read_sets, within
from risorius_training.evaluation import metrics
from risorius_training.evaluation.metrics import recalls
from risorius_training.evaluation.public.labelled import KINDS, judge, read_scored
from risorius_training.evaluation.public.measuring import Measurer
from risorius_training.reports.sections import Cell, Section

_OUTPUTS = ("affect", "expression")
_COLUMNS = [*AFFECT, *EXPRESSIONS]
_FER_CLASSES = ("neutral", "anger", "happiness", "sadness", "surprise")

Statistic = Callable[[pd.DataFrame], float]


def _frames(
    analyzer: Analyzer, seen: Sequence[Observation], *, hindsight: bool = False
) -> pd.DataFrame:
    """A row for each frame with a face, indexed by the frame's number."""
    stream = analyzer.stream(outputs=_OUTPUTS)
    results: list[Result] = [stream.measure(observation) for observation in seen]
    if hindsight and (later := Hindsight.of(analyzer.bundle, _OUTPUTS)):
        results = [
            r for pair in zip(results, seen, strict=True) for r in later.push(*pair)
        ] + later.finish()
    rows = {r["frame"]: {**f["affect"], **f["expression"]} for r in results for f in r["faces"]}
    return pd.DataFrame.from_dict(rows, orient="index").reindex(columns=_COLUMNS).astype(float)


def _clip_runs(
    analyzer: Analyzer, seen: list[Observation], rng: np.random.Generator
) -> dict[str, pd.DataFrame]:
    kept = [observation for observation in seen if rng.random() > 0.3]
    return {
        "causal": _frames(analyzer, seen),
        "causal, every third frame": _frames(analyzer, seen[::3]),
        "causal, 30% of frames dropped": _frames(analyzer, kept),
        "each frame alone, every third": pd.concat([_frames(analyzer, [one]) for one in seen[::3]]),
        "bidirectional": _frames(analyzer, seen, hindsight=True),
    }


def _recalls(files: pd.DataFrame, classes: Sequence[str], among: Sequence[str]) -> Floats:
    order = [*classes, *(name for name in among if name not in classes)]
    truth = files["expression"].map(order.index).to_numpy()
    found = recalls(truth, files[order].to_numpy().argmax(axis=1), len(order))
    return np.append(found[: len(classes)], found[-1])


def _row(name: str, files: pd.DataFrame, statistic: Statistic) -> list[Cell]:
    found = files.dropna(subset=list(AFFECT))
    if found.empty:
        raise CorpusError(f"no face was found for the score {name!r}")

    def resampled(rows: Ints) -> float:
        return statistic(found.iloc[rows])

    low, high = interval(resampled, found["person"])
    return [name, float(statistic(found)), float(low), float(high), len(found), len(files)]


def _labelled_rows(measurer: Measurer, data: Path, labels: Path | None) -> Iterator[list[Cell]]:
    """Against the project's own ratings; and what the GRU adds to reading each frame alone."""
    for name, kind in KINDS.items():
        judged = judge(read_scored(data, name, labels), measurer, outputs=["affect"])
        runs = {f"Model-labelled {kind}s": judged.found}
        if kind == "video":
            runs = {"Model-labelled frames": judged.found}
            runs["Model-labelled frames, each alone"] = _alone(measurer, judged.labels)
        for title, found in runs.items():
            rated = judged.labels[list(AFFECT)].add_prefix("rated_").join(judged.labels["person"])
            files = rated.join(found[list(AFFECT)]).dropna()
            yield from (_row(f"{title}, {own} CCC", files, _concordance(own)) for own in AFFECT)


def _alone(measurer: Measurer, labels: pd.DataFrame) -> pd.DataFrame:
    clips = labels.groupby("path")["frame"]
    rows: dict[int, pd.Series] = {}
    for (_, frames), clip in zip(clips, measurer.extract(clips.groups), strict=True):
        seen = list(clip.observations())
        rows |= {row: _frames(measurer.analyzer, [seen[at]]).mean() for row, at in frames.items()}
    return pd.DataFrame.from_dict(rows, orient="index")


def _concordance(name: str) -> Statistic:
    return lambda files: metrics.ccc(files[f"rated_{name}"], files[name])


def _speech(measurer: Measurer, data: Path) -> list[Cell]:
    clips = measurer.extract(grid_clips(data / "grid", held_out=True))
    runs = [_frames(measurer.analyzer, list(clip.observations())) for clip in clips]
    frames = pd.concat([run.assign(person=n) for n, run in enumerate(runs)], ignore_index=True)

    def neutral(frames: pd.DataFrame) -> float:
        return float(np.mean(frames[list(EXPRESSIONS)].idxmax(axis=1) == "neutral"))

    return _row("GRID, frames of speech read as neutral", frames, neutral)


def score(measurer: Measurer, data: Path, labels: Path | None) -> Iterator[Section]:
    """Only on held-out people. A clip's value is its frames' mean."""
    analyzer = measurer.analyzer
    analyzer.stream(outputs=_OUTPUTS)  # Refuses a bundle without them.
    sets = read_sets(data, ["pedfe", "ferplus", "london"])
    rated = read_index(data / "diffusionfer", dict.fromkeys(AFFECT, within(-1, 1)))
    sets["diffusionfer"] = rated.rename(columns={n: f"rated_{n}" for n in AFFECT}).assign(
        person=rated.index
    )

    def observed(name: str) -> Iterator[list[Observation]]:
        return (list(file.observations()) for file in measurer.extract(sets[name]["path"]))

    def means(name: str, frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
        return sets[name].join(pd.DataFrame([own.mean() for own in frames]))

    fer, london, diffusion = (
        means(name, [_frames(analyzer, seen) for seen in observed(name)])
        for name in ("ferplus", "london", "diffusionfer")
    )
    rng = np.random.default_rng(0)
    runs = [_clip_runs(analyzer, seen, rng) for seen in observed("pedfe")]
    clips = {how: means("pedfe", [run[how] for run in runs]) for how in runs[0]}
    fer, six = fer[fer["expression"].isin(_FER_CLASSES)], EXPRESSIONS[1:]

    def balanced(classes: Sequence[str], among: Sequence[str]) -> Statistic:
        return lambda files: float(_recalls(files, classes, among)[-1])

    rows = [
        *(
            _row(f"PEDFE, six classes, {how}", own, balanced(six, six))
            for how, own in clips.items()
        ),
        _row("FER+, five classes", fer, balanced(_FER_CLASSES, _FER_CLASSES)),
        _row("FER+, choosing among all seven", fer, balanced(_FER_CLASSES, EXPRESSIONS)),
        _row(
            "London, read as neutral",
            london[london["expression"] == "neutral"],
            balanced(["neutral"], EXPRESSIONS),
        ),
        *(_row(f"DiffusionFER, {name} CCC", diffusion, _concordance(name)) for name in AFFECT),
    ]
    if (data / "fairface").is_dir():
        rows += _labelled_rows(measurer, data, labels)
    if (data / "grid").is_dir():
        rows.append(_speech(measurer, data))
    header = ["Score", "Value", "Low", "High", "With a face", "Files"]
    yield Section(
        "Scores", header, rows, "Classes by balanced accuracy; 95% intervals over people."
    )
    by_class: list[list[Cell]] = []
    for name, files, classes in ("PEDFE", clips["causal"], six), ("FER+", fer, _FER_CLASSES):
        found = dict(
            zip(
                classes,
                _recalls(files.dropna(subset=_COLUMNS), classes, classes).tolist(),
                strict=False,
            )
        )
        by_class.append([name, *map(found.get, EXPRESSIONS)])
    yield Section("Recall by class", ["Set", *EXPRESSIONS], by_class, "Causal.")
    yield _changes(runs)


def _changes(runs: Sequence[dict[str, pd.DataFrame]]) -> Section:
    rows: list[list[Cell]] = []
    for how in list(runs[0])[1:]:
        changes = pd.concat([(run[how] - run["causal"]).abs().dropna() for run in runs])
        moved = changes[list(EXPRESSIONS)].sum(axis=1).mean() / 2
        rows.append([how, *changes[list(AFFECT)].mean().tolist(), float(moved)])
    header = ["Run", *AFFECT, "probability that changes class"]
    return Section("Mean change from the causal run", header, rows, "Frame by frame, on PEDFE.")
