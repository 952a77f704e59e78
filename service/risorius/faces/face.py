import math
from dataclasses import dataclass

from risorius.arrays import Floats
from risorius.faces.crop import Box


@dataclass(slots=True)
class Face:
    id: int
    landmarks: Floats  # (478, 3) pixels; z grows away from the camera.
    presence: float  # The mesh's log-odds that this is a face.
    hidden: Floats  # Activations inside the mesh network.
    box: Box

    @property
    def confidence(self) -> float:
        return 1 / (1 + math.exp(-self.presence))
