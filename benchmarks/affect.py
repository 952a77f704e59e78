"""What `coefficients`, `affect` and `expression` add to a frame, and whether an hour moves them.

python -m benchmarks.affect
"""

import argparse
from itertools import cycle, islice
from pathlib import Path
from time import perf_counter

import numpy as np

from risorius import SAMPLE_CLIP, Analyzer
from risorius.decode import read_video
from risorius.features import compute_features
from risorius.temporal import TemporalModel

OUTPUTS = "coefficients,affect,expression"


def added_time(analyzer, images, rounds):
    """The two streams take each frame in turn, so that the networks cool the caches as in use."""
    streams = analyzer.stream(), analyzer.stream(outputs=OUTPUTS)
    times = np.empty((rounds * len(images), 2, 2))
    for number, image in enumerate(islice(cycle(images), len(times))):
        for which in (number % 2, 1 - number % 2):
            started = perf_counter()
            observation = streams[which].observe(image, number / 30)
            observed = perf_counter()
            streams[which].measure(observation)
            times[number, which] = perf_counter() - np.array([started, observed])
    (frame, plain), (_, full) = 1e3 * np.median(times, axis=0)
    added = full - plain
    print(f"A frame takes {frame:.3f} ms; {OUTPUTS} add {added:.3f} ms ({added / frame:.0%}).")


def steadiness(analyzer, images):
    stream, bundle = analyzer.stream(), analyzer.bundle
    model = TemporalModel.of(bundle)
    seen = [stream.observe(image, number / 30).faces[0] for number, image in enumerate(images)]
    descriptors = np.array([face.descriptor for face in seen])
    values = compute_features(descriptors, model.features, bundle.encoder)
    clip_s = len(values) / 30

    def run(fps, duration_s):
        track, times = model.track(), np.arange(round(duration_s * fps)) / fps
        places = (times * 30).round(6) % len(values)
        frames = np.column_stack([np.interp(places, range(len(values)), v) for v in values.T])
        results = map(track.step, frames.astype(np.float32), times.tolist())
        return np.array([[*r["affect"].values(), *r["expression"].values()] for r in results])

    usual = run(30, clip_s)[::6]
    for fps in 10, 15, 25, 60:
        change = np.abs(run(fps, clip_s)[:: fps // 5] - usual)
        print(f"{fps} against 30 fps: mean change {change.mean():.4f}, most {change.max():.3f}")
    loops = run(10, 3600).reshape(-1, round(10 * clip_s), usual.shape[1])
    change = np.abs(loops[2:] - loops[1])
    early, late = change[:6].mean(), change[-6:].mean()
    print(f"An hour of loops against the second: mean change {early:.4f} early, {late:.4f} late")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    analyzer = Analyzer(arguments.model)
    analyzer.warm_up()
    images = [frame.image for frame in read_video(SAMPLE_CLIP)]
    added_time(analyzer, images, arguments.rounds)
    steadiness(analyzer, images)


if __name__ == "__main__":
    main()
