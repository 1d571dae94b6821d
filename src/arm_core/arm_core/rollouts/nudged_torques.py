"""Copies of a demo with torques, in which the joints are off their path and the torques lead back.

A clone of a few such demos drifts, because they never show a correction.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from arm_core.datasets.episode import Episode
from arm_core.robot.kinematics import Kinematics
from arm_core.robot.profile import RobotProfile
from arm_core.spaces.layout import HAND, POSITION, VELOCITY
from arm_core.support.arrays import Array

ANGLE_SPREAD = 0.08  # rad
SPEED_SPREAD = 0.1  # rad/s
RETURN_RATE = 5.0  # 1/s, at which an error is to die away
DAMPING_RATIO = 0.75
NEAR_LIMIT = 0.05  # rad
LEAST_FREE_SHARE = 0.6  # of the steps, in which a joint is clear of its limits
LEAST_EXPLAINED = 0.3  # of its torques, by its own inertia and damping


def nudge_joints(
    demos: Sequence[Episode], robot: RobotProfile, copies: int, rng: np.random.Generator
) -> list[Episode]:
    layout = demos[0].layout
    kinematics = Kinematics(robot)
    inertias, dampings = _fit_joints(demos, robot)
    is_nudged = inertias > 0
    stiffness = inertias * RETURN_RATE**2 + dampings * RETURN_RATE
    braking = 2 * DAMPING_RATIO * inertias * RETURN_RATE

    nudged = []
    for demo in demos:
        for _ in range(copies):
            shape = demo.actions.shape
            turns = is_nudged * rng.random((len(demo), 1)) * rng.normal(0, ANGLE_SPREAD, shape)
            speeds = is_nudged * rng.normal(0, SPEED_SPREAD, shape)
            observations = demo.observations.copy()
            fields = layout.split(observations)
            angles = fields[POSITION]
            if HAND in fields:
                fields[HAND][:, :3] += kinematics.hand(angles + turns) - kinematics.hand(angles)
            fields[POSITION] += turns
            fields[VELOCITY] += speeds
            torques = _applied(demo, robot) - stiffness * turns - braking * speeds
            nudged.append(replace(demo, observations=observations, actions=torques.astype("f4")))
    return nudged


def _fit_joints(demos: Sequence[Episode], robot: RobotProfile) -> tuple[Array, Array]:
    """Each joint's inertia and damping, by least squares. They are 0 where the demos cannot say."""
    layout = demos[0].layout
    assert layout.rate
    before = layout.split(np.vstack([demo.observations[:-1] for demo in demos]))
    after = layout.split(np.vstack([demo.observations[1:] for demo in demos]))
    torques = np.vstack([_applied(demo, robot)[:-1] for demo in demos])
    accelerations = (after[VELOCITY] - before[VELOCITY]) * layout.rate

    fitted = np.zeros((len(robot.joints), 2))
    for index, joint in enumerate(robot.joints):
        angles = before[POSITION][:, index]
        is_free = (angles > joint.limits[0] + NEAR_LIMIT) & (angles < joint.limits[1] - NEAR_LIMIT)
        if is_free.sum() <= LEAST_FREE_SHARE * len(angles):
            continue
        motion = np.c_[accelerations[:, index], before[VELOCITY][:, index]][is_free]
        own = torques[is_free, index]
        factors = np.linalg.lstsq(motion, own, rcond=None)[0]
        if np.square(motion @ factors - own).sum() < (1 - LEAST_EXPLAINED) * np.square(own).sum():
            fitted[index] = factors.clip(min=0)
    return fitted[:, 0], fitted[:, 1]


def _applied(demo: Episode, robot: RobotProfile) -> Array:
    return demo.actions.clip(-robot.max_torques, robot.max_torques)
