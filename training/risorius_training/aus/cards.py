"""The card of a bundle that was made from another."""

from collections.abc import Iterable, Mapping
from typing import Any

from risorius_models.bundle import Bundle
from risorius_training.corpora.dataset import Dataset
from risorius_training.corpora.identities import with_people

# Where a model came from and on what terms. Its scores say nothing of another model.
_PROVENANCE = ("name", "labels", "sources", "training_data", "base")
_HOW = {
    "trained": "trained on {layout}",
    "tuned": "model {base}, tuned to {layout}",
    "adapted": "model {base}, with frames of {layout} as references",
    "kept": "model {base}, which {layout} did not improve",
    "": "model {base}, unchanged",
}


def derived(
    base: Bundle | None,
    dataset: Dataset,
    targets: Iterable[str],
    origins: Mapping[str, str],
    *,
    keeps_affect: bool,
) -> dict[str, Any]:
    """`origins` says how the targets that the dataset labels were made."""
    names = {"layout": dataset.corpus.layout, "base": base and base.id}
    card: dict[str, Any] = {
        "targets": {name: _HOW[origins.get(name, "")].format_map(names) for name in targets},
        "training_data": dataset.summary(),
    }
    if base:
        card["base"] = {"id": base.id} | {k: base.card[k] for k in _PROVENANCE if k in base.card}
        if keeps_affect and "temporal" in base.card:
            card["temporal"] = base.card["temporal"]
    return card | with_people(base.card if base else {}, dataset.corpus)
