import math
from dataclasses import dataclass

from risorius.arrays import Floats
from risorius.faces.crop import Box, Square, square_around
from risorius.faces.points import LEFT_EYE_CORNERS, RIGHT_EYE_CORNERS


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

    @property
    def square(self) -> Square:
        """The crop in which the mesh looks for it next."""
        eyes = self.landmarks[RIGHT_EYE_CORNERS[0]], self.landmarks[LEFT_EYE_CORNERS[0]]
        return square_around(self.box, *eyes)
