"""Names for the array types that pass between the stages."""

from typing import Any

from numpy.typing import NDArray

Floats = NDArray[Any]
Ints = NDArray[Any]
Image = NDArray[Any]  # (height, width, 3) uint8, BGR
