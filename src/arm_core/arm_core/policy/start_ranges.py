"""Where each pose began in training, and whether a scene lies well outside that."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from arm_core.robot import rotations
from arm_core.robot.shapes import Vector
from arm_core.spaces.fields import Field
from arm_core.spaces.layout import HAND, Layout
from arm_core.support.arrays import Array

# How far outside is "well outside". A few episodes show only a part of the true range, so
# each margin has a second part, which is divided by their number.
MARGIN = (0.04, 0.25)  # m
ANGLE_MARGIN = (0.3, 3.0)  # rad


@dataclass(frozen=True)
class Cone:
    """Within which one of a body's axes pointed."""

    axis: str  # x or z
    direction: Vector
    angle: float  # rad


@dataclass(frozen=True)
class StartRange:
    """Of one pose, in the base frame."""

    episodes: int
    lowest: Vector  # m
    highest: Vector
    cones: tuple[Cone, ...] = ()

    def problem(self, name: str, pose: Array) -> str | None:
        """What a person must do, if the `pose` is well outside."""
        outside = np.linalg.norm(pose[:3] - pose[:3].clip(self.lowest, self.highest))
        if outside > MARGIN[0] + MARGIN[1] / self.episodes:
            sides = zip("xyz", self.lowest, self.highest, strict=True)
            box = ", ".join(f"{axis} {low:.2f} to {high:.2f}" for axis, low, high in sides)
            cause = (
                f"{name} is at {_text(pose[:3])}, {100 * outside:.0f} cm outside the policy's range"
            )
            return f"{cause}. Put it within {box} m"
        for cone in self.cones:
            angle = _angles(_axis(pose, cone.axis), np.array(cone.direction))
            if angle > cone.angle + ANGLE_MARGIN[0] + ANGLE_MARGIN[1] / self.episodes:
                within = f"{math.degrees(cone.angle):.0f}° of {_text(np.array(cone.direction))}"
                cause = f"{name} is turned outside the policy's range"
                return f"{cause}. Point its {cone.axis} axis within {within}"
        return None


def start_ranges(layout: Layout, first_observations: Array) -> dict[str, StartRange]:
    """From the first observation of each episode, (episodes, obs_dim)."""
    values = layout.split(first_observations.astype(float))
    return {
        field.name: _start_range(field, values[field.name])
        for field in layout.located_fields
        if field.name != HAND
    }


def start_problem(
    ranges: Mapping[str, StartRange], layout: Layout, observation: Array
) -> str | None:
    """Why an episode should not begin with this observation, if it should not."""
    values = layout.split(observation)
    problems = (start.problem(name, values[name]) for name, start in ranges.items())
    return next(filter(None, problems), None)


def _start_range(field: Field, poses: Array) -> StartRange:
    cones = []
    if field.rules.is_oriented:
        for axis in "zx" if field.symmetry == 1 else "z":
            directions = _axis(poses, axis)
            mean = directions.mean(0)
            mean /= max(np.linalg.norm(mean), 1e-9)
            cones.append(Cone(axis, _vector(mean), float(_angles(directions, mean).max())))
    return StartRange(len(poses), _vector(poses.min(0)), _vector(poses.max(0)), tuple(cones))


def _axis(poses: Array, axis: str) -> Array:
    return rotations.to_matrix(poses[..., 3:])[..., "xyz".index(axis)]


def _angles(directions: Array, direction: Array) -> Array:
    return np.arccos((directions @ direction).clip(-1, 1))


def _vector(values: Array) -> Vector:
    x, y, z = values[:3].round(4).tolist()
    return x, y, z


def _text(vector: Array) -> str:
    return f"({', '.join(f'{value:.2f}' for value in vector.round(2) + 0)})"
