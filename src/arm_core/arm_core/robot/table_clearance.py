"""How far an arm's links and hand are above its table. Arrays are for any number of arms."""

from itertools import product

import numpy as np

from arm_core.robot import rotations
from arm_core.robot.kinematics import Kinematics
from arm_core.robot.profile import RobotProfile
from arm_core.robot.shapes import Fingers
from arm_core.support.arrays import Array

PROBE_POSES = 8  # random ones, which show whether a joint can rise and fall at all


class TableClearance:
    """Links are capsules from joint to joint, so they are clear if a ball round each joint is.

    The hand is its point, and the corners of the palm and of the open fingers. `frames` are
    those of `Kinematics.joint_frames`.
    """

    def __init__(self, robot: RobotProfile) -> None:
        assert robot.table and robot.workspace and robot.tool
        table = robot.table
        kinematics = Kinematics(robot)
        self.normal = np.array(table.normal)
        self._axes = np.array([joint.axis for joint in robot.joints])

        box = np.array([robot.workspace.lowest, robot.workspace.highest])
        workspace_floor = float((box * self.normal).min(0).sum())
        self.height = min(workspace_floor, 0.0) if table.height is None else table.height

        shape = (PROBE_POSES, len(robot.joints))
        probes = kinematics.joint_frames(np.random.default_rng(0).uniform(-1, 1, shape))
        self.joints = np.flatnonzero(np.ptp(probes[..., :3, 3] @ self.normal, axis=0) > 1e-4)
        # A ball that reached past the hand's point would keep that point from the table.
        lengths = np.linalg.norm(
            [*(joint.xyz for joint in robot.joints[1:]), robot.tool.xyz], axis=1
        )
        to_hand = lengths[::-1].cumsum()[::-1]
        radii = np.minimum(table.link_radius, to_hand)
        self._least_heights = self.height + np.r_[0, radii[self.joints]]

        last_joint = kinematics.joint_frames(robot.start)[-1]
        tool = np.linalg.inv(last_joint) @ kinematics.hand_frame(robot.start)
        points = np.zeros((1, 3))
        if robot.gripper:
            points = np.vstack([points, _corners(robot.gripper.fingers)])
        self._hand_points = tool @ np.c_[points, np.ones(len(points))].T  # in the last joint

    def depths(self, frames: Array) -> Array:
        """In m under the table: of the hand, then of each of `joints`. Negative above it."""
        rows = self.normal @ frames[..., :3, :]  # each gives the height of a point in its frame
        hand = (rows[..., -1, :] @ self._hand_points).min(-1, keepdims=True)
        return self._least_heights - np.concatenate([hand, rows[..., self.joints, 3]], axis=-1)

    def link_jacobian(self, frames: Array) -> Array:
        """How the height of each of `joints` changes with every angle, in m/rad."""
        origins = frames[..., :3, 3]
        axes = (frames[..., :3, :3] @ self._axes[..., None])[..., 0]
        levers = origins[..., self.joints, None, :] - origins[..., None, :, :]
        slopes = (np.cross(self.normal, axes)[..., None, :, :] * levers).sum(-1)
        return slopes * (np.arange(len(self._axes)) < self.joints[:, None])


def start_pose_problem(robot: RobotProfile) -> str | None:
    """For a profile whose table the guard could never lead the arm above."""
    if not (robot.table and robot.takes_positions):
        return None
    depth = TableClearance(robot).depths(Kinematics(robot).joint_frames(robot.start)).max()
    if depth <= 0:
        return None
    return (
        f"start_pose puts the arm {depth:.3f} m under the table. "
        "Correct it, or the table's height or link_radius"
    )


def _corners(fingers: Fingers) -> Array:
    """Of the fingertips and the palm (12, 3), in the hand's frame."""
    width, thickness, length = fingers.size
    reach = fingers.opening / 2 + thickness
    tips = product((-width / 2, width / 2), (-reach, reach), [fingers.overhang])
    palm_x, palm_y, palm_z = fingers.palm_size
    front = fingers.overhang - length
    palm = product((-palm_x / 2, palm_x / 2), (-palm_y / 2, palm_y / 2), (front, front - palm_z))
    corners = np.array([*tips, *palm])
    for turn in np.diag(fingers.rpy):
        corners = rotations.rotate(rotations.from_vector(turn), corners)
    return corners + fingers.xyz
