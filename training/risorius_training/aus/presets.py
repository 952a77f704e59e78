"""Every switch of a training run, and the two named sets of them."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

from risorius.errors import BadOption

FEATURE_KINDS = ("shape", "appearance", "learned")
FRAME_WEIGHT = 30.0  # In adapting, a new frame counts as this many references.


@dataclass(frozen=True)
class Preset:
    """Those not explained here are parameters of `IRKR`."""

    features: tuple[str, ...] = FEATURE_KINDS  # Triplets, HOG, and a bundle's encoder outputs.
    n_samples: int = 6000  # Frames drawn for each target, half of them active.
    iterative: bool = True  # Otherwise all features are selected in one shot.
    prior_weights: bool = True  # Weight the references back to the corpus's share of active frames.
    from_base: bool = True  # Tune the base's regressor, unless a fresh one is clearly better.
    selection: Literal["entropy", "correlation"] = "entropy"
    alpha: float | Literal["auto", "cv"] = "cv"
    max_features: int = 70
    n_components: int = 4
    min_gain: float | None = 0.01
    validation_fraction: float | None = 0.25
    max_correlation: float | None = 0.9
    leave_out: Literal["group", "sample"] = "group"

    def __post_init__(self) -> None:
        if not self.features or set(self.features) - set(FEATURE_KINDS):
            raise BadOption(
                f"the kinds of features are {', '.join(FEATURE_KINDS)}, "
                f"got {', '.join(self.features)!r}"
            )
        if self.alpha not in ("auto", "cv") and (
            isinstance(self.alpha, str) or not 0 <= self.alpha < math.inf
        ):
            raise BadOption(f"lambda is cv, auto or a number from 0, got {self.alpha!r}")

    def changed(self, **switches: Any) -> "Preset":
        """With those that are not None. Asking for no learned features asks for a fresh fit."""
        given = {name: value for name, value in switches.items() if value is not None}
        if "learned" not in given.get("features", FEATURE_KINDS):
            given.setdefault("from_base", False)
        return replace(self, **given)

    def irkr_parameters(self) -> dict[str, Any]:
        ours = ("features", "n_samples", "iterative", "prior_weights", "from_base")
        # A single fit starts cold, and gets more steps than a round that goes on from the last.
        one_shot = {} if self.iterative else {"step": self.max_features, "max_iter": 100}
        return {name: value for name, value in vars(self).items() if name not in ours} | one_shot


DEFAULT = Preset()
PAPER = replace(
    DEFAULT,
    features=("shape", "appearance"),
    alpha=0.06,
    prior_weights=False,
    from_base=False,
    validation_fraction=None,
    max_correlation=None,
    leave_out="sample",
)
PRESETS = {"default": DEFAULT, "paper": PAPER}
