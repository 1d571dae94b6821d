"""Where the hand is, from a profile's chain. Angles are (..., joints), for any number of arms."""

import numpy as np

from arm_core.robot import rotations
from arm_core.robot.profile import RobotProfile
from arm_core.robot.shapes import Vector
from arm_core.support.arrays import Array


class Kinematics:
    def __init__(self, robot: RobotProfile) -> None:
        self._axes = np.array([joint.axis for joint in robot.joints])
        origins = np.array([_frame(joint.xyz, joint.rpy) for joint in robot.joints])
        turns = np.array([_cross_matrix(axis) for axis in self._axes])
        # By Rodrigues' formula, a joint's frame is the sum of these, times 1, sin θ and 1 − cos θ.
        terms = [origins, origins @ turns, origins @ turns @ turns]
        self._terms = np.stack(terms, axis=1).reshape(len(origins), 3, 16)
        self._tool = _frame(robot.tool.xyz, robot.tool.rpy) if robot.tool else np.eye(4)

    def hand_frame(self, angles: Array) -> Array:
        """Homogeneous transforms (..., 4, 4) in the base frame."""
        return self._frames(angles)[-1] @ self._tool

    def hand(self, angles: Array) -> Array:
        """Positions (..., 3) in the base frame, in m."""
        return self.hand_frame(angles)[..., :3, 3]

    def hand_pose(self, angles: Array) -> Array:
        """Positions and quaternions (..., 7), as a field of the kind `pose` has them."""
        return pose_of(self.hand_frame(angles))

    def jacobian(self, angles: Array) -> Array:
        """Of the hand's position: (..., 3, joints), in m/rad."""
        return self.hand_frame_and_jacobian(angles)[1][..., :3, :]

    def hand_frame_and_jacobian(self, angles: Array) -> tuple[Array, Array]:
        """The Jacobian (..., 6, joints) gives the linear and then the angular velocity."""
        frames = self.joint_frames(angles)
        hand = frames[..., -1, :, :] @ self._tool
        axes = np.einsum("...jab,jb->...ja", frames[..., :3, :3], self._axes)
        linear = _cross(axes, hand[..., None, :3, 3] - frames[..., :3, 3])
        return hand, np.concatenate([linear, axes], axis=-1).swapaxes(-1, -2)

    def joint_frames(self, angles: Array) -> Array:
        """Homogeneous transforms (..., joints, 4, 4) in the base frame."""
        frames = self._frames(angles)
        return frames.transpose(*range(1, frames.ndim - 2), 0, -2, -1)

    def _frames(self, angles: Array) -> Array:
        """Each joint's frame in the base frame: (joints, ..., 4, 4)."""
        joints = len(self._axes)
        by_joint = np.asarray(angles, float).reshape(-1, joints).T
        factors = np.ones((*by_joint.shape, 3))
        factors[..., 1] = np.sin(by_joint)
        factors[..., 2] -= np.cos(by_joint)
        frames = (factors @ self._terms).reshape(joints, *np.shape(angles)[:-1], 4, 4)
        for joint in range(1, joints):
            frames[joint] = frames[joint - 1] @ frames[joint]
        return frames


def pose_of(frame: Array) -> Array:
    """From homogeneous transforms (..., 4, 4) to positions and quaternions (..., 7)."""
    return np.concatenate([frame[..., :3, 3], rotations.from_matrix(frame[..., :3, :3])], axis=-1)


def _cross(a: Array, b: Array) -> Array:
    """For one arm, `np.cross` spends most of its time on its arguments' axes."""
    twice_a = np.concatenate([a, a], axis=-1)
    twice_b = np.concatenate([b, b], axis=-1)
    return twice_a[..., 1:4] * twice_b[..., 2:5] - twice_a[..., 2:5] * twice_b[..., 1:4]


def _cross_matrix(axis: Array) -> Array:
    x, y, z = axis
    return np.array([(0, -z, y, 0), (z, 0, -x, 0), (-y, x, 0, 0), (0, 0, 0, 0)], float)


def _frame(xyz: Vector, rpy: Vector) -> Array:
    """As URDF's origin: roll, pitch and yaw about fixed axes."""
    frame = np.eye(4)
    for axis, angle in zip(np.eye(3), rpy, strict=True):
        turn = _cross_matrix(axis)
        frame = (np.eye(4) + turn * np.sin(angle) + turn @ turn * (1 - np.cos(angle))) @ frame
    frame[:3, 3] = xyz
    return frame
