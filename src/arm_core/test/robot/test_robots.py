import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arm_core.robot.kinematics import Kinematics
from arm_core.robot.limits import Limiter
from arm_core.robot.profile_files import load_robot
from arm_core.spaces.arm_interface import ArmInterface, arm_layout, robot_mismatches, unwrap
from arm_core.support.errors import InputError
from arm_core.support.lookup import HARDWARE_NAMES

FR3 = load_robot("fr3")


@pytest.mark.parametrize(
    ("robot", "angles", "hand"),
    [
        ("fr3", FR3.start, (0.3069, 0, 0.4869)),  # Franka's ready pose
        ("panda", np.zeros(7), (0.088, 0, 0.926 - 0.1034)),
        ("iiwa", np.zeros(7), (0, 0, 1.306)),
        ("gen3", np.zeros(7), (0, -0.0248, 1.1873 + 0.14)),
    ],
)
def test_the_hand_is_where_the_makers_put_it(robot, angles, hand):
    assert Kinematics(load_robot(robot)).hand(angles) == pytest.approx(hand, abs=3e-4)


@pytest.mark.parametrize("name", HARDWARE_NAMES)
def test_each_arm_starts_inside_its_workspace_and_has_the_right_jacobian(name):
    robot = load_robot(name)
    kinematics = Kinematics(robot)
    assert Limiter(robot, 0.05).outside(robot.start) == 0
    nudged = robot.start + 1e-6 * np.eye(len(robot.joints))
    slopes = (kinematics.hand(nudged) - kinematics.hand(robot.start)) / 1e-6
    np.testing.assert_allclose(kinematics.jacobian(robot.start), slopes.T, atol=1e-5)


@given(st.sampled_from(HARDWARE_NAMES), st.integers(0, 999))
def test_no_stream_of_targets_breaks_a_limit(name, seed):
    robot = load_robot(name)
    limiter = Limiter(robot, 0.05)
    wish = np.random.default_rng(seed).normal(0, 5, (4, len(robot.joints)))
    lowest, highest = np.array([joint.limits for joint in robot.joints]).T
    travel = 0.5 * 0.05 * np.array([joint.max_speed for joint in robot.joints])
    desired = np.tile(robot.start, (4, 1))
    measured = desired
    for _ in range(50):
        target = limiter.limit(wish, measured, desired)
        assert (np.abs(target - desired) <= travel + 1e-9).all()
        assert (np.abs(target - measured) <= 0.1 + 1e-9).all()
        assert ((lowest < target) & (target < highest)).all()
        assert not limiter.outside(target).any()
        measured = desired
        desired = target
    assert np.abs(desired - robot.start).max() > 0.3


def test_actions_survive_the_round_trip_through_commands():
    interface = ArmInterface(arm_layout(FR3, 20, ["hand"], gripper=True), FR3)
    action = np.r_[np.linspace(-0.1, 0.1, 7), 1].astype(np.float32)
    target, gripper = interface.command(action, FR3.start)
    assert target == pytest.approx(FR3.start + action[:7])
    assert interface.action(target, gripper, FR3.start) == pytest.approx(action)


def test_an_endless_joint_does_not_jump_at_half_a_turn():
    gen3 = load_robot("gen3")
    reported = gen3.start.copy()
    reported[2] = -3.1
    assert unwrap(gen3, reported)[2] == pytest.approx(2 * np.pi - 3.1)


def test_a_layout_of_another_arm_or_too_fast_is_named():
    assert robot_mismatches(arm_layout(FR3, 20, ["hand"], True), FR3) == []
    assert "joints is" in robot_mismatches(arm_layout(FR3, 20, [], False), load_robot("panda"))[0]
    iiwa = load_robot("iiwa")
    assert robot_mismatches(arm_layout(iiwa, 500, [], True), iiwa) == [
        "rate in Hz is 500, not 5 to 100",
        "it works a gripper, and the profile has none",
    ]


def test_a_profile_as_windows_saves_it_extends_a_shipped_one(tmp_path):
    path = tmp_path / "my arm.yaml"
    path.write_bytes("extends: fr3\r\nsafety: {max_step: 5e-2, timeout: 1}\r\n".encode("utf-8-sig"))
    mine = load_robot(str(path))
    assert (mine.safety.max_step, mine.safety.timeout, mine.joints) == (0.05, 1, FR3.joints)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("workspace: {lowets: [0, 0, 0]}", "Did you mean 'lowest'"),
        ("command_topic: effort_controller/commands", "keeps its last torque"),
        ("state_topic: /joint_states", "must be a relative name"),
        ("start_pose: [0, 0, 0, 0, 0, 1, 0]", "fr3_joint4 outside its limits"),
        ("workspace: null", "the guard needs"),
        ("workspace: {lowest: [0.5, -1, 0]}", "start_pose puts the hand outside"),
        ("safety: {speed_share: 2}", "safety.speed_share"),
        ("safety: {timeout: yes}", "safety.timeout: needs a number"),
        (
            "joints: [{max_torque: on}, {}, {}, {}, {}, {}, {}]",
            "joints.0.max_torque: needs a number",
        ),
        ("hardware: 0", "hardware: needs a yes or no"),
        ("safety: {timeout: .nan}", "safety.timeout"),
    ],
)
def test_a_wrong_profile_is_refused(text, expected, tmp_path):
    path = tmp_path / "arm.yaml"
    path.write_text(f"extends: fr3\n{text}")
    with pytest.raises(InputError, match=f"arm.yaml: .*{expected}"):
        load_robot(str(path))
