"""Results as two Lab Streaming Layer outlets: numbers, and events as markers."""

import json
import math
import socket
import time
from typing import Any

from risorius.arkit import BLENDSHAPES
from risorius.errors import BadOption, MissingExtra, needs_extra
from risorius.protocol import Ready
from risorius.results import Result

_FLUSH_S = 0.5  # Closing an outlet discards what its threads have not sent.


class LslSink:
    """Channels are named as the columns of `risorius analyze`, and fixed by the `ready` message."""

    def __init__(self, name: str, ready: Ready) -> None:
        if not name.strip():
            raise BadOption("an LSL stream needs a name")
        with needs_extra("lsl"):
            try:
                import pylsl
            except RuntimeError:  # On some systems, pylsl comes without its library.
                raise MissingExtra(
                    "pylsl cannot load liblsl; install it, and set PYLSL_LIB to its path"
                ) from None

        self._clock = pylsl.local_clock
        self._channels = _channels(ready)

        def describe(own_name: str, kind: str, count: int, sample_format: str) -> Any:
            # With a source id, a recorder finds the stream again when this program is restarted.
            source = f"risorius:{socket.gethostname()}:{own_name}"
            info = pylsl.StreamInfo(
                own_name, kind, count, pylsl.IRREGULAR_RATE, sample_format, source
            )
            acquisition = info.desc().append_child("acquisition")
            acquisition.append_child_value("manufacturer", "Risorius")
            acquisition.append_child_value("model", ready["model"])
            return info

        labels = ["face_id", "flagged", "calibrated", *self._channels]
        numbers = describe(name, "FACS", len(labels), "float32")
        numbers.set_channel_labels(labels)
        self._numbers = pylsl.StreamOutlet(numbers)
        self._markers = pylsl.StreamOutlet(describe(f"{name}-events", "Markers", 1, "string"))
        self._no_face = [math.nan] * len(labels)

    def close(self) -> None:
        if self._numbers.have_consumers() or self._markers.have_consumers():
            time.sleep(_FLUSH_S)
        del self._numbers, self._markers

    def send(self, result: Result, age_s: float = 0.0) -> None:
        """Samples are stamped with when the frame was taken, which was `age_s` ago."""
        taken = self._clock() - age_s
        faces: list[Any] = result["faces"]
        for face in faces:
            values = [face[output][key] for output, key in self._channels.values()]
            sample = [face["id"], bool(face["flags"]), face["calibrated"], *values]
            self._numbers.push_sample(sample, taken)
        if not faces:
            self._numbers.push_sample(self._no_face, taken)
        for event in result.get("events", ()):
            has_ended = event["type"] in ("au_ended", "face_left")
            happened = event["offset"] if has_ended else event["onset"]
            self._markers.push_sample([json.dumps(event)], taken + happened - result["timestamp"])


def _channels(ready: Ready) -> dict[str, tuple[str, str]]:
    """Each channel's output, and its key there."""
    groups = {
        "pose": ("pose_{}", ("yaw", "pitch", "roll")),
        "aus": ("{}_r", ready["targets"]),
        "gaze": ("gaze_{}", ("yaw", "pitch")),
        "affect": ("{}", ("valence", "arousal")),
        "blendshapes": ("blendshape_{}", BLENDSHAPES),
    }
    given = {"pose", "aus", *ready["options"]["outputs"]}
    return {
        pattern.format(key): (output, key)
        for output, (pattern, keys) in groups.items()
        if output in given
        for key in keys
    }
