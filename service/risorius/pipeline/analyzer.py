"""The pipeline that every interface calls."""

from collections.abc import Iterable
from contextlib import suppress
from copy import copy
from os import PathLike
from typing import Any, Self

import numpy as np

from risorius import SAMPLE_CLIP
from risorius.aus import AU_NAMES
from risorius.decode import MAX_PIXELS, read_video
from risorius.decode.window import Picture
from risorius.errors import BadBaseline, BadOption
from risorius.faces import FaceFinder
from risorius.options import MAX_FACES, FaceChoice, Options, parse_face
from risorius.pipeline.baseline import Baseline
from risorius.pipeline.model import Model
from risorius.pipeline.sitting import resting_baseline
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
    >>> 0 <= risorius.Analyzer().analyze(bgr)["faces"][0]["aus"]["AU12"] <= 5
    True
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
        self,
        picture: Picture,
        *,
        baseline: Baseline | None = None,
        baseline_face: FaceChoice | None = None,
        **options: Any,
    ) -> Result:
        """One BGR array or encoded picture. `options` are the fields of `Options`."""
        stream = self.stream(baseline=baseline, baseline_face=baseline_face, **options)
        return stream.process(picture, 0.0)

    def stream(
        self,
        *,
        baseline: Baseline | None = None,
        baseline_face: FaceChoice | None = None,
        live: bool = False,
        **options: Any,
    ) -> Stream:
        """Start a tracked sequence. `options` are the fields of `Options`.

        `baseline` goes to the face that resembles it, unless `baseline_face` chooses one.
        If `live`, the search for small faces is spread over frames, so that none takes long.
        """
        chosen = Options.parse(options)
        if missing := [output for output in chosen.outputs if output not in self.outputs]:
            raise BadOption(
                f"this model cannot give {', '.join(missing)}; it gives {', '.join(self.outputs)}"
            )
        stream = Stream(self._finder, self._model, chosen, self._max_pixels, live=live)
        if baseline is not None:
            stream.set_baseline(baseline, baseline_face)
        elif baseline_face is not None:
            raise BadOption("baseline_face says whose the baseline is, but there is no baseline")
        return stream

    def baseline(self, picture: Picture, face: FaceChoice | None = None) -> Baseline:
        """The baseline of a resting photo. If it shows several faces, `face` must choose one."""
        return self.baseline_of([(picture, None)], face)

    def baseline_of(
        self, frames: Iterable[tuple[Picture, float | None]], face: FaceChoice | None = None
    ) -> Baseline:
        """The baseline of a resting clip's pictures and timestamps. Photos have None for a time."""
        choice = None if face is None else parse_face(face)
        return resting_baseline(self._model, self.stream(max_faces=MAX_FACES), frames, choice)

    def twin(self) -> Self:
        """One for another thread, which shares the model's memory."""
        twin = copy(self)
        twin._finder = FaceFinder()
        return twin

    def info(self) -> dict[str, Any]:
        return {
            "id": self.bundle.id,
            "front_end": self.bundle.front_end,
            "targets": list(self.targets),
            "names": {name: AU_NAMES.get(name, name) for name in self.targets},
            "outputs": list(self.outputs),
            "card": _without_hashes(self.bundle.card),
        }

    def warm_up(self) -> None:
        """Load every network and kernel, so that the first real frame is as quick as the rest."""
        image = next(read_video(SAMPLE_CLIP)).image
        stream = self.stream(outputs=self.outputs)
        for picture in (image, image, np.zeros_like(image)):
            stream.process(picture)
        with suppress(BadBaseline):  # Another bundle need not read the sample as resting.
            self.analyze(image, baseline=self.baseline(image))


def _without_hashes(card: dict[str, Any]) -> dict[str, Any]:
    """Those of the training files run to many thousands, and only training reads them."""
    training = card.get("training")
    if not isinstance(training, dict):
        return card
    return card | {"training": {key: value for key, value in training.items() if key != "files"}}
