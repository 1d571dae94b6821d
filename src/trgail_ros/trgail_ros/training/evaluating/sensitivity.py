"""A policy's success as each difference from the nominal scene grows, one at a time."""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from arm_core.rollouts import Act
from arm_core.rollouts.variation import LOOK_LIMITS, Variation
from arm_sim_bridge.setups.setup import ArmSetup
from arm_sim_bridge.tasks.task import Task
from trgail_ros.training.evaluating.simulated_episodes import evaluate_in_simulation

GOOD_SHARE = 0.9  # of the nominal success
FINE_TOLERANCE = 0.005  # m. A finer task is tried with a tenth of the tracker's errors.


@dataclass(frozen=True)
class Difference:
    title: str
    unit: str  # as it is shown
    per_unit: float  # how many of those are in the unit of a file
    amounts: tuple[float, ...]


DIFFERENCES = {
    "pose_bias": Difference("Tracker's bias", "mm", 1000, (0.005, 0.01, 0.02, 0.03)),
    "pose_noise": Difference("Tracker's noise", "mm", 1000, (0.002, 0.005, 0.01, 0.02)),
    "pose_delay": Difference("Tracker's delay", "ms", 1000, (0.05, 0.1, 0.2, 0.4)),
    "object_scale": Difference("Object's width", "×", 1, (0.6, 0.8, 1.2, 1.4)),
    "object_mass": Difference("Object's mass", "×", 1, (0.25, 2, 4, 8)),
    "friction": Difference("Friction", "×", 1, (0.25, 0.5, 2, 4)),
    "joint_friction": Difference("Joint friction", "Nm", 1, (0.5, 1, 2, 3)),
    "goal_offset": Difference("Goal's offset", "cm", 100, (0.05, 0.1, 0.15, 0.2)),
    "camera_offset": Difference("Cameras' offset", "mm", 1000, (0.005, 0.01, 0.02, 0.04)),
    "light_change": Difference("Change of light", "%", 100, (0.25, 0.5, 0.75, 1)),
    "scene_colour": Difference("Scene's repainting", "%", 100, (0.25, 0.5, 0.75, 1)),
}
OF_THE_TRACKER = ("pose_bias", "pose_noise", "pose_delay")


@dataclass(frozen=True)
class Sensitivity:
    """Success rates, each of the same number of episodes."""

    task: str
    episodes: int
    nominal: float
    success: dict[str, list[tuple[float, float]]]  # for each difference, amounts and rates
    plot: Path | None = None

    def tolerated(self, name: str) -> float:
        """The largest amount up to which it keeps nine tenths of its nominal success."""
        largest = 0.0
        for amount, rate in self.success[name]:
            if rate < GOOD_SHARE * self.nominal:
                break
            largest = amount
        return largest

    @property
    def needed_tracker(self) -> str:
        """In a sentence, or empty if there is nothing to say."""
        names = [name for name in OF_THE_TRACKER if name in self.success]
        if not (names and self.nominal):
            return ""
        limits = [f"{_shown(name, self.tolerated(name))} of {name[5:]}" for name in names]
        return f"It keeps nine tenths of its success up to any one of: {', '.join(limits)}."

    def to_json(self) -> str:
        return json.dumps(asdict(self), default=str)

    def __str__(self) -> str:
        lines = [f"{self.task}, {self.episodes:,} fresh episodes for each figure"]
        lines.append(f"{'nominal':15} {self.nominal:.0%}")
        for name, points in self.success.items():
            cells = [f"{_shown(name, amount):>7} {rate:4.0%}" for amount, rate in points]
            lines.append(f"{name:15} {'  |'.join(cells)}")
        lines += [self.needed_tracker, f"Plot: {self.plot}" if self.plot else ""]
        return "\n".join(filter(None, lines))


def measure_sensitivity(
    setup: ArmSetup,
    start_episode: Callable[[], Act],
    episodes: int,
    seed: int,
    names: Iterable[str] = DIFFERENCES,
) -> Sensitivity:
    """Differences that do not apply to the task are left out."""
    task = setup.task
    assert task

    def success(variation: Variation | None) -> float:
        evaluation = evaluate_in_simulation(setup, start_episode, episodes, seed, 0, variation)
        return evaluation.success_rate or 0.0

    curves = {
        name: [(amount, success(_varying(name, amount))) for amount in _amounts(name, task)]
        for name in names
        if _applies(name, task, has_cameras=bool(setup.layout.cameras))
    }
    return Sensitivity(task.name, episodes, success(None), curves)


def _applies(name: str, task: Task, has_cameras: bool) -> bool:
    if name in LOOK_LIMITS:
        return has_cameras
    if name in OF_THE_TRACKER:
        return bool(task.interface.measured_poses) and not has_cameras
    return name in task.varied or name not in ("object_scale", "goal_offset")


def _varying(name: str, amount: float) -> Variation:
    only: dict[str, Any] = {name: amount}
    return Variation(**only)


def _amounts(name: str, task: Task) -> list[float]:
    is_finer = task.tolerance < FINE_TOLERANCE and name in ("pose_bias", "pose_noise")
    return [amount / 10 if is_finer else amount for amount in DIFFERENCES[name].amounts]


def _shown(name: str, amount: float) -> str:
    difference = DIFFERENCES[name]
    return f"{amount * difference.per_unit:g} {difference.unit}".replace(" ×", "×")
