"""Experiments on renders: change one thing about a face, and see what else moves."""

import numpy as np
from numpy.random import Generator

from risorius.arrays import Floats
from risorius.decode import decode_picture
from risorius.pipeline.analyzer import Analyzer
from risorius_training.default_model.checks import Scores
from risorius_training.rendering.actions import AT, AUS, SIDED, Action, action_of
from risorius_training.rendering.camera import Camera
from risorius_training.rendering.props import backdrop
from risorius_training.rendering.scene import View, draw_light
from risorius_training.rendering.studio import SIZE, Setting, Studio

_LEVEL = 4.0
_TURNS = {"turned_25": [(25, 0), (-25, 0)], "nodded_15": [(0, 15), (0, -15)]}
_BROWS = [AT[1], AT[2], AT[4]]
_NOISE_LEVELS, _NOISY_FRAMES, _SETTLING_FRAMES = 3.0, 45, 10


class _Sitting:
    """One person, before one good camera."""

    def __init__(self, analyzer: Analyzer, studio: Studio, rng: Generator) -> None:
        self._analyzer, self._studio, self._rng = analyzer, studio, rng
        self._person = studio.person(rng)
        self._setting = Setting(backdrop(rng, SIZE), draw_light(rng), Camera())

    def picture(self, action: Action, yaw: float = 0, pitch: float = 0) -> bytes:
        view = View(yaw, pitch, look=(-yaw / 2, -pitch / 2))
        return self._studio.shoot(self._rng, self._person, action, view, self._setting).jpeg

    def aus(self, action: Action, yaw: float = 0, pitch: float = 0) -> Floats:
        faces = self._analyzer.analyze(self.picture(action, yaw, pitch))["faces"]
        return np.array([faces[0]["aus"].get(name, 0) if faces else np.nan for name in AUS])

    def lead(self, name: str, side: int) -> float:
        """How much stronger the moved side reads than the still one."""
        action = Action()
        action.intensities[AUS.index(name), side] = _LEVEL
        faces = self._analyzer.analyze(self.picture(action), outputs="sides")["faces"]
        if not faces:
            return np.nan
        sides = faces[0]["sides"][name]
        return (sides["left"] - sides["right"]) * (-1 if side else 1)

    def jitter(self, action: Action) -> Floats:
        """Each AU's standard deviation while only the camera's noise changes."""
        image, stream, rows = decode_picture(self.picture(action)), self._analyzer.stream(), []
        for frame in range(_NOISY_FRAMES):
            noisy = image + self._rng.normal(0, _NOISE_LEVELS, image.shape)
            faces = stream.process(noisy.clip(0, 255).astype(np.uint8), frame / 30)["faces"]
            rows.append([faces[0]["aus"].get(name, 0) if faces else np.nan for name in AUS])
        return np.asarray(np.std(rows[_SETTLING_FRAMES:], axis=0))


def probe(analyzer: Analyzer, studio: Studio, *, n_people: int, seed: int) -> Scores:
    sittings = [
        _Sitting(analyzer, studio, np.random.default_rng([seed, n])) for n in range(n_people)
    ]
    rest = np.array([sitting.aus(Action()) for sitting in sittings])
    rises = np.array([[s.aus(action_of({au: _LEVEL})) for s in sittings] for au in AT]) - rest
    scores: Scores = {"people": n_people, "specificity": _specificity(np.nanmean(rises, axis=1))}
    scores["blink_moves_brows"] = _worst(np.abs(rises[AT[45]][:, _BROWS]), [AUS[i] for i in _BROWS])
    for name, poses in _TURNS.items():
        changes = [
            abs(np.array([s.aus(Action(), *pose) for s in sittings]) - rest) for pose in poses
        ]
        scores[name] = _worst(np.vstack(changes), AUS)
        scores[name]["share_within_0.5"] = np.mean(np.vstack(changes).max(axis=1) <= 0.5)
    for name, action in (("resting", Action()), ("smiling", action_of({12: 3, 6: 2, 25: 2}))):
        scores[f"jitter_{name}"] = _worst(np.array([s.jitter(action) for s in sittings]), AUS)
    if "sides" in analyzer.outputs:
        leads = {n: np.array([s.lead(n, i % 2) for i, s in enumerate(sittings)]) for n in SIDED}
        scores["sides"] = {
            name: {"mean_lead": np.nanmean(lead), "share_right": np.mean(lead > 0)}
            for name, lead in leads.items()
        }
    return scores


def _specificity(rises: Floats) -> Scores:
    """`rises` has a row for each moved AU. A dropped jaw parts the lips, so that does not count."""
    others = rises.copy()
    np.fill_diagonal(others, -np.inf)
    others[[AT[26], AT[27]], AT[25]] = -np.inf
    each = {
        name: {"rise": rises[i, i], "next": AUS[others[i].argmax()], "next_rise": others[i].max()}
        for i, name in enumerate(AUS)
    }
    return {"rises_most": int((np.diag(rises) > others.max(axis=1)).sum()), **each}


def _worst(values: Floats, names: list[str] | tuple[str, ...]) -> Scores:
    """The AU whose mean over people is highest, and the highest value of any."""
    means = np.nanmean(values, axis=0)
    return {"au": names[means.argmax()], "mean": means.max(), "highest": np.nanmax(values)}
