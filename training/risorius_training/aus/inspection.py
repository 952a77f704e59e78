"""Drawing what each target looks at."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Polygon

from risorius import SAMPLE_CLIP
from risorius.arrays import Floats, Image
from risorius.aus import AU_NAMES
from risorius.decode import decode_picture, read_video
from risorius.errors import BadOption, BadPicture
from risorius.faces import FaceFinder
from risorius.features import HOG_IDS, TRIPLET_IDS, hog_patch, patch_outlines, triplet_points
from risorius_models.atomic import publish, staging
from risorius_models.bundle import Bundle
from risorius_training.corpora.corpus import target_name
from risorius_training.reports.style import panels

_TRIPLET, _PATCH = "#00d0ff", "#ffb000"


def feature_shares(bundle: Bundle, target: str) -> dict[int, float]:
    """Each feature's share of the projection, by the length of its column; the largest first."""
    regressor = bundle.regressors[target]
    lengths = np.linalg.norm(regressor.projection, axis=0)
    shares = lengths / (lengths.sum() or 1)
    return {int(regressor.features[i]): float(shares[i]) for i in np.argsort(-shares) if shares[i]}


def describe_features(bundle: Bundle, target: str) -> list[str]:
    """A line for each kind of feature in use; learned ones have no place on the face, but names."""
    shares = feature_shares(bundle, target)
    names = bundle.encoder.outputs if bundle.encoder else ()
    kinds = {
        "triplet": [feature for feature in shares if feature in TRIPLET_IDS],
        "HOG": [feature for feature in shares if feature in HOG_IDS],
        "learned": [feature for feature in shares if feature >= HOG_IDS.stop],
    }
    lines = [
        f"{len(f)} {kind} ({sum(map(shares.__getitem__, f)):.0%})" for kind, f in kinds.items()
    ]
    strongest = [names[feature - HOG_IDS.stop] for feature in kinds["learned"][:2]]
    return [", ".join(lines), *([f"learned, first: {', '.join(strongest)}"] if strongest else [])]


def inspect(
    bundle: Bundle, targets: Sequence[str], picture: Path | None, output: Path
) -> list[str]:
    """Draw on `picture`, or on the sample clip's face, and describe each target in a line."""
    names = [target_name(name) for name in targets] or list(bundle.regressors)
    if unknown := [name for name in names if name not in bundle.regressors]:
        raise BadOption(f"the model has no {unknown[0]}; it has {', '.join(bundle.regressors)}")
    image = decode_picture(picture.read_bytes()) if picture else next(read_video(SAMPLE_CLIP)).image
    if not (faces := FaceFinder().find(image)):
        raise BadPicture(f"no face was found in {picture}")
    with staging(output) as folder:
        draw_features(bundle, names, image, faces[0].landmarks).savefig(folder / output.name)
        publish(folder / output.name, output)
    return [f"{name}: {'; '.join(describe_features(bundle, name))}" for name in names]


def draw_features(
    bundle: Bundle, targets: Sequence[str], image: Image, landmarks: Floats
) -> Figure:
    figure, every = panels(len(targets), columns=3, height_in=4.4, width_in=3.6)
    figure.supxlabel(
        "Blue: landmark triplets, with a dot at the apex.\nOrange: HOG patches. Bold weighs more.",
        fontsize=9,
    )
    low, high = landmarks[:, :2].min(axis=0), landmarks[:, :2].max(axis=0)
    centre, reach = (low + high) / 2, 0.6 * (high - low).max()
    grey = image.mean(axis=2)
    for axes, target in zip(every, targets, strict=True):
        axes.imshow(grey, cmap="gray", vmin=0, vmax=1.4 * grey.max())
        _draw(axes, feature_shares(bundle, target), landmarks)
        axes.set_xlim(centre[0] - reach, centre[0] + reach)
        axes.set_ylim(centre[1] + reach, centre[1] - reach)
        axes.set(xticks=[], yticks=[])
        axes.set_title(f"{target} {AU_NAMES.get(target, '')}", parse_math=False)
        axes.set_xlabel("\n".join(describe_features(bundle, target)), fontsize=8, parse_math=False)
    return figure


def _draw(axes: Axes, shares: dict[int, float], landmarks: Floats) -> None:
    triplets: dict[tuple[int, ...], float] = defaultdict(float)
    patches: dict[int, float] = defaultdict(float)
    for feature, share in shares.items():
        if feature in TRIPLET_IDS:
            triplets[triplet_points(feature)] += share
        elif feature in HOG_IDS:
            patches[hog_patch(feature)] += share
    most = max([*triplets.values(), *patches.values(), 1e-9])
    outlines = patch_outlines(landmarks)
    for patch, share in patches.items():
        colours: dict[str, Any] = {"edgecolor": _PATCH, "facecolor": (_PATCH, 0.4 * share / most)}
        axes.add_patch(Polygon(outlines[patch], linewidth=0.3 + 2 * share / most, **colours))
    for points, share in triplets.items():
        x, y = landmarks[list(points), :2].T
        style: dict[str, Any] = {
            "linewidth": 0.4 + 2 * share / most,
            "alpha": 0.35 + 0.65 * share / most,
        }
        axes.plot(x, y, "o-", color=_TRIPLET, markevery=[1], markersize=3, **style)
