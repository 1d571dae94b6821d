"""Work out the targets that make a robot's controller move the arm as it was seen to move.

An arm lags its targets and overshoots them, so a clone of the plain motion is slow and drifts.
The controller pulls with P (r − q) + D (r' − q') toward a reference r, and that pull is what
accelerates the arm. The reference is a ramp from each target to the next, a little delayed.
"""

import numpy as np
from scipy.interpolate import CubicHermiteSpline, CubicSpline, make_lsq_spline

from arm_core.datasets.bags.arm.states import ArmStates
from arm_core.datasets.bags.files.messages import SECOND
from arm_core.robot.kinematics import Kinematics
from arm_core.robot.profile import RobotProfile
from arm_core.support.arrays import Array

SAMPLES_PER_STEP = 10
DELAYS = np.linspace(0, 0.8, 17)  # control periods. One of nearly 1 would look like none.
USUAL_DELAY = 0.4
CLEAR_FIT = 0.7  # A delay shows in the motion if its misfit is under this share of the worst.
HAND_MASS = 0.7  # kg. A profile's links do not include the hand.
HAND_CENTRE = 0.65  # of the way to the tool's point


def infer_targets(robot: RobotProfile, states: ArmStates, times: Array) -> Array:
    """(steps, joints) in rad, for the steps between these times in ns."""
    seconds = (times - times[0]) / SECOND
    period = float(np.median(np.diff(seconds)))
    samples = np.linspace(0, seconds[-1], SAMPLES_PER_STEP * (len(times) - 1) + 1)
    path = _path(robot, states, times)
    reference = path(samples) + _pull(robot, path, samples)

    def ramps(delay: float) -> tuple[float, Array]:
        corners = seconds[:-1] + delay * period
        corners = corners[(corners > 0) & (corners < samples[-2])]
        knots = np.r_[0, 0, corners, seconds[-1], seconds[-1]]
        fitted = make_lsq_spline(samples, reference, knots, k=1)
        misfit = float(np.square(fitted(samples) - reference).sum())
        return misfit, fitted(np.minimum(seconds[1:] + delay * period, seconds[-1]))

    # An arm that was driven by targets has a corner at each. One that was guided has none.
    fits = sorted(map(ramps, DELAYS), key=lambda fit: fit[0])
    is_clear = fits[0][0] < CLEAR_FIT * fits[-1][0]
    return fits[0][1] if is_clear else ramps(USUAL_DELAY)[1]


def _path(robot: RobotProfile, states: ArmStates, times: Array) -> CubicHermiteSpline:
    """The angles as a smooth function of the seconds since the first time."""

    def nearest_states(wanted: Array) -> tuple[Array, Array, Array]:
        found = np.unique(states.clock.state_times(wanted + round(states.clock.period / 2)))
        angles = np.unwrap(states.angles(robot.joint_names, found).astype(float), axis=0)
        return (found - times[0]) / SECOND, angles, states.speeds(robot.joint_names, found)

    count = SAMPLES_PER_STEP // 2 * (len(times) - 1) + 1
    dense = times[0] + np.linspace(0, times[-1] - times[0], count).astype(np.int64)
    seconds, angles, speeds = nearest_states(dense)
    if len(seconds) < 2:
        return CubicSpline([0, 1], np.repeat(angles, 2, axis=0))
    # Some drivers leave the speeds out, or fill them with zeros.
    motion = np.diff(angles, axis=0)
    mean_speeds = (speeds[1:] + speeds[:-1]) / 2
    misfit = motion - np.diff(seconds)[:, None] * mean_speeds
    if np.square(misfit).sum() < np.square(motion).sum() / 2:
        return CubicHermiteSpline(seconds, angles, speeds)
    return CubicSpline(*nearest_states(times)[:2])


def _pull(robot: RobotProfile, path: CubicHermiteSpline, samples: Array) -> Array:
    """By how much the reference is ahead of the arm, in rad. A stiff driver's is not."""
    interval = samples[1]
    accelerations = np.gradient(path(samples, 1), interval, axis=0)
    inertias = _inertias(robot, path(samples[::SAMPLES_PER_STEP]))
    nearest = np.round(np.arange(len(samples)) / SAMPLES_PER_STEP).astype(int)
    torques = np.einsum("tij,tj->ti", inertias[nearest], accelerations)

    ahead = np.zeros_like(torques)
    for column, joint in enumerate(robot.joints):
        if joint.gains:
            # P e + D e' = torque, so e is torque / P through a lag of D / P seconds.
            stiffness, damping = joint.gains
            lag = damping / stiffness
            edges = (np.arange(round(8 * lag / interval) + 2) - 0.5).clip(min=0) * interval
            response = -np.diff(np.exp(-edges / lag))
            ahead[:, column] = np.convolve(torques[:, column] / stiffness, response)[: len(samples)]
    return ahead


def _inertias(robot: RobotProfile, angles: Array) -> Array:
    """The arm's mass matrix (poses, joints, joints), in kg m²."""
    frames = _joint_frames(robot, angles)
    turns = frames[..., :3, :3]
    origins = frames[..., :3, 3]
    axes = np.einsum("tjab,jb->tja", turns, np.array([joint.axis for joint in robot.joints]))

    bodies = [
        (index, joint.link.mass, np.array(joint.link.centre), np.array(joint.link.inertia))
        for index, joint in enumerate(robot.joints)
    ]
    if robot.tool and robot.gripper:
        bodies.append(
            (len(bodies) - 1, HAND_MASS, HAND_CENTRE * np.array(robot.tool.xyz), np.zeros(3))
        )

    inertias = np.tile(np.diag([joint.armature for joint in robot.joints]), (len(angles), 1, 1))
    for index, mass, centre, inertia in bodies:
        moved = slice(index + 1)  # the joints that carry this body
        position = origins[:, index] + turns[:, index] @ centre
        linear = np.cross(axes[:, moved], position[:, None] - origins[:, moved])
        angular = axes[:, moved] @ turns[:, index]
        inertias[:, moved, moved] += mass * linear @ linear.swapaxes(1, 2)
        inertias[:, moved, moved] += (inertia * angular) @ angular.swapaxes(1, 2)
    return inertias


def _joint_frames(robot: RobotProfile, angles: Array) -> Array:
    """(poses, joints, 4, 4). Each is the frame at the end of the chain up to that joint."""
    frames = []
    for count in range(1, len(robot.joints) + 1):
        chain = RobotProfile(robot.joints[:count], start_pose=robot.start_pose[:count])
        frames.append(Kinematics(chain).hand_frame(angles[:, :count]))
    return np.stack(frames, axis=1)
