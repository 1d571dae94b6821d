"""Find a start pose in which the hand is placed as the FR3's, or as near as suits the arm."""

from dataclasses import dataclass, replace

import numpy as np

from arm_core.robot import rotations
from arm_core.robot.inverse_kinematics import InverseKinematics
from arm_core.robot.kinematics import Kinematics
from arm_core.robot.profile import RobotProfile, Safety
from arm_core.robot.urdf.values import as_vector
from arm_core.support.arrays import Array

FR3_HAND = np.array([0.307, 0, 0.487])  # m
FR3_LENGTH = 1.09  # m, along its links from the shoulder to the hand
POINTING_DOWN = np.array([0.0, 1.0, 0.0, 0.0])

SEEDS = 64  # for one place
PLACES = 400  # tried at once, where the FR3's does not suit
STEPS = 150
UPRIGHT = 0.01  # rad from pointing down
FACING_AWAY = 2.8  # rad of the first joint, at which the arm reaches over its own back
ROOM = 0.3  # rad, that a joint should keep from its limits
# The least that the hand should move in its worst direction, in arm lengths for each rad.
LEAST_MOBILITY = 0.06


@dataclass(frozen=True)
class Start:
    angles: Array
    place: Array  # that was asked for
    cost: float
    is_exact: bool  # in the pose that was asked for, and clear of limits, singularities and table
    tilt: float  # rad from pointing down


class StartSearch:
    """`robot`'s tool is the frame that is to point down. `foot` (3,) is where the arm stands."""

    def __init__(self, robot: RobotProfile, foot: Array, length: float) -> None:
        self._foot = foot
        self._length = length
        self._lower, self._upper = np.array([joint.limits for joint in robot.joints]).T
        self._middle = (self._lower + self._upper) / 2
        # The solver's damping is in m², so it is given an arm of the FR3's size.
        self._enlargement = FR3_LENGTH / length
        self._enlarged = _enlarged(robot, self._enlargement)
        self._kinematics = Kinematics(robot)
        self._rng = np.random.default_rng(0)

    def at(self, scale: float) -> Start:
        """With the hand at `scale` times the FR3's position."""
        place = self._foot + scale * FR3_HAND
        return self._best(self._solve(place, self._draw_angles(SEEDS), self._middle), place)

    def near(self, scale: float) -> Start:
        """Anywhere ahead of the arm, for one that cannot point down at that position."""
        wanted = self._foot + scale * FR3_HAND
        offsets = self._rng.uniform((0.2, 0, 0.1), (0.8, 0, 0.7), (PLACES, 3))
        places = self._foot + self._length * offsets
        solved = self._solve(places, self._draw_angles(PLACES), self._middle)
        # An arm of few joints ends at a limit or stretched out, so unsolved poses compete too.
        found = self._best(np.concatenate([solved, self._draw_angles(PLACES)]), wanted).angles
        place = self._kinematics.hand(found)
        other_postures = self._solve(place, self._draw_angles(SEEDS), self._middle)
        return self._best(np.vstack([found, other_postures]), wanted)

    def polished(self, start: Start) -> Start:
        """The same pose of the hand, in which the other joints no longer spare the last one."""
        if start.tilt > UPRIGHT:
            return start
        place = start.place if start.is_exact else self._kinematics.hand(start.angles)
        angles = start.angles
        for _ in range(2):
            angles = self._solve(place, angles, np.r_[self._middle[:-1], angles[-1]])
        angles = self._solve(place, angles, posture=angles)
        result = self._best(angles[None], start.place)
        return result if result.cost < start.cost + 0.05 else start

    def _draw_angles(self, count: int) -> Array:
        spread = np.minimum(0.8 * (self._upper - self._middle), np.pi)
        return self._middle + spread * self._rng.uniform(-1, 1, (count, len(spread)))

    def _solve(self, places: Array, angles: Array, posture: Array) -> Array:
        """From `angles`, point down at `places`. Spare joints go toward `posture`."""
        posture = posture.clip(self._lower, self._upper)
        solver = InverseKinematics(replace(self._enlarged, start_pose=tuple(posture.tolist())))
        for _ in range(STEPS):
            hand = solver.kinematics.hand_pose(angles)
            turn = rotations.turn_between(hand[..., 3:], POINTING_DOWN)
            shift = self._enlargement * places - hand[..., :3]
            angles = angles + solver.step(angles, shift, turn)
        whole_turns = np.round((angles - self._middle) / (2 * np.pi))
        return angles - 2 * np.pi * whole_turns

    def _best(self, angles: Array, place: Array) -> Start:
        kinematics = self._kinematics
        frames, jacobians = kinematics.hand_frame_and_jacobian(angles)
        miss = np.linalg.norm(frames[:, :3, 3] - place, axis=1) / self._length
        tilt = np.arccos(np.clip(-frames[:, 2, 2], -1, 1))
        turn = rotations.turn_between(rotations.from_matrix(frames[:, :3, :3]), POINTING_DOWN)
        turn = np.linalg.norm(turn, axis=1)

        # Each of these faults is 0 in a good pose, and about 1 in a useless one.
        room = np.minimum(angles - self._lower, self._upper - angles)
        wanted_room = np.minimum(ROOM, (self._upper - self._lower) / 4)
        near_limit = (1 - room / wanted_room).max(1).clip(0)
        weights = np.repeat([1 / self._length, 0.3], 3)[:, None]
        mobility = np.linalg.svd(jacobians * weights, compute_uv=False)[:, -1]
        near_singularity = (1 - mobility / LEAST_MOBILITY).clip(0)
        joints = kinematics.joint_frames(angles)[:, :, :3, 3]
        heights = (
            np.column_stack([joints[:, 2:, 2], frames[:, 2, 3]]) - self._foot[2]
        ) / self._length
        near_table = (1 - heights.min(1) / 0.1).clip(0)
        from_middle = np.abs(angles - self._middle)
        is_contorted = _is_elbow_down(joints) | (from_middle[:, 0] > FACING_AWAY)
        faults = near_limit + near_singularity + 2 * near_table + is_contorted

        is_exact = (miss < 2e-3) & (turn < UPRIGHT) & (faults == 0)
        winding = from_middle.mean(1) + from_middle[:, 0] / 2  # The base should face the work.
        # A wrist that reaches past the hand folds back under the forearm, which it can hit.
        overreach = (joints[:, :, 0].max(1) - frames[:, 0, 3]).clip(0) / self._length
        style = 0.4 * winding + 5 * overreach - heights.mean(1)
        pointing = 2 * tilt + 0.3 * (tilt > UPRIGHT) + 0.3 * turn
        cost = 2 * miss + pointing + faults + 0.5 * style - is_exact
        best = cost.argmin()
        return Start(angles[best], place, cost[best], bool(is_exact[best]), tilt[best])


