from dataclasses import replace

import numpy as np
import pytest

from arm_core.robot import rotations
from arm_core.robot.contact import Table
from arm_core.robot.inverse_kinematics import InverseKinematics
from arm_core.robot.kinematics import Kinematics
from arm_core.robot.limits import Limiter
from arm_core.robot.profile import Workspace
from arm_core.robot.profile_files import load_robot
from arm_core.robot.table_clearance import TableClearance
from arm_core.support.errors import InputError
from arm_core.support.lookup import HARDWARE_NAMES

FR3 = load_robot("fr3")
PERIOD = 0.05
EVERYWHERE = Workspace((-2, -2, -2), (2, 2, 2))


def extend(folder, text):
    path = folder / "arm.yaml"
    path.write_text(text)
    return load_robot(str(path))


def follow(robot, angles, wish, steps):
    """Every target, for an arm that reaches each. `wish` maps its angles to the next."""
    limiter = Limiter(robot, PERIOD)
    path = [angles]
    for _ in range(steps):
        path.append(limiter.limit(wish(path[-1]), path[-1], path[-1]))
    return np.array(path)


@pytest.mark.parametrize("name", HARDWARE_NAMES)
@pytest.mark.parametrize("table", [Table(0), Table(-0.1, (0, 0.6, 0.8))])
def test_no_joint_and_no_hand_goes_under_the_table(name, table):
    robot = replace(load_robot(name), workspace=EVERYWHERE, table=table)
    kinematics = Kinematics(robot)
    wishes = np.random.default_rng(0).normal(0, 3, (32, len(robot.joints)))
    starts = np.tile(robot.start, (32, 1))

    def lowest(robot):
        path = follow(robot, starts, lambda _: wishes, 50)
        elbows = kinematics.joint_frames(path)[..., 2:-1, :3, 3] @ table.normal - table.link_radius
        return min(elbows.min(), (kinematics.hand(path) @ table.normal).min())

    assert lowest(replace(robot, table=None)) < table.height - 0.05
    assert lowest(robot) >= table.height


@pytest.mark.parametrize(
    ("tilt", "height"),
    [
        ((0, 0, 0), 0.009),
        ((0, -np.pi / 4, 0), 0.0135),
        ((0, np.pi / 4, 0), 0.0135),
        ((np.pi / 4, 0, 0), 0.043),
    ],
)
def test_a_tilted_hand_comes_down_until_a_fingertip_is_at_the_table_and_slides(tilt, height):
    solver = InverseKinematics(FR3)
    orientation = rotations.multiply(rotations.from_vector(np.array(tilt)), solver.start_pose[3:])

    def toward(point):
        def wish(angles):
            pose = solver.kinematics.hand_pose(angles)
            turn = rotations.turn_between(pose[3:], orientation)
            return angles + solver.step(angles, (point - pose[:3]).clip(-0.02, 0.02), turn)

        return wish

    angles = follow(FR3, FR3.start, toward((0.5, 0, 0.005)), 70)[-1]
    assert solver.kinematics.hand(angles)[2] == pytest.approx(height + 0.001, abs=0.003)
    angles = follow(FR3, angles, toward((0.5, 0.2, 0.005)), 25)[-1]
    assert solver.kinematics.hand(angles)[:2] == pytest.approx((0.5, 0.2), abs=0.005)


def test_an_arm_under_the_table_may_rise_and_never_sinks():
    robot = replace(FR3, table=Table(height=0.45))
    low = FR3.start + 0.5 * np.eye(7)[1]
    limiter = Limiter(robot, PERIOD)
    sinking = limiter.violations(follow(robot, low, lambda angles: angles + np.eye(7)[1], 10))
    assert sinking[0].sum() > 0.1
    assert (np.diff(sinking, axis=0) <= 0).all()
    assert follow(robot, low, lambda _: FR3.start, 30)[-1] == pytest.approx(FR3.start)


def test_the_slopes_of_the_links_heights_are_right():
    table = TableClearance(replace(FR3, table=Table(0, (0.6, 0, 0.8))))
    frames = Kinematics(FR3).joint_frames
    angles = FR3.start + 0.3
    rises = table.depths(frames(angles)) - table.depths(frames(angles + 1e-6 * np.eye(7)))
    assert table.link_jacobian(frames(angles)) == pytest.approx(rises[:, 1:].T / 1e-6, abs=1e-5)


def test_a_profile_that_lowers_the_workspace_lowers_the_table(tmp_path):
    robot = extend(tmp_path, "extends: fr3\nworkspace: {lowest: [0.2, -0.5, -0.3]}")
    assert TableClearance(robot).height == -0.3
    assert TableClearance(FR3).height == 0


def test_the_fr3_nears_the_end_of_a_joint_no_faster_than_its_driver_allows():
    robot = replace(FR3, workspace=EVERYWHERE, table=None)
    angles = follow(robot, FR3.start, lambda angles: angles - np.eye(7)[1], 40)[:, 1]
    allowed = -0.2 + np.sqrt(5.17 * (1.7918 + angles[1:]))  # libfranka's formula for joint 2
    assert (-np.diff(angles) / PERIOD < allowed).all()
    assert angles[-1] == pytest.approx(-1.7837 + 0.05)


@pytest.mark.parametrize("name", HARDWARE_NAMES)
def test_each_arm_has_a_mock_profile_with_its_joints(name):
    mock = load_robot(f"{name}_mock")
    assert mock.joints == load_robot(name).joints
    assert (mock.contact, mock.safety.states_jitter) == (None, False)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("extends: fr3\ntable: {height: 0.6}", "start_pose puts the arm .* under the table"),
        ("extends: fr3\ntable: {normal: [0, 0, 2]}", "normal must have length 1"),
        ("extends: gen3\ncontact: {topic: wrench}", "needs max_force"),
        ("extends: fr3\ncontact: {topic: /wrench}", "must be a relative name"),
        ("extends: fr3\ncontact: {message_type: JointState}", "needs 7 max_joint_torques"),
        ("extends: fr3\ncontact: {max_joint_torques: [5]}", "needs message_type: JointState"),
        ("extends: iiwa\ncontact: null", "only a contact topic shows"),
    ],
)
def test_a_wrong_table_or_contact_is_refused(text, expected, tmp_path):
    with pytest.raises(InputError, match=f"arm.yaml: .*{expected}"):
        extend(tmp_path, text)
