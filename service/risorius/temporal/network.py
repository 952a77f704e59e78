"""A bundle's recurrent network: what it takes, what it gives, and how it counts time.

A network steps at one rate, whatever the camera's. Time is cut into slots of `step_s`; a slot
holds its latest frame, and an empty one a straight line between its neighbours. No state lives
longer than `window` slots, the length it was trained on, so nothing can drift: windows overlap
by half, and their outputs fade into each other.
"""

import sys
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from risorius.arrays import Floats
from risorius.features.learned import fingerprint
from risorius.runtime import open_session
from risorius_models.bundle import Bundle, BundleError, Temporal

AFFECT = ("valence", "arousal")
EXPRESSIONS = ("neutral", "anger", "disgust", "fear", "happiness", "sadness", "surprise")
CLASS_PREFIX = "expression_"

Direction = Literal["causal", "bidirectional"]


class TemporalSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    direction: Direction
    targets: tuple[str, ...] = Field(min_length=1)
    step_s: float = Field(gt=0)
    window: int = Field(ge=2, multiple_of=2)
    features: tuple[int, ...] = ()
    encoder: str | None = None  # The fingerprint of the encoder that gave the learned features.
    served: tuple[str, ...] = ("affect", "expression")  # Fewer once another network takes one.

    @property
    def heads(self) -> dict[str, dict[str, int]]:
        """For each output of a result, the column of each of its values."""
        heads: dict[str, dict[str, int]] = {}
        for column, target in enumerate(self.targets):
            if target in AFFECT:
                heads.setdefault("affect", {})[target] = column
            elif target.startswith(CLASS_PREFIX):
                heads.setdefault("expression", {})[target.removeprefix(CLASS_PREFIX)] = column
        return {output: columns for output, columns in heads.items() if output in self.served}


class Network:
    def __init__(self, model: Temporal) -> None:
        try:
            self.settings = TemporalSettings.model_validate(model.settings)
        except ValidationError as error:
            fault = error.errors()[0]
            raise BundleError(f"temporal setting {fault['loc'][0]}: {fault['msg']}") from None
        self._onnx = model.onnx
        self.heads = self.settings.heads
        self.half = self.settings.window // 2
        rise = (np.arange(self.half, dtype=np.float32) + 0.5) / self.half
        self.fade = np.concatenate([rise, 1 - rise])  # The weight of a window's output, by age.

    @cached_property
    def session(self) -> Any:
        return open_session(self._onnx)

    def slot(self, elapsed_s: float) -> int:
        # Rounded, so that frames which come at the network's own rate sit mid-slot.
        return round(min(elapsed_s / self.settings.step_s, sys.maxsize))

    def describe(self, row: Floats, outputs: Collection[str]) -> dict[str, dict[str, float]]:
        values = row.tolist()
        return {
            output: {name: round(values[column], 4) for name, column in columns.items()}
            for output, columns in self.heads.items()
            if output in outputs
        }


def networks_of(bundle: Bundle, direction: Direction) -> list[Network]:
    networks = {name: Network(model) for name, model in bundle.temporal.items()}
    for name, network in networks.items():
        if network.settings.encoder not in (None, fingerprint(bundle.encoder)):
            raise BundleError(
                f"the temporal model {name!r} was trained on another encoder; train it again"
            )
    return [network for network in networks.values() if network.settings.direction == direction]


def shared_features(networks: Sequence[Network]) -> tuple[Floats, list[Floats]]:
    """The features that any network needs, and where each network finds its own among them."""
    wanted = [np.array(network.settings.features, dtype=np.int32) for network in networks]
    features = np.unique(np.concatenate(wanted))
    return features, [np.searchsorted(features, ids) for ids in wanted]


def between(first: Floats, last: Floats, slots: int) -> list[Floats]:
    """What fills the empty slots between two frames that lie `slots` apart."""
    return [first + (last - first) * (slot / slots) for slot in range(1, slots)]
