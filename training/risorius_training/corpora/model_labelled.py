"""The project's own labels for three public sets of faces (see model_labels/guide.md)."""

from pathlib import Path

import pandas as pd

LABELS = Path(__file__).with_name("model_labels")
LABELLED_SETS = ("fairface", "pedfe", "london")
TRAITS = ("age", "gender", "race")


def read_labels(name: str, split: str, folder: Path | None = None) -> pd.DataFrame:
    """The `train` or `score` rows of a set. A photo's frame is 0; an unknown label is NaN."""
    table = pd.read_csv((folder or LABELS) / f"{name}.csv", dtype={"subject": str})
    table = table[table["split"] == split].reset_index(drop=True)
    texts = dict.fromkeys(("hidden", "expression", "second_expression"), "")
    return (
        table.assign(frame=table.get("frame", 0)).astype(dict.fromkeys(texts, object)).fillna(texts)
    )
