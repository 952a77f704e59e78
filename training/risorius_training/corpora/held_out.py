"""Which people of the public sets may train the default model, and which are kept to score it."""

from typing import Literal

_EVERY = {"london": 4, "pedfe": 2}


def is_held_out(dataset: Literal["london", "pedfe"], person: int | str) -> bool:
    """Hold out by the set's own person number: a quarter of London and half of PEDFE."""
    return int(person) % _EVERY[dataset] == 0
