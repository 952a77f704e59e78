"""A user's own ONNX image encoder, run on a square crop around each face."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal, Self

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from risorius.arrays import Floats, Image
from risorius.errors import BadOption
from risorius.faces.crop import Square, cut_out
from risorius.faces.points import IBUG_68
from risorius.files.sheets import read_text
from risorius.runtime import open_session
from risorius_models.atomic import publish, staging
from risorius_training.corpora.extraction import source_frames
from risorius_training.corpora.recordings import Recording

Positive = Annotated[float, Field(gt=0)]


class EncoderSettings(BaseModel):
    """The network gets (pixel - mean) / std, for pixels from 0 to 255, in its channel order."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    model: Path
    size: int = Field(default=224, ge=8, le=2048)  # Used only if the model leaves it open.
    channels: Literal["rgb", "bgr"] = "rgb"
    mean: tuple[float, float, float] = (0, 0, 0)
    std: tuple[Positive, Positive, Positive] = (255, 255, 255)
    margin: Positive = 1.5  # The crop's side over the longer side of the 68 landmarks' box.
    output: str | None = None  # By default, the first.
    columns: tuple[int, int] | None = None  # From, and up to; by default all.


PRESETS = {
    "3ddfa": EncoderSettings(
        model=Path(),
        size=120,
        channels="bgr",
        mean=(127.5, 127.5, 127.5),
        std=(128, 128, 128),
        margin=2**0.5,
        columns=(52, 62),  # After 12 of pose and 40 of identity.
    ),
    "resnet": EncoderSettings(
        model=Path(), mean=(123.675, 116.28, 103.53), std=(58.395, 57.12, 57.375)
    ),
    "emofan": EncoderSettings(model=Path(), size=256),
}


class ImageEncoder:
    """Its vectors are kept beside the cached faces, so that each recording is encoded once."""

    def __init__(self, settings: EncoderSettings) -> None:
        self._settings = settings
        with settings.model.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        digest.update(settings.model_dump_json().encode())
        self._key = digest.hexdigest()[:16]
        try:
            self._session = open_session(settings.model)
        except Exception as error:  # onnxruntime's errors share no base class.
            raise BadOption(f"{settings.model} is not a usable ONNX model: {error}") from None
        self._input, *others = self._session.get_inputs()
        shape = self._input.shape
        if (
            others
            or len(shape) != 4
            or 3 not in (shape[1], shape[3])
            or self._input.type != "tensor(float)"
        ):
            raise BadOption(
                f"{settings.model} should take one float32 batch of colour pictures; "
                f"it takes {[(port.type, port.shape) for port in self._session.get_inputs()]}"
            )
        self._size = shape[2] if isinstance(shape[2], int) else settings.size
        self._output = settings.output or self._session.get_outputs()[0].name
        self._run(np.zeros((self._size, self._size, 3), np.float32))

    @classmethod
    def from_settings(cls, path: Path) -> Self:
        """From a JSON file of `EncoderSettings`, to which the model's path is relative."""
        if path.suffix.lower() == ".onnx":
            raise BadOption(
                f"onnx: takes a JSON file that says how to feed the model, such as "
                f'{{"model": "{path.name}"}}; or use one of {", ".join(PRESETS)}'
            )
        try:
            settings = EncoderSettings.model_validate_json(read_text(path))
        except ValidationError as error:
            faults = (" ".join([*map(str, f["loc"]), f["msg"]]) for f in error.errors())
            raise BadOption(f"{path}: {'; '.join(faults)}") from None
        model = Path(str(settings.model).replace("\\", "/")).expanduser()
        return cls(settings.model_copy(update={"model": path.parent / model}))

    def __call__(self, recording: Recording) -> Floats:
        kept = recording.seen.entry.with_suffix(f".{self._key}.npz")  # A zip has checksums.
        with suppress(Exception), kept.open("rb") as file:  # Damage can raise nearly anything.
            return np.asarray(np.load(file)["values"])
        seen = recording.seen
        frames = zip(source_frames(seen.source), seen.observations(), strict=True)
        rows = [self.encode(image, s.faces[0].landmarks) for (_, image), s in frames if s.faces]
        with staging(kept) as staged:
            np.savez(staged / kept.name, values=rows)
            publish(staged / kept.name, kept)
        return np.array(rows)

    def encode(self, image: Image, landmarks: Floats) -> Floats:
        settings, points = self._settings, landmarks[IBUG_68, :2]
        x, y = (points.min(axis=0) + points.max(axis=0)) / 2
        matrix = Square(x, y, settings.margin * np.ptp(points, axis=0).max()).matrix(self._size)
        bgr = cut_out(image, matrix, self._size, cv2.BORDER_CONSTANT)
        pixels = bgr if settings.channels == "bgr" else bgr[..., ::-1]
        return self._run(((pixels - settings.mean) / settings.std).astype(np.float32))

    def _run(self, pixels: Floats) -> Floats:
        batch = pixels.transpose(2, 0, 1)[None] if self._input.shape[1] == 3 else pixels[None]
        try:
            [output] = self._session.run([self._output], {self._input.name: batch})
        except Exception as error:
            raise BadOption(f"{self._settings.model} failed on a picture: {error}") from None
        # Feature maps are averaged over their places, as the layer before a ResNet's head does.
        places = (2, 3) if self._input.shape[1] == 3 else (1, 2)
        vector: Floats = (output.mean(axis=places) if output.ndim == 4 else output).ravel()
        start, stop = self._settings.columns or (0, len(vector))
        if not 0 <= start < stop <= len(vector):
            raise BadOption(
                f"{self._settings.model} gives {len(vector)} numbers, not columns {start} to {stop}"
            )
        return vector[start:stop]
