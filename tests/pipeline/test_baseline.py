import json

import numpy as np
import pytest

from risorius import Baseline
from risorius.errors import BadBaseline


@pytest.fixture(scope="module")
def baseline(analyzer, frames):
    return analyzer.baseline(frames[0])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_saved_baseline_opens_whole(baseline, tmp_path, encoding):
    path = tmp_path / "rest.json"
    baseline.save(path)
    path.write_text(path.read_text(), encoding=encoding, newline="\r\n")
    np.testing.assert_array_equal(Baseline.load(path).descriptor, baseline.descriptor)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": "x"}, "JSON object whose"),
        ({"format_version": 2}, "format_version is 2; this release reads 1"),
        ({"front_end": "x"}, "front_end is 'x'"),
        ({"frames": "many"}, "frames should be a count"),
        ({"descriptor": "AAAAAAAA"}, "damaged: expected"),
        ({"descriptor": "not base64"}, "damaged"),
        ({"descriptor": None}, "damaged"),
    ],
)
def test_damaged_baseline_is_refused_with_the_cause(baseline, change, message):
    with pytest.raises(BadBaseline, match=message):
        Baseline.from_dict(baseline.to_dict() | change)


def test_cut_off_file_is_refused(baseline, tmp_path):
    path = tmp_path / "rest.json"
    path.write_text(json.dumps(baseline.to_dict())[:500])
    with pytest.raises(BadBaseline, match="not JSON"):
        Baseline.load(path)
