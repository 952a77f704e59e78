"""From a picture to faces: detection, 478 landmarks, head pose and tracking."""

from risorius.faces.face import Face
from risorius.faces.finder import FaceFinder
from risorius.faces.tracking import Tracker

__all__ = ["Face", "FaceFinder", "Tracker"]
