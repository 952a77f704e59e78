"""Valence, arousal and expression classes from a recurrent network over each face's features."""

from risorius.temporal.causal import TemporalModel
from risorius.temporal.network import EXPRESSIONS

__all__ = ["EXPRESSIONS", "TemporalModel"]