def _enlarged(robot: RobotProfile, factor: float) -> RobotProfile:
    """With long steps too, since this arm only exists in the search."""
    assert robot.tool
    joints = [replace(joint, xyz=as_vector(factor * np.array(joint.xyz))) for joint in robot.joints]
    tool = replace(robot.tool, xyz=as_vector(factor * np.array(robot.tool.xyz)))
    return replace(robot, joints=tuple(joints), tool=tool, safety=Safety(max_step=0.3))


def _is_elbow_down(joints: Array) -> Array:
    """For origins (poses, joints, 3). The elbow is the farthest from the shoulder-wrist line."""
    wrist = max(joints.shape[1] - 2, 3)
    if wrist >= joints.shape[1]:
        return np.zeros(len(joints), bool)
    from_shoulder = joints[:, 2 : wrist + 1] - joints[:, 1:2]
    line = from_shoulder[:, -1:]
    x, _, z = np.moveaxis(from_shoulder, -1, 0)
    above = z * line[..., 0] - x * line[..., 2]
    return above.max(1) + above.min(1) < 0


def find_start(robots: list[RobotProfile], foot: Array, length: float) -> tuple[int, Start]:
    """`robots` are one arm with each tool that would do. Returns which of them is best too."""
    searches = [StartSearch(robot, foot, length) for robot in robots]
    scaled = length / FR3_LENGTH
    for scale in (1.0, scaled):
        for index, search in enumerate(searches):
            start = search.at(scale)
            if start.is_exact:
                return index, search.polished(start)
    starts = [search.near(scaled) for search in searches]
    # The first tool is the maker's, so another must be clearly better.
    index = int(np.argmin([start.cost + 0.1 * rank for rank, start in enumerate(starts)]))
    return index, searches[index].polished(starts[index])
