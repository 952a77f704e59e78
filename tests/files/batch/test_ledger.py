from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from risorius.files.analysis import AnalysisSettings
from risorius.files.batch.job import Job
from risorius.files.batch.ledger import Ledger
from risorius.files.sources import Source
from risorius.files.tables.formats import Format

PATHS = [
    folder + name + suffix
    for folder in ("", "a/", "A/", "a/a/", "b/a/")
    for name in ("a", "A", "a.mp4")
    for suffix in (".mp4", ".mov")
]


def videos(*paths):
    return [Source("video", path, Path("/data", path)) for path in paths]


def names(folder, sources):
    tables = Ledger(folder).tables(sources, ".csv")
    return [table.relative_to(folder).as_posix() for table in tables]


@pytest.mark.parametrize(
    ("inputs", "outputs"),
    [
        (["a/one.mp4", "b/two.v2.mov"], ["one.csv", "two.v2.csv"]),
        (["a/clip.mp4", "b/clip.mp4"], ["a/clip.csv", "b/clip.csv"]),
        (["clip.mp4", "clip.mov"], ["clip.mp4.csv", "clip.mov.csv"]),
    ],
)
def test_names_are_as_plain_as_they_can_be(tmp_path, inputs, outputs):
    assert names(tmp_path, videos(*inputs)) == outputs


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.sets(st.sampled_from(PATHS)))
def test_names_never_clash_even_where_case_is_ignored(inputs):
    outputs = names(Path("/nowhere"), videos(*inputs))
    assert len({name.lower() for name in outputs}) == len(inputs)


def test_a_name_stays_with_its_input_across_runs(tmp_path):
    first, second = videos("a/clip.mp4", "b/clip.mp4")
    Ledger(tmp_path).begin(
        Job((first,), tmp_path / "clip.csv", Format.CSV, AnalysisSettings(), None, "m")
    )
    assert names(tmp_path, [second]) != ["clip.csv"]
    assert names(tmp_path, [second, first])[1] == "clip.csv"
