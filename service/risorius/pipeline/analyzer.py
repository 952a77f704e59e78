"""The pipeline that every interface calls."""

from os import PathLike
from typing import Any

import numpy as np

from risorius import SAMPLE_CLIP
from risorius.aus import AU_NAMES
from risorius.decode import MAX_PIXELS, read_video
from risorius.errors import BadBaseline, BadOption
from risorius.faces import FaceFinder
from risorius.options import Options
from risorius.pipeline.baseline import Baseline
from risorius.pipeline.calibration import MeanRest
from risorius.pipeline.front_end import Picture, SeenFace
from risorius.pipeline.model import Model
from risorius.pipeline.stream import Stream
from risorius.results import Result
from risorius_models.bundle import Bundle, load_bundle


class Analyzer:
    """Action Unit intensities of the faces in pictures. Give each thread its own.

    Parameters
    ----------
    model : folder or Bundle, optional
        By default, the bundle that ships in the package.
    max_pixels : int
        Encoded pictures with more are refused before they are decoded.

    Examples
    --------
    >>> import cv2, risorius
    >>> _, bgr = cv2.VideoCapture(str(risorius.SAMPLE_CLIP)).read()
    >>> len(risorius.Analyzer().analyze(bgr)["faces"][0]["aus"])
    20
    """

    def __init__(
        self, model: str | PathLike[str] | Bundle | None = None, *, max_pixels: int = MAX_PIXELS
    ) -> None:
        self.bundle = model if isinstance(model, Bundle) else load_bundle(model)
        self._model = Model(self.bundle)
        self._finder = FaceFinder()
        self._max_pixels = max_pixels
        self.targets = self._model.targets
        self.outputs = self._model.outputs

    def analyze(
        self, picture: Picture, *, baseline: Baseline | None = None, **options: Any
    ) -> Result:
        """One BGR array or encoded picture. `options` are the fields of `Options`."""
        return self.stream(baseline=baseline, **options).process(picture, 0.0)

    def stream(self, *, baseline: Baseline | None = None, **options: Any) -> Stream:
        """Start a tracked sequence. `options` are the fields of `Options`."""
        chosen = Options.parse(options)
        if missing := [output for output in chosen.outputs if output not in self.outputs]:
            raise BadOption(
                f"this model cannot give {', '.join(missing)}; it gives {', '.join(self.outputs)}"
            )
        stream = Stream(self._finder, self._model, chosen, self._max_pixels)
        if baseline is not None:
            stream.set_baseline(baseline)
        return stream

    def baseline(self, picture: Picture) -> Baseline:
        """The baseline of the largest face in a resting photo."""
        rest = MeanRest(self.bundle)
        rest.add(self.resting_face(picture))
        return rest.baseline()

    def resting_face(self, picture: Picture) -> SeenFace:
        stream = self.stream()
        if not stream.observe(picture).faces:
            raise BadBaseline("no face was found in the resting photo")
        # Seen a second time, the face is cropped as it will be while it is tracked.
        faces = stream.observe(picture).faces
        if not faces:
            raise BadBaseline("the face in the resting photo is too unclear to follow")
        return faces[0]

    def info(self) -> dict[str, Any]:
        return {
            "id": self.bundle.id,
            "front_end": self.bundle.front_end,
            "targets": list(self.targets),
            "names": {name: AU_NAMES.get(name, name) for name in self.targets},
            "outputs": list(self.outputs),
            "card": self.bundle.card,
        }

    def warm_up(self) -> None:
        """Load every network and kernel, so that the first real frame is as quick as the rest."""
        image = next(read_video(SAMPLE_CLIP)).image
        stream = self.stream(outputs=self.outputs)
        for picture in (image, image, np.zeros_like(image)):
            stream.process(picture)
        self.baseline(image)
