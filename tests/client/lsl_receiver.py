"""Records the two LSL streams of a name around a smile, and prints JSON, timed from its onset."""

import json
import sys

import pylsl

inlets = []
for name in (sys.argv[1], f"{sys.argv[1]}-events"):
    (info,) = pylsl.resolve_byprop("name", name, timeout=120)
    inlets.append(pylsl.StreamInlet(info))
    inlets[-1].open_stream(120)
numbers, markers = inlets
labels = numbers.info(120).get_channel_labels()

samples = [numbers.pull_sample(120)]
n_smiles = 0
while n_smiles < 2:  # The first may have begun before we joined.
    (marker,), happened = markers.pull_sample(120)
    event = json.loads(marker)
    n_smiles += (event["type"], event.get("au")) == ("au_began", "AU12")
told = pylsl.local_clock()
while samples[-1][1] < told:
    samples.append(numbers.pull_sample(120))
named = [(dict(zip(labels, values, strict=True)), stamp - happened) for values, stamp in samples]
print(json.dumps({"samples": named, "event": event}))
