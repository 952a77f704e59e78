"""Write a manifest of the model-labelled PEDFE frames whose people trained no default model.

python -m benchmarks.labelled_frames DATA pedfe.csv

The learning curves, the ablations and the comparison of inputs are all measured on it.
"""

import argparse
from importlib.resources import files
from pathlib import Path

import pandas as pd

LABELS = files("risorius_training.corpora") / "model_labels" / "pedfe.csv"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds pedfe/")
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--labels", type=Path, default=LABELS)
    arguments = parser.parse_args()
    table = pd.read_csv(arguments.labels).query("split == 'score'")
    table["path"] = [arguments.data.resolve() / "pedfe" / path for path in table["path"]]
    table = table.filter(regex=r"^(path|subject|frame|AU\d\d|valence|arousal)$")
    # So named, an AU that is never more than a trace is still an intensity.
    table.columns = table.columns.str.replace(r"^(AU\d\d)$", r"\1_r", regex=True)
    table.to_csv(arguments.manifest, index=False)
    print(f"{len(table):,} frames of {table['subject'].nunique()} people: {arguments.manifest}")


if __name__ == "__main__":
    main()
