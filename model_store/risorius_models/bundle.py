"""A trained model as a folder: `manifest.json`, arrays in `.npz`, temporal models in ONNX.

Data files are named after their checksum and the manifest is moved in last, so a folder always
holds one whole bundle, the old or the new, wherever a save is interrupted.
"""

import hashlib
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import count, starmap, takewhile
from os import PathLike
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from risorius_models.atomic import SCRATCH, publish, staging
from risorius_models.errors import ModelError
from risorius_models.parts import Array, Convolution, Encoder, Regressor, Temporal, Vision, checked

__all__ = [
    "Bundle",
    "BundleError",
    "Encoder",
    "Regressor",
    "Temporal",
    "check_destination",
    "load_bundle",
    "save_bundle",
]

FORMAT = "risorius-bundle"
FORMAT_VERSION = 2  # Adds an encoder's `vision`. A bundle without one is still saved as format 1.
DEFAULT_FOLDER = Path(__file__).with_name("default")

_MANIFEST = "manifest.json"
_CALIBRATION = ("calm", "top", "stand_in")
_DATA_FILE = re.compile(r"(regressors|encoder|temporal)-[0-9a-f]{12}\.(npz|onnx)")


class BundleError(ModelError):
    """A bundle is missing, damaged or too new, or cannot be saved where asked."""


@dataclass(frozen=True, eq=False)
class Bundle:
    """`rest` is the mean descriptor of resting faces; `card` is free JSON about the model."""

    regressors: dict[str, Regressor]
    rest: Array
    front_end: str
    encoder: Encoder | None = None
    temporal: dict[str, Temporal] = field(default_factory=dict)
    card: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "rest", checked("rest", self.rest, (len(self.rest),)))

    @cached_property
    def id(self) -> str:
        """A short hash of everything that decides a result, which the card does not."""
        digest = hashlib.sha256()
        for part in self._content():
            digest.update(part)
        return digest.hexdigest()[:12]

    def _content(self) -> Iterator[bytes]:
        outputs = self.encoder.outputs if self.encoder else None
        yield json.dumps([self.front_end, list(self.regressors), outputs]).encode()
        for array in (_regressor_arrays(self) | _encoder_arrays(self.encoder)).values():
            yield array.tobytes()
        for name, model in sorted(self.temporal.items()):
            settings = json.loads(json.dumps(model.settings))  # As they will be read back.
            yield json.dumps([name, settings], sort_keys=True).encode()
            yield model.onnx


def _regressor_arrays(bundle: Bundle) -> dict[str, Array]:
    # By position, since a target's name may be any text.
    return {"rest": bundle.rest} | {
        f"{index}.{part.name}": getattr(regressor, part.name)
        for index, regressor in enumerate(bundle.regressors.values())
        for part in fields(regressor)
    }


def _encoder_arrays(encoder: Encoder | None) -> dict[str, Array]:
    if encoder is None:
        return {}
    arrays = _layer_arrays(encoder, "")
    if vision := encoder.vision:
        arrays |= _layer_arrays(vision, "vision.")
        arrays |= {f"vision.{name}": getattr(vision, name) for name in _CALIBRATION}
        arrays |= {
            f"vision.{index}.{part.name}": np.asarray(getattr(layer, part.name), np.float32)
            for index, layer in enumerate(vision.convolutions)
            for part in fields(layer)
        }
    return arrays


def _layer_arrays(network: Encoder | Vision, prefix: str) -> dict[str, Array]:
    return {
        f"{prefix}{layer}.{part}": array
        for part in ("weights", "biases")
        for layer, array in enumerate(getattr(network, part))
    }


def _encoder_of(arrays: dict[str, Array], outputs: list[str]) -> Encoder:
    def series(pattern: str) -> tuple[Any, ...]:
        return tuple(
            arrays[name] for name in takewhile(arrays.__contains__, map(pattern.format, count()))
        )

    vision = None
    if "vision.calm" in arrays:
        parts = (series(f"vision.{{}}.{part.name}") for part in fields(Convolution))
        vision = Vision(
            tuple(starmap(Convolution, zip(*parts, strict=True))),
            series("vision.{}.weights"),
            series("vision.{}.biases"),
            *(arrays[f"vision.{name}"] for name in _CALIBRATION),
        )
    return Encoder(series("{}.weights"), series("{}.biases"), tuple(outputs), vision)


def _packed(arrays: dict[str, Array]) -> bytes:
    """As `.npz`. An array whose values all fit float16 exactly is stored so; nothing is rounded."""
    stored: dict[str, Any] = {}
    for name, array in arrays.items():
        with np.errstate(over="ignore"):
            half = array.astype(np.float16)
        stored[name] = half if array.dtype.kind == "f" and np.array_equal(half, array) else array
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **stored)
    return buffer.getvalue()


