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

joined = pylsl.local_clock()
event, happened = {}, 0.0
while not (event.get("au") == "AU12" and event["type"] == "au_began" and happened > joined + 0.5):
    (marker,), happened = markers.pull_sample(120)
    event = json.loads(marker)
samples = [numbers.pull_sample(120)]
while samples[-1][1] < happened + 0.5:
    samples.append(numbers.pull_sample(120))
named = [(dict(zip(labels, values, strict=True)), stamp - happened) for values, stamp in samples]
print(json.dumps({"samples": named, "event": event}))
