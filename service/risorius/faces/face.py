from dataclasses import dataclass

from risorius.arrays import Floats
from risorius.faces.crop import Box


@dataclass(slots=True)
class Face:
    id: int
    landmarks: Floats  # (478, 3) pixels; z grows away from the camera.
    confidence: float
    hidden: Floats  # Activations inside the mesh network.
    box: Box
