"""Faces that move over time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from risorius_training.rendering.actions import (
    PROTOTYPES,
    Action,
    action_of,
    draw_action,
    draw_prototype,
)
from risorius_training.rendering.people import Person
from risorius_training.rendering.scene import View
from risorius_training.rendering.studio import Render, Setting, Studio


@dataclass(frozen=True)
class Gesture:
    """An action that rises over `ramp_s`, is held, and falls as it rose."""

    action: Action
    start_s: float
    hold_s: float
    ramp_s: float = 0.35

    @property
    def end_s(self) -> float:
        return self.start_s + 2 * self.ramp_s + self.hold_s

    def share(self, time_s: float) -> float:
        rise = min(max(min(time_s - self.start_s, self.end_s - time_s) / self.ramp_s, 0), 1)
        return rise * rise * (3 - 2 * rise)


def blink(start_s: float) -> Gesture:
    return Gesture(action_of({45: 5}), start_s, 0.04, 0.08)


def draw_events(rng: Generator, duration_s: float) -> list[Gesture]:
    """Expressions with pauses between them, and blinks."""
    events = [blink(start) for start in rng.uniform(0, duration_s, int(duration_s / 3))]
    time_s = rng.uniform(-0.5, 1)
    while time_s < duration_s:
        natural = rng.random() < 0.5
        action = (
            draw_prototype(rng, str(rng.choice(list(PROTOTYPES)))) if natural else draw_action(rng)
        )
        events.append(Gesture(action, time_s, rng.uniform(0.2, 1.5), rng.uniform(0.2, 0.6)))
        time_s = events[-1].end_s + rng.uniform(0, 0.8)
    return events


def action_at(events: Sequence[Gesture], time_s: float) -> Action:
    """The latest event under way, with the stronger of each AU where events overlap."""
    now = [event.action.scaled(share) for event in events if (share := event.share(time_s))]
    if not now:
        return Action()
    return replace(now[-1], intensities=np.max([action.intensities for action in now], axis=0))


def film(
    rng: Generator,
    studio: Studio,
    person: Person,
    events: Sequence[Gesture],
    view: View,
    setting: Setting,
    times_s: Sequence[float],
) -> Iterator[Render]:
    """The head sways about `view`, while the eyes stay on their mark."""
    phases, rates = rng.uniform(0, 2 * np.pi, 3), rng.uniform(0.5, 1.3, 3)
    for time_s in times_s:
        yaw, pitch, roll = (np.sin(phases + rates * time_s) * [7, 3, 2]).tolist()
        look = view.look[0] - yaw, view.look[1] - pitch
        swayed = replace(
            view, yaw=view.yaw + yaw, pitch=view.pitch + pitch, roll=view.roll + roll, look=look
        )
        yield studio.shoot(rng, person, action_at(events, time_s), swayed, setting)
