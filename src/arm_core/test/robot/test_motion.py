import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from arm_core.robot import rotations
from arm_core.robot.inverse_kinematics import InverseKinematics
from arm_core.robot.profile_files import load_robot

ROBOTS = {name: load_robot(name) for name in ("fr3", "ur5e", "xarm7")}
SEEDS = st.integers(0, 999)


@given(SEEDS)
def test_rotations_agree_with_scipy(seed):
    first, second = Rotation.from_quat(np.random.default_rng(seed).normal(size=(2, 4)))
    a, b = (np.roll(each.as_quat(), 1) for each in (first, second))
    assert rotations.to_matrix(rotations.multiply(a, b)) == pytest.approx(
        (first * second).as_matrix()
    )
    assert abs(rotations.from_matrix(first.as_matrix()) @ a) == pytest.approx(1)
    assert abs(rotations.from_vector(first.as_rotvec()) @ a) == pytest.approx(1)
    assert rotations.turn_between(-a, b) == pytest.approx((second * first.inv()).as_rotvec())


@given(st.sampled_from(sorted(ROBOTS)), SEEDS)
def test_a_step_moves_and_turns_the_hand_as_asked(name, seed):
    solver = InverseKinematics(ROBOTS[name])
    shift, turn = np.random.default_rng(seed).uniform(-1, 1, (2, 3)) * [[0.005], [0.02]]
    start = ROBOTS[name].start
    pose = solver.kinematics.hand_pose(start + solver.step(start, shift, turn))
    assert pose[:3] - solver.start_pose[:3] == pytest.approx(shift, abs=7e-4)
    turned = rotations.turn_between(solver.start_pose[3:], pose[3:])
    assert turned == pytest.approx(turn, abs=2e-3)


@pytest.mark.parametrize("name", ROBOTS)
def test_toward_a_singularity_or_a_limit_the_arm_slows_and_never_jumps(name):
    robot = ROBOTS[name]
    solver = InverseKinematics(robot)
    lower, upper = np.array([joint.limits for joint in robot.joints]).T
    # Each hand is pulled one way for far longer than the arm can follow.
    shifts = 0.04 * np.vstack([np.eye(3), -np.eye(3)])
    angles = np.tile(robot.start, (6, 1))
    for _ in range(150):
        change = solver.step(angles, shifts)
        moved = solver.kinematics.hand(angles + change) - solver.kinematics.hand(angles)
        angles += change
        assert np.abs(change).max() <= robot.safety.max_step + 1e-12
        assert np.linalg.norm(moved, axis=1).max() < 0.05
        assert ((lower < angles) & (angles < upper)).all()
    assert np.linalg.norm(moved[2]) < 0.005  # the one that is stretched upward