def _files(bundle: Bundle) -> dict[str, bytes]:
    """Every file of the bundle by name, the manifest last."""
    files: dict[str, bytes] = {}

    def add(pattern: str, data: bytes) -> str:
        name = pattern.format(hashlib.sha256(data).hexdigest()[:12])
        files[name] = data
        return name

    manifest = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION if bundle.encoder and bundle.encoder.vision else 1,
        "id": bundle.id,
        "front_end": bundle.front_end,
        "targets": list(bundle.regressors),
        "regressors": add("regressors-{}.npz", _packed(_regressor_arrays(bundle))),
        "encoder": bundle.encoder
        and {
            "file": add("encoder-{}.npz", _packed(_encoder_arrays(bundle.encoder))),
            "outputs": bundle.encoder.outputs,
        },
        "temporal": {
            name: {"file": add("temporal-{}.onnx", model.onnx), "settings": model.settings}
            for name, model in sorted(bundle.temporal.items())
        },
        "card": bundle.card,
        "sha256": {name: hashlib.sha256(data).hexdigest() for name, data in files.items()},
    }
    return files | {_MANIFEST: (json.dumps(manifest, indent=1, allow_nan=False) + "\n").encode()}


def check_destination(folder: str | PathLike[str]) -> None:
    """Refuse a place that holds anything but a bundle. Call this before a long training run."""
    folder = Path(folder)
    if not folder.exists():
        return
    if folder.is_dir() and all(
        _DATA_FILE.fullmatch(path.name) or path.name.startswith(SCRATCH)
        for path in folder.iterdir()
    ):
        return
    try:
        _read_manifest(folder)
    except BundleError:
        raise BundleError(
            f"{folder} exists and is not a bundle, so it is left alone; name a new or empty folder"
        ) from None


def save_bundle(bundle: Bundle, folder: str | PathLike[str]) -> None:
    """Write a bundle, or replace one. Other files that lie beside an old bundle are kept."""
    folder = Path(folder)
    check_destination(folder)
    files = _files(bundle)
    with staging(folder / _MANIFEST) as staged:  # Savers take turns, or each would prune the other.
        for name, data in files.items():
            (staged / name).write_bytes(data)
        for name in files:
            publish(staged / name, folder / name)
        for path in folder.iterdir():
            if _DATA_FILE.fullmatch(path.name) and path.name not in files:
                path.unlink()


def load_bundle(folder: str | PathLike[str] | None = None) -> Bundle:
    """Read and verify a bundle; without a folder, the one that ships in the package."""
    folder = DEFAULT_FOLDER if folder is None else Path(folder)
    manifest = _read_manifest(folder)
    version = manifest.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise BundleError(
            f"the bundle in {folder} has format {version}, and this release reads formats "
            f"up to {FORMAT_VERSION}; upgrade Risorius"
        )
    try:
        return _assemble(folder, manifest)
    except KeyError as error:
        raise BundleError(f"the bundle in {folder} is damaged: it lacks {error}") from error
    except (ValueError, TypeError, AttributeError, BadZipFile) as error:
        raise BundleError(f"the bundle in {folder} is damaged: {error}") from error


def _read_manifest(folder: Path) -> dict[str, Any]:
    if not folder.is_dir():
        raise BundleError(f"there is no bundle at {folder}: it is not a folder")
    try:
        manifest = json.loads((folder / _MANIFEST).read_bytes())
    except FileNotFoundError:
        raise BundleError(f"there is no bundle at {folder}: it has no {_MANIFEST}") from None
    except ValueError as error:
        raise BundleError(
            f"the bundle in {folder} is damaged: {_MANIFEST} is not JSON ({error})"
        ) from error
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise BundleError(f"there is no bundle at {folder}: its {_MANIFEST} is of another kind")
    return manifest


def _assemble(folder: Path, manifest: dict[str, Any]) -> Bundle:
    def read(name: str) -> bytes:
        if not _DATA_FILE.fullmatch(name) or not (folder / name).is_file():
            raise ValueError(f"{name} is missing")
        data = (folder / name).read_bytes()
        if hashlib.sha256(data).hexdigest() != manifest["sha256"][name]:
            raise ValueError(f"{name} does not match its checksum")
        return data

    def unpack(name: str) -> dict[str, Array]:
        with np.load(io.BytesIO(read(name)), allow_pickle=False) as arrays:
            return dict(arrays)

    if manifest["format_version"] not in range(1, FORMAT_VERSION + 1):
        raise ValueError(f"there is no format {manifest['format_version']!r}")
    arrays = unpack(manifest["regressors"])
    regressors = {
        target: Regressor(*(arrays[f"{index}.{part.name}"] for part in fields(Regressor)))
        for index, target in enumerate(manifest["targets"])
    }
    entry = manifest["encoder"]
    encoder = _encoder_of(unpack(entry["file"]), entry["outputs"]) if entry else None
    temporal = {
        name: Temporal(read(entry["file"]), entry["settings"])
        for name, entry in manifest["temporal"].items()
    }
    front_end, card = manifest["front_end"], dict(manifest["card"])
    bundle = Bundle(regressors, arrays["rest"], front_end, encoder, temporal, card)
    if bundle.id != manifest["id"]:
        raise ValueError(f"{_MANIFEST} was changed outside its card, and no longer matches its id")
    return bundle
