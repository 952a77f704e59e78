"""The packaged networks on the sample clip, which smiles at 1.7 s and is surprised at 3.5 s."""

import numpy as np
import pytest

from risorius import SAMPLE_CLIP, Analyzer
from risorius.decode import read_video
from risorius.pipeline.hindsight import Hindsight

OUTPUTS = ("affect", "expression")
REST, SMILE, SURPRISE = 6, 51, 105


@pytest.fixture(scope="module")
def analyzer():
    return Analyzer()


@pytest.fixture(scope="module")
def seen(analyzer):
    stream = analyzer.stream()
    return [stream.observe(f.image, f.timestamp) for f in read_video(SAMPLE_CLIP, end_s=4.2)]


def measured(analyzer, seen):
    return list(map(analyzer.stream(outputs=OUTPUTS).measure, seen))


def assert_reads_the_clip(results):
    rest, smile, surprise = (result["faces"][0] for result in results)
    for face, name in (rest, "neutral"), (smile, "happiness"), (surprise, "surprise"):
        assert max(face["expression"], key=face["expression"].get) == name
    assert smile["affect"]["valence"] > rest["affect"]["valence"] + 0.3
    assert surprise["affect"]["arousal"] > rest["affect"]["arousal"] + 0.2


def test_a_stream_a_picture_and_hindsight_all_read_the_clip(analyzer, seen):
    moments = REST, SMILE, SURPRISE
    assert_reads_the_clip([measured(analyzer, [seen[at]])[0] for at in moments])
    results = measured(analyzer, seen)
    assert_reads_the_clip([results[at] for at in moments])
    hindsight = Hindsight.of(analyzer.bundle, OUTPUTS)
    late = [r for pair in zip(results, seen, strict=True) for r in hindsight.push(*pair)]
    late += hindsight.finish()
    assert_reads_the_clip([late[at] for at in moments])


def test_ten_frames_a_second_give_what_thirty_do(analyzer, seen):
    slow, fast = (
        np.array([[*r["faces"][0]["affect"].values()] for r in results])
        for results in (measured(analyzer, seen[::3]), measured(analyzer, seen)[::3])
    )
    assert np.abs(slow - fast).mean() < 0.02


def test_neither_output_comes_unasked(analyzer, seen):
    assert not set(OUTPUTS) & analyzer.stream().measure(seen[0])["faces"][0].keys()
    assert "expression" not in analyzer.stream(outputs="affect").measure(seen[0])["faces"][0]
