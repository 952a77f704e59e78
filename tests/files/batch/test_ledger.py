from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from risorius.files.batch.ledger import claim_tables, free_names
from risorius.files.sources import Source

PATHS = [
    folder + name + suffix
    for folder in ("", "a/", "A/", "a/a/", "b/a/")
    for name in ("a", "A", "a.mp4")
    for suffix in (".mp4", ".mov")
]


def videos(*paths):
    return [Source("video", path, Path("/data", path)) for path in paths]


def names(folder, sources):
    tables = claim_tables(folder, sources, ".csv")
    return [table.relative_to(folder).as_posix() for table in tables]


@pytest.mark.parametrize(
    ("inputs", "outputs"),
    [
        (["a/one.mp4", "b/two.v2.mov"], ["one.csv", "two.v2.csv"]),
        (["a/clip.mp4", "b/clip.mp4"], ["a/clip.csv", "b/clip.csv"]),
        (["clip.mp4", "clip.mov"], ["clip.mp4.csv", "clip.mov.csv"]),
        (["Summary.mp4"], ["Summary.mp4.csv"]),
    ],
)
def test_names_are_as_plain_as_they_can_be(tmp_path, inputs, outputs):
    assert names(tmp_path, videos(*inputs)) == outputs


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.sets(st.sampled_from(PATHS)))
def test_names_never_clash_even_where_case_is_ignored(inputs):
    outputs = free_names(videos(*inputs), set())
    assert len({name.lower() for name in outputs}) == len(inputs)


def test_a_name_stays_with_its_input_across_runs(tmp_path):
    first, second = videos("a/clip.mp4", "b/clip.mp4")
    assert names(tmp_path, [first]) == ["clip.csv"]
    assert names(tmp_path, [second]) != ["clip.csv"]
    assert names(tmp_path, [second, first])[1] == "clip.csv"


def test_runs_at_the_same_moment_never_get_the_same_name(tmp_path):
    sites = [videos(*(f"s{site}/p{n}.mp4" for n in range(10))) for site in range(4)]
    with ThreadPoolExecutor(4) as threads:
        claimed = list(threads.map(lambda sources: names(tmp_path, sources), sites))
    assert len({name for site in claimed for name in site}) == 40
