"""Every layout that can be read, and the one way in."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from risorius.temporal.network import AFFECT
from risorius_training.corpora import aff_wild2, affect_layouts, au_layouts
from risorius_training.corpora.corpus import PRESENCE, UNGRADED, Corpus, CorpusError, some
from risorius_training.corpora.files import patterns_found
from risorius_training.corpora.labels import kind_of, of_kind, only
from risorius_training.corpora.manifest import load_manifest


class Layout(NamedTuple):
    read: Callable[..., Corpus]
    pattern: str  # Of the files that give it away.
    example: str
    is_affect: bool = False
    fps: float | None = None  # Of a folder of numbered pictures, if that is a video.
    delay_s: float = 0  # By which its ratings trail what they rate.
    takes_offset: bool = False
    rating_scale: float = 1


_AU, _AFFECT = au_layouts, affect_layouts
LAYOUTS = {
    "disfa": Layout(_AU.disfa, _AU.DISFA_LABELS, "SN001_au12.txt"),
    "disfa+": Layout(_AU.disfa_plus, _AU.DISFA_PLUS_LABELS, "SN001/<trial>/AU12.txt", fps=20),
    "ck+": Layout(_AU.ck_plus, _AU.CK_LABELS, "S005_001_00000011_facs.txt"),
    "bp4d": Layout(_AU.bp4d, _AU.BP4D_LABELS, "AU12/F001_T1_AU12.csv", fps=25, takes_offset=True),
    "unbc": Layout(_AU.unbc, _AU.UNBC_LABELS, "FACS/<person>/<clip>/<clip>001_facs.txt", fps=25),
    "bp4d-occurrence": Layout(
        _AU.bp4d_occurrence, _AU.BP4D_OCCURRENCES, "F001_T1.csv", fps=25, takes_offset=True
    ),
    "sewa": Layout(_AFFECT.sewa, _AFFECT.SEWA_LABELS, "<clip>/*_Valence_V_Aligned.csv", True),
    "avec": Layout(_AFFECT.avec, _AFFECT.AVEC_LABELS, "labels/Train_DE_01.csv", True, delay_s=2),
    "aff-wild2": Layout(
        aff_wild2.load_aff_wild2, aff_wild2.AFF_WILD2_LABELS, "VA_*/Train_Set/*.txt", True, fps=30
    ),
    "afew-va": Layout(
        _AFFECT.afew_va, _AFFECT.AFEW_LABELS, "001/001.json", True, fps=25, rating_scale=10
    ),
    "cfee": Layout(_AFFECT.cfee, _AFFECT.CFEE_PICTURES, "Images1/02_900_1234.jpg", True),
    "ck+emotions": Layout(_AFFECT.ck_plus, _AFFECT.CK_LABELS, "*_emotion.txt", True),
}
_MANIFEST = Layout(load_manifest, "", "")


def layout_of(corpus: Corpus) -> Layout:
    return LAYOUTS.get(corpus.layout, _MANIFEST)


def load_corpus(
    path: Path,
    layout: str | None = None,
    targets: Sequence[str] = (),
    *,
    affect: bool = False,
    rating_scale: float | None = None,
    frame_offset: int = 0,
    cache: Path | None = None,
    workers: int | None = None,
) -> Corpus:
    """A manifest file, or a folder whose layout is told from its label files unless it is named.

    Without `affect`, ratings and classes are kept only if `targets` names them. `frame_offset` is
    added to the labels' frame numbers. Events are placed by extracting their videos into `cache`.
    """
    if not path.exists():
        raise CorpusError(f"there is no corpus at {path}")
    if not path.is_dir():
        corpus = load_manifest(
            path, targets, frame_offset=frame_offset, cache=cache, workers=workers
        )
    elif (found := LAYOUTS[name := _find_layout(path, layout, affect)]).takes_offset:
        corpus = found.read(path, frame_offset)
    elif frame_offset:
        raise CorpusError(f"--frame-offset is for BP4D and manifests, and this is {name}")
    else:
        corpus = found.read(path)
    corpus = _with_presence_named(corpus)
    if targets:
        corpus = only(corpus, targets)
    elif not affect:
        corpus = _without_affect(corpus)
    return _scaled(corpus, rating_scale) if affect else corpus


def _find_layout(root: Path, named: str | None, affect: bool) -> str:
    if named and named.lower() not in LAYOUTS:
        raise CorpusError(f"unknown layout {named!r}; the layouts are {', '.join(LAYOUTS)}")
    tried = {name: own for name, own in LAYOUTS.items() if not named or name == named.lower()}
    found = patterns_found(root, {name: own.pattern for name, own in tried.items()})
    found = [name for name in found if LAYOUTS[name].is_affect == affect] or found
    if "bp4d" in found:
        found = [name for name in found if name != "bp4d-occurrence"]
    if len(found) > 1:
        raise CorpusError(f"{root} holds {' and '.join(found)}; choose one with --layout")
    if not found:
        examples = "; ".join(f"{name}: {own.example}" for name, own in tried.items())
        raise CorpusError(
            f"{root} holds no label files ({examples}). For other data, name a manifest file"
        )
    return found[0]


def _with_presence_named(corpus: Corpus) -> Corpus:
    """An AU that was never graded is a target of another kind, with a name of its own."""
    ungraded = (corpus.codes == UNGRADED).any(axis=0)
    if not ungraded.any():
        return corpus
    free = [name + PRESENCE not in corpus.targets for name in corpus.targets]
    never = ungraded & ~(corpus.labels > 0).any(axis=0) & free
    names = [
        name + PRESENCE * own for name, own in zip(corpus.targets, never.tolist(), strict=True)
    ]
    codes = corpus.codes.copy()
    codes[:, never] = codes[:, never].clip(max=1)
    notes = []
    if never.any():
        notes.append(
            "These AUs are coded only as present or absent, so they are not read as intensities: "
            f"{some(np.array(names)[never].tolist(), 30)}."
        )
    if count := int((codes == UNGRADED).sum()):
        notes.append(f"{count:,} listed AUs have no intensity, and count only as present.")
    return replace(corpus, targets=names, codes=codes).noting(*notes)


def _without_affect(corpus: Corpus) -> Corpus:
    kept = of_kind(corpus.targets, "intensity")
    if len(kept) == len(corpus.targets):
        return corpus
    others = " and ".join(sorted(set(map(kind_of, corpus.targets)) - {"intensity"}))
    if not kept:
        raise CorpusError(f"the corpus labels only {others}; see `risorius-train affect`")
    return corpus.only(kept).noting(f"Its {others} labels are left to `risorius-train affect`.")


def _scaled(corpus: Corpus, rating_scale: float | None) -> Corpus:
    """Valence and arousal from -1 to 1. The scales of SEWA and AFEW-VA are not confirmed."""
    rated = np.isin(corpus.targets, AFFECT)
    if not rated.any():
        return corpus
    scale = layout_of(corpus).rating_scale if rating_scale is None else rating_scale
    if not 0 < scale < math.inf:
        raise CorpusError(f"the rating scale must be above 0, got {scale}")
    sizes = np.nan_to_num(np.abs(corpus.labels[:, rated])).max(axis=1)
    if sizes.max() > scale or (rating_scale is None and scale > 1 >= sizes.max()):
        raise CorpusError(
            f"ratings should run from -{scale:g} to {scale:g}, but the largest is {sizes.max():g}, "
            f"for {corpus.items[sizes.argmax()].path}; give the scale's end with --rating-scale"
        )
    return replace(corpus, codes=corpus.codes / np.where(rated, scale, 1))
