"""Two teachers learn the labels; the encoder's networks learn from them and the renders."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from torch.optim.swa_utils import update_bn

from risorius.arrays import Floats, Image, Ints
from risorius_models.parts import Convolution
from risorius_training.default_model.basis import Basis, fit_basis
from risorius_training.default_model.batches import PixelBatches, PointBatches, as_input
from risorius_training.default_model.lessons import RENDERS, TRANSFERS, Album, Lessons
from risorius_training.default_model.networks import fitting
from risorius_training.default_model.networks.branches import Dense, Layers, PixelNetwork
from risorius_training.default_model.networks.fitting import Schedule, expected, importance, run
from risorius_training.default_model.networks.resnet import ResNet
from risorius_training.default_model.shards import each_measures, read_pixels, save_arrays

_BASIS_ROWS = 9000
_RESNET_SHARE = 0.6  # Of the teachers' opinion.
_UNTAUGHT_SHARE = 0.29  # Of the pixel network's first term, which learns from the labels alone.
_SECOND_TERM_SHARE = 0.65  # Of its final weights.
_SETTLING_BATCHES = 24
# Transfers teach the pixel network strong expressions on new faces, and only mislead the others.
_UNTRANSFERRED = {TRANSFERS: 0.0}
_MAP_NOISE = 0.3  # In units of the spread of the last convolution's values.


@dataclass(frozen=True)
class Plan:
    resnet: Schedule
    dense_teacher: Schedule
    pixels: Schedule
    second_term: Schedule  # Of the pixel network.
    measures: Schedule
    specialist: Schedule

    def scaled(self, effort: float) -> Self:
        schedules = (getattr(self, field.name) for field in fields(self))
        return type(self)(*(replace(s, steps=max(round(effort * s.steps), 1)) for s in schedules))


PLAN = Plan(
    Schedule(steps=2400, batch=64, learning_rate=1.2e-3, weight_decay=0.05, orthogonal=False),
    Schedule(steps=3000, batch=512, learning_rate=3e-3, weight_decay=0.15),
    Schedule(steps=14_000, batch=128, learning_rate=3e-3, weight_decay=0.1),
    Schedule(steps=16_000, batch=128, learning_rate=2.4e-3, weight_decay=0.1),
    Schedule(steps=2500, batch=512, learning_rate=3e-3, weight_decay=0.6),
    Schedule(steps=2000, batch=384, learning_rate=3e-3, weight_decay=0.3),
)


class Readout(NamedTuple):
    """Trained dense layers, and what they give for the pictures that were set aside."""

    layers: Layers
    set_aside: Floats


class Branch(NamedTuple):
    """The specialist learns what only renders label: sides, shapes and gaze."""

    generalist: Readout
    specialist: Readout
    convolutions: tuple[Convolution, ...] = ()


class School:
    """Each network is kept in `folder` as it learns."""

    def __init__(
        self, corpus: Album, plan: Plan, folder: Path, seed: int, *, pretrained: bool = True
    ) -> None:
        self.corpus, self._plan, self._folder, self._seed = corpus, plan, folder, seed
        self._pretrained, self._outputs = pretrained, corpus.outputs

    @cached_property
    def basis(self) -> Basis:
        step = max(len(self.corpus.people) // _BASIS_ROWS, 1)
        sample = [measures[::step].copy() for measures in each_measures(self.corpus.shards.all)]
        return fit_basis(np.vstack(sample), self._seed)

    @cached_property
    def points(self) -> Floats:
        return self.basis.project(each_measures(self.corpus.shards.all))

    @cached_property
    def _pixels(self) -> Image:
        return read_pixels(self.corpus.shards.all)

    @cached_property
    def _untaught(self) -> Lessons:
        return self.corpus.reweighed(self.corpus.lessons(), _UNTRANSFERRED)

    @cached_property
    def lessons(self) -> Lessons:
        """With what the teachers expect of each still."""
        path = self._folder / "opinions.npz"
        if not path.exists():
            lessons, stills = self._untaught, np.arange(len(self.corpus.stills))
            by_resnet = self._look(self._fit_resnet(lessons), stills)
            counts = importance(lessons, self._outputs, rendered=0.1)
            draw = PointBatches(lessons, self.points, self.basis.noise)
            dense = self._fit_dense(
                "dense teacher", (128, 384, 256), draw, counts, self._plan.dense_teacher
            )
            by_dense = run(dense, self.points.__getitem__, stills)
            save_arrays(path, {"resnet": by_resnet, "dense": by_dense})
        with np.load(path) as saved:
            first, second = (expected(saved[name], self._outputs) for name in ("resnet", "dense"))
        return self.corpus.lessons(second + _RESNET_SHARE * (first - second))

    @cached_property
    def measures_branch(self) -> Branch:
        n = self.basis.n_without_hog
        points, noise = self.points[:, :n], 0.8 * self.basis.noise[:n]
        lessons = self.corpus.reweighed(self.lessons, _UNTRANSFERRED | {RENDERS: 0.4})
        counts = importance(lessons, self._outputs, rendered=0.3)
        draw = PointBatches(lessons, points, noise)
        network = self._fit_dense("measures", (96, 256, 192), draw, counts, self._plan.measures)
        specialist = self._fit_specialist("measures specialist", (64, 128, 128), points, noise)
        return Branch(self._head(network, points), specialist)

    @cached_property
    def pixel_branch(self) -> Branch:
        network = self._pixel_network()
        rows = np.flatnonzero((self._specialists_lessons.chances > 0) | self.corpus.set_aside)
        maps = np.zeros((len(self._pixels), network.map_size), np.float32)
        maps[rows] = self._look(network.maps, rows)
        noise = np.full(network.map_size, _MAP_NOISE * maps[rows].std())
        specialist = self._fit_specialist("pixel specialist", (64, 192), maps, noise)
        convolutions = tuple(layer.folded() for layer in network.stack)
        return Branch(self._head(network.head, maps), specialist, convolutions)

    def _pixel_network(self) -> PixelNetwork:
        """The mean of its weights after each of two terms, which errs less than either."""
        torch.manual_seed(self._seed)
        network, plan = PixelNetwork(len(self._outputs.names)), self._plan

        def teach(name: str, lessons: Lessons, schedule: Schedule) -> PixelBatches:
            pairs = self.corpus.contrasts(lessons)
            draw = PixelBatches(lessons, self._pixels, self._outputs, 0.25, pairs)
            counts = importance(lessons, self._outputs, rendered=0.5)
            self._fit(name, network, draw, counts, schedule)
            return draw

        teach("pixel branch", self._untaught, replace(plan.pixels, until=_UNTAUGHT_SHARE))
        teach("pixel branch", self.corpus.reweighed(self.lessons, _UNTRANSFERRED), plan.pixels)
        first = [values.detach().clone() for values in network.parameters()]
        draw = teach("pixel branch again", self.lessons, plan.second_term)
        for values, earlier in zip(network.parameters(), first, strict=True):
            values.data.lerp_(earlier, 1 - _SECOND_TERM_SHARE)
        rng = np.random.default_rng(self._seed)
        faces = (draw(rng, plan.pixels.batch)[0] for _ in range(_SETTLING_BATCHES))
        update_bn(map(torch.from_numpy, faces), network)
        return network

    def _fit_resnet(self, lessons: Lessons) -> ResNet:
        """It only ever judges real faces, so it sees few renders."""
        torch.manual_seed(self._seed)
        network = ResNet(len(self._outputs.names), pretrained=self._pretrained)
        mostly_real = self.corpus.reweighed(lessons, {RENDERS: 0.3})
        draw = PixelBatches(mostly_real, self._pixels, self._outputs, 0.1)
        counts = importance(lessons, self._outputs, rendered=0)
        self._fit("pixel teacher", network, draw, counts, self._plan.resnet)
        return network

    @cached_property
    def _specialists_lessons(self) -> Lessons:
        """Renders, the lopsided ones most often, and enough real faces not to be wild on those."""
        lessons, real = self.lessons, self.corpus.real
        lopsided = np.abs(lessons.targets[:, self._outputs.leads]).max(axis=1) > 1.5
        chances = lessons.chances * (1 + 2 * lopsided)
        chances[real] *= np.arange(real.stop) % 6 == 0
        return lessons._replace(chances=chances / chances.sum())

    def _fit_specialist(
        self, name: str, widths: tuple[int, ...], points: Floats, noise: Floats
    ) -> Readout:
        outputs, lessons = self._outputs, self._specialists_lessons
        counts = importance(lessons, outputs, rendered=3)
        counts[outputs.aus] *= 0.2
        counts[outputs.flags.start :] = 0
        draw = PointBatches(lessons, points, noise)
        return self._head(
            self._fit_dense(name, widths, draw, counts, self._plan.specialist), points
        )

    def _fit_dense(
        self,
        name: str,
        widths: tuple[int, ...],
        draw: PointBatches,
        counts: Floats,
        schedule: Schedule,
    ) -> Dense:
        torch.manual_seed(self._seed)
        network = Dense(draw.width, *widths, len(self._outputs.names), dropout=0.1)
        self._fit(name, network, draw, counts, schedule)
        return network

    def _fit(
        self,
        name: str,
        network: torch.nn.Module,
        draw: fitting.Draw,
        counts: Floats,
        schedule: Schedule,
    ) -> None:
        saved = self._folder / f"{name}.pt"
        fitting.fit(network, draw, self._outputs, counts, schedule, saved, self._seed)

    def _look(self, network: fitting.Network, rows: Ints) -> Floats:
        return run(network, lambda some: as_input(self._pixels[some]), rows)

    def _head(self, network: Dense, points: Floats) -> Readout:
        aside = np.flatnonzero(self.corpus.set_aside)
        return Readout(network.layers(), run(network, points.__getitem__, aside))
