"""Which topics of a bag are the arm, its commands and its gripper, and where it has holes."""

import json

import numpy as np
import pytest
from mcap.writer import Writer

from arm_core import load_episodes
from arm_core.datasets.bags.episodes.gripper import closed_steps
from arm_core.datasets.bags.marks import Take
from arm_core.datasets.bags.options import BagOptions
from arm_core.datasets.bags.reading import NoTakesError, read_bag, read_session
from arm_core.datasets.notes import Notes
from arm_core.robot.profile_files import load_robot
from arm_core.spaces.arm_interface import arm_layout
from arm_core.support.errors import InputError

FR3 = load_robot("fr3")
JOINTS = ["waist", "shoulder", "elbow", "wrist"]
FINGERS = ["fr3_finger_joint1", "fr3_finger_joint2"]
START = 1000  # s
TIMES = np.arange(201) / 50
LAG = 0.3  # s by which the arm is behind its targets


def swing(times, joints=4):
    """Each joint swings about an angle of its own, at a pace of its own."""
    index = np.arange(joints)
    return 0.5 * index - 2.2 + 0.2 * np.sin(np.outer(times, 1.3 + 0.2 * index) + index)


def grasp(times):
    """A finger closes on an object from 1 s on, and opens from 3 s on."""
    return np.interp(times, [1, 1.4, 3, 3.4], [0.039, 0.02, 0.02, 0.039])[:, None]


@pytest.fixture
def bag(bag_maker, tmp_path):
    class Bag(bag_maker):
        def states(
            self, topic="/joint_states", names=JOINTS, times=TIMES, angles=None, stamps=None
        ):
            angles = swing(times, len(names)) if angles is None else angles
            stamps = START + times if stamps is None else stamps
            for time, row, stamp in zip(times, angles, stamps, strict=True):
                self.add_joints(topic, START + time, names, row, stamp=stamp)

        def targets(self, topic, times, targets, names=JOINTS, spacing=0.04):
            """`targets` has a row for each message, or a table of points."""
            for time, points in zip(times, targets, strict=True):
                self.add_trajectory(
                    topic, START + time + 1e-3, names, np.atleast_2d(points), spacing
                )

        def arrays(self, topic, times, rows):
            for time, row in zip(times, rows, strict=True):
                self.add_array(topic, START + time + 1e-3, row)

        def read(self, **options):
            path = tmp_path / "bag"
            if not path.exists():
                self.write(path, messages=sorted(self.messages, key=lambda message: message[0]))
            self.notes = Notes()
            return load_episodes(path, bag=BagOptions(**options), notes=self.notes)

        @property
        def left_out(self):
            return " ".join(self.notes.left_out)

    return Bag()


def assert_motion(episode, angles):
    joints = angles.shape[1]
    np.testing.assert_allclose(episode.observations[:, :joints], angles[:-1], atol=1e-5)
    np.testing.assert_allclose(episode.actions[:, :joints], np.diff(angles, axis=0), atol=1e-5)


def leads(times, joints=4):
    return swing(times + LAG, joints) - swing(times, joints)


@pytest.mark.parametrize(
    "other", ["/leader/joint_states", "/ghost/joint_states", "/arm/desired_joint_states"]
)
def test_a_busier_topic_that_is_not_the_arm_is_left_out(other, bag):
    bag.states("/commander/batch/joint_states")
    fast = np.arange(400) / 100
    bag.states(other, times=fast, angles=swing(fast) + 0.4)
    (episode,) = bag.read()
    assert_motion(episode, swing(TIMES))
    assert other in bag.left_out


def test_two_arms_that_remain_are_refused_until_one_is_chosen(bag):
    for side, offset in (("front", 0), ("rear", 0.4)):
        bag.states(f"/{side}/joint_states", angles=swing(TIMES) + offset)
        bag.states(f"/{side}/gripper/joint_states", [f"{side}_jaw"], angles=grasp(TIMES))
        bag.targets(f"/{side}/arm/joint_trajectory", TIMES, swing(TIMES + LAG) + offset)
    with pytest.raises(InputError, match=r"/front/joint_states, /rear/joint_states.*--state-topic"):
        bag.read()
    (episode,) = bag.read(state_topic="/rear/joint_states")
    assert episode.layout.joints == (*JOINTS, "rear_jaw")
    np.testing.assert_allclose(episode.observations[:, :4], swing(TIMES[:-1]) + 0.4, atol=1e-5)
    np.testing.assert_allclose(episode.actions[:, :4], leads(TIMES[:-1]), atol=1e-5)


def test_a_franka_keeps_its_gripper_and_loses_its_copies_and_its_mimic_finger(bag):
    slow = TIMES[::3]
    fingers = grasp(slow).repeat(2, axis=1)
    bag.states("/franka/joint_states", FR3.joint_names)
    bag.states("/franka_gripper/joint_states", FINGERS, slow, fingers)
    bag.states("/joint_states", [*FR3.joint_names, *FINGERS], slow, np.c_[swing(slow, 7), fingers])
    bag.add("/tf", START, "tf2_msgs/TFMessage", transforms=[])
    picture = {"header": bag.header(START), "format": "png", "data": np.zeros(4, np.uint8)}
    bag.add("/wrist/image", START, "sensor_msgs/CompressedImage", **picture)

    (episode,) = bag.read()
    assert episode.layout.joints == (*FR3.joint_names, FINGERS[0])
    assert_motion(episode, swing(TIMES, 7))
    for words in ("fr3_finger_joint2: it only mimics", "/tf: transforms", "/wrist/image: pictures"):
        assert words in bag.left_out

    (episode,) = bag.read(robot=FR3)
    assert episode.layout == arm_layout(FR3, gripper=True)
    assert np.flatnonzero(np.diff(episode.actions[:, 7])) + 1 == pytest.approx([20, 60], abs=1)


@pytest.mark.parametrize("held", [0.15, 0.4, 1.0])
def test_jitter_in_the_fingers_never_flips_the_label(held):
    steps = np.arange(121)
    closures = np.interp(steps, [20, 20 + held / 0.06, 80, 80 + held / 0.06], [0, held, held, 0])
    closures += np.random.default_rng(0).normal(0, 0.006, len(steps))
    closures[50] = 0  # one wrong reading
    np.testing.assert_array_equal(closed_steps(closures), (steps[:-1] >= 20) & (steps[:-1] < 80))
    assert closed_steps(closures[45:75]).all()


def test_each_arm_and_the_gripper_get_their_own_controller(bag):
    names = [f"{side}_{joint}" for side in ("left", "right") for joint in JOINTS]
    sent = TIMES[::2]
    told = np.where((sent >= 1) & (sent < 3), 0, 0.039)[:, None]
    bag.states(names=[*names, "jaw"], angles=np.c_[swing(TIMES, 8), grasp(TIMES)])
    bag.targets("/left/joint_trajectory", sent, swing(sent + LAG, 8)[:, :4], names[:4])
    bag.arrays("/right_position_controller/commands", sent, swing(sent + LAG, 8)[:, :3:-1])
    bag.arrays("/hand_controller/commands", sent, told)
    (episode,) = bag.read()
    expected = np.c_[leads(sent, 8), told - grasp(sent)]
    assert episode.layout.rate == 25
    np.testing.assert_allclose(episode.actions, expected[:-1], atol=1e-5)


def test_rival_commands_are_refused_until_one_is_chosen(bag):
    bag.states()
    bag.targets("/a/joint_trajectory", TIMES, swing(TIMES + LAG))
    bag.targets("/b/joint_trajectory", TIMES, swing(TIMES + LAG) + 0.1)
    with pytest.raises(InputError, match=r"/a/joint_trajectory, /b/joint_tra.*--command-topics"):
        bag.read()
    (episode,) = bag.read(command_topics=("/b/joint_trajectory",))
    np.testing.assert_allclose(episode.actions, leads(TIMES[:-1]) + 0.1, atol=1e-5)
    with pytest.raises(InputError, match="no commands on /c"):
        bag.read(command_topics=("/c",))


@pytest.mark.parametrize(("every", "points"), [(2, 3), (10, 8)])
def test_a_trajectory_of_several_points_gives_the_point_that_is_due(every, points, bag):
    bag.states()
    sent = TIMES[::every]
    windows = [swing(time + LAG + 0.04 * np.arange(points)) for time in sent]
    bag.targets("/arm/joint_trajectory", sent, windows)
    (episode,) = bag.read()
    np.testing.assert_allclose(episode.actions, leads(TIMES[:-1:2]), atol=1e-5)


@pytest.mark.parametrize("repeats_its_last", [False, True])
def test_after_the_commands_end_the_actions_are_the_motion(repeats_its_last, bag):
    bag.states()
    sent = TIMES if repeats_its_last else TIMES[:101]
    bag.targets("/arm/joint_trajectory", sent, swing(sent.clip(max=2) + LAG))
    (episode,) = bag.read()
    np.testing.assert_allclose(episode.actions[:101], leads(TIMES[:101]), atol=1e-5)
    np.testing.assert_allclose(
        episode.actions[101:], np.diff(swing(TIMES[101:]), axis=0), atol=1e-5
    )
    assert "have no command" in episode.cautions[0]


def test_a_repeated_goal_and_commands_for_a_moment_are_no_actions(bag):
    bag.states()
    bag.targets("/homing/joint_trajectory", TIMES[:12:2], swing(TIMES[:12:2] + LAG))
    bag.targets("/arm/joint_trajectory", TIMES[:30:5], swing(np.zeros(6)))
    bag.arrays("/velocity_controller/commands", TIMES[:20], np.ones((20, 4)))
    (episode,) = bag.read()
    assert_motion(episode, swing(TIMES))


@pytest.mark.parametrize("wrong", [0, np.nan, None])
def test_an_episode_ends_where_the_states_are_zeros_or_nan_or_missing(wrong, bag):
    angles = swing(TIMES)
    lost = (TIMES > 1.5) & (TIMES < 2)
    if wrong is None:
        bag.states(times=TIMES[~lost])
    else:
        bag.states(angles=np.where(lost[:, None], wrong, angles))
    before, after = bag.read()
    assert_motion(before, angles[:76])
    assert_motion(after, angles[100:])
    assert "cut at 1.5-2.0 s" in before.cautions[0]
    assert "1.5-2.0 s of bag.mcap" in bag.left_out


def test_a_short_hole_is_filled_and_said(bag):
    bag.states(times=np.delete(TIMES, range(50, 57)))
    (episode,) = bag.read()
    np.testing.assert_allclose(episode.observations[:, :4], swing(TIMES[:-1]), atol=3e-3)
    assert "interpolated" in episode.cautions[0]


@pytest.mark.parametrize(
    ("rows", "stamp", "kept"),
    [(slice(3), 0, slice(3, None)), (-1, 2e9, slice(None)), (90, 2e9, slice(None))],
)
def test_a_wrong_stamp_decides_neither_the_length_nor_the_memory(rows, stamp, kept, bag):
    stamps = START + TIMES
    stamps[rows] = stamp
    bag.states(names=FR3.joint_names, stamps=stamps)
    (episode,) = bag.read()
    assert_motion(episode, swing(TIMES, 7)[kept])
    (episode,) = bag.read(robot=FR3)
    assert 78 <= len(episode) <= 80


def test_states_with_no_clock_are_refused(bag):
    bag.states(times=TIMES / 300, angles=swing(TIMES), stamps=0 * TIMES)
    with pytest.raises(InputError, match="/joint_states has no usable stamps"):
        bag.read()


def test_a_topic_with_two_publishers_is_refused(bag):
    bag.states()
    bag.states(times=TIMES[::5] + 0.01, angles=np.ones((41, 4)))
    with pytest.raises(InputError, match="two publishers"):
        bag.read()


def test_a_publisher_of_constant_angles_and_a_topic_of_torques_give_way(bag):
    bag.states("/xarm/joint_states")
    bag.states("/joint_states", angles=np.full((201, 4), 0.7))
    bag.states("/xarm/external_torque", angles=5 * swing(3 * TIMES))
    (episode,) = bag.read()
    assert_motion(episode, swing(TIMES))


def test_angles_in_degrees_are_refused(bag):
    bag.states(angles=np.degrees(swing(TIMES)))
    with pytest.raises(InputError, match="/joint_states are too large to be radians"):
        bag.read()


def test_a_second_finger_with_a_noisy_sensor_is_still_a_mimic(bag):
    fingers = grasp(TIMES) / 2 + np.random.default_rng(0).normal(0, 4e-4, (201, 2))
    bag.states(names=JOINTS + FINGERS, angles=np.c_[swing(TIMES), fingers])
    (episode,) = bag.read()
    assert episode.layout.joints == (*JOINTS, FINGERS[0])


def holding_steps(bag, fingers):
    """Those in which a Franka's gripper is labelled closed, at 20 Hz."""
    bag.states(names=[*FR3.joint_names, FINGERS[0]], angles=np.c_[swing(TIMES, 7), fingers])
    (episode,) = bag.read(robot=FR3)
    return np.flatnonzero(episode.actions[:, 7]).tolist()


def send_numbers(bag, topic, times, values):
    for time, value in zip(times, values, strict=True):
        bag.add(topic, START + time + 1e-3, "std_msgs/Float64", data=float(value))


@pytest.mark.parametrize(("rows", "width"), [(slice(70, 80), 0.015), (slice(100, 120), 0)])
def test_fingers_that_spring_back_or_read_zero_for_a_moment_still_hold(rows, width, bag):
    fingers = grasp(TIMES)
    fingers[rows] = width
    assert holding_steps(bag, fingers) == list(range(20, 60))


def test_a_brief_grasp_that_is_given_up_is_no_bounce(bag):
    fingers = np.interp(TIMES, [1, 1.4, 1.5, 1.9], [0.039, 0.01, 0.01, 0.039])
    assert holding_steps(bag, fingers) == list(range(20, 30))


@pytest.mark.parametrize("closing", [0, 1])
def test_gripper_commands_in_other_units_are_not_taken_for_metres(closing, bag):
    is_held = (TIMES >= 1) & (TIMES < 3)
    send_numbers(bag, "/gripper/cmd", TIMES, np.where(is_held, closing, 1 - closing))
    assert holding_steps(bag, grasp(TIMES)) == list(range(20, 60))
    (episode,) = bag.read()
    assert np.abs(episode.actions[:, 7]).max() < 0.04
    assert "/gripper/cmd" in bag.left_out


def test_a_grasp_after_the_grippers_last_command_is_read_from_the_fingers(bag):
    send_numbers(bag, "/gripper/cmd", [0, 0.5, 1.5], [0.04, 0, 0.04])
    moments = [0.5, 0.7, 1.5, 1.7, 2.5, 2.7, 3.5, 3.7]
    fingers = np.interp(TIMES, moments, [0.039, 0.02, 0.02, 0.039] * 2)
    assert holding_steps(bag, fingers) == [*range(10, 30), *range(50, 70)]
    assert "some commands on /gripper/cmd" in bag.left_out


@pytest.mark.parametrize(("kind", "row"), [("position", swing([0])[0]), ("velocity", np.zeros(4))])
def test_what_an_idle_node_repeats_is_no_action(kind, row, bag):
    bag.states()
    bag.arrays(f"/forward_{kind}_controller/commands", TIMES, [row] * len(TIMES))
    (episode,) = bag.read()
    assert_motion(episode, swing(TIMES))
    assert f"/forward_{kind}_controller/commands" in bag.left_out


@pytest.mark.parametrize("sent", [TIMES[:76], TIMES])
def test_arrays_that_end_or_go_stale_are_targets_and_then_the_motion(sent, bag):
    bag.states()
    bag.arrays("/position_controller/commands", sent, swing(sent.clip(max=1.5) + LAG))
    (episode,) = bag.read()
    np.testing.assert_allclose(episode.actions[:76], leads(TIMES[:76]), atol=1e-5)
    np.testing.assert_allclose(episode.actions[76:], np.diff(swing(TIMES[76:]), axis=0), atol=1e-5)


def test_a_joint_that_no_array_commands_keeps_its_action(bag):
    bag.states(names=[*JOINTS, "rail", "pan"])
    targets = swing(TIMES + LAG, 6)
    bag.arrays("/arm_controller/commands", TIMES, targets[:, :4])
    send_numbers(bag, "/rail_position_controller/command", TIMES, targets[:, 4])
    (episode,) = bag.read()
    expected = np.c_[leads(TIMES[:-1], 5), np.diff(swing(TIMES, 6)[:, 5])]
    np.testing.assert_allclose(episode.actions, expected, atol=1e-5)


def test_an_array_of_another_name_counts_if_the_arm_follows_it(bag):
    bag.states()
    bag.arrays("/arm/joint_cmd", TIMES, swing(TIMES + LAG))
    bag.arrays("/arm/target_pose", TIMES, swing(TIMES) + 3)
    (episode,) = bag.read()
    np.testing.assert_allclose(episode.actions, leads(TIMES[:-1]), atol=1e-5)
    assert "/arm/target_pose" in bag.left_out


def test_a_pause_of_the_recorder_does_not_cost_the_commands(bag):
    times = TIMES + np.where(TIMES > 2, 600, 0)
    bag.states(times=times)
    bag.arrays("/velocity_controller/commands", times, leads(times))
    before, after = bag.read()
    np.testing.assert_allclose(before.actions, leads(times[:100]), atol=1e-5)
    np.testing.assert_allclose(after.actions, leads(times[101:-1]), atol=1e-5)


@pytest.mark.parametrize(
    "stamps",
    [np.floor(TIMES), TIMES.clip(max=2), TIMES + np.where(TIMES > 2, 3600, 0)],
    ids=["whole seconds", "stopped", "set forward"],
)
def test_a_clock_that_misbehaves_costs_no_state(stamps, bag):
    bag.states(stamps=START + stamps)
    (episode,) = bag.read()
    assert episode.layout.rate == 50
    assert_motion(episode, swing(TIMES))


def test_a_pause_in_a_bag_that_a_script_wrote_keeps_the_stamps_rate(bag):
    times = TIMES + np.where(TIMES > 2, 60, 0)
    bag.states(times=TIMES / 10, angles=swing(times), stamps=START + times)
    before, after = bag.read()
    assert before.layout.rate == 50
    assert_motion(after, swing(times[101:]))


@pytest.mark.parametrize("is_frozen", [True, False])
def test_no_step_spans_frozen_states_or_a_reset(is_frozen, bag):
    angles = swing(TIMES)
    if is_frozen:
        angles[76:100] = angles[75]
    else:
        angles[100:] += 0.3
    bag.states(angles=angles)
    before, after = bag.read()
    assert_motion(before, angles[: 76 if is_frozen else 100])
    assert_motion(after, angles[100:])


@pytest.mark.parametrize("lost", [[100], [100, 101, 102]])
def test_a_few_lost_states_do_not_make_a_double_step(lost, bag):
    bag.states(times=np.delete(TIMES, lost))
    (episode,) = bag.read()
    assert episode.layout.rate == 50
    np.testing.assert_allclose(episode.observations[:, :4], swing(TIMES[:-1]), atol=1e-3)


def test_states_that_change_their_rate_are_resampled_to_one(bag):
    bag.states(times=np.r_[np.arange(200) / 100, 2 + np.arange(61) / 30])
    (episode,) = bag.read()
    times = np.arange(len(episode)) / episode.layout.rate
    np.testing.assert_allclose(episode.observations[:, :4], swing(times), atol=1e-3)
    assert times[-1] > 3.9


def test_numbered_files_that_overlap_in_time_are_not_interleaved(bag, tmp_path):
    bag.states()
    (file,) = bag.write(tmp_path / "recorded").glob("*.mcap")
    (tmp_path / "bag").mkdir()
    for name in ("demo_0.mcap", "demo_1.mcap"):
        (tmp_path / "bag" / name).write_bytes(file.read_bytes())
    with pytest.raises(InputError, match=r"demo_0\.mcap and demo_1\.mcap overlap in time"):
        bag.read()


def test_bags_that_lie_too_deep_are_named(bag, tmp_path):
    bag.states()
    (tmp_path / "bag/tuesday").mkdir(parents=True)
    bag.write(tmp_path / "bag/tuesday/second")
    with pytest.raises(InputError, match="such as 'tuesday'"):
        bag.read()
    bag.write(tmp_path / "bag/first")
    assert len(bag.read()) == 1
    assert "'tuesday'" in bag.left_out


def test_commands_that_race_the_states_make_even_steps_at_their_own_rate(bag):
    bag.states()
    sent = TIMES + np.random.default_rng(0).uniform(-0.004, 0.002, len(TIMES))
    sent[0] = 0
    bag.targets("/arm/joint_trajectory", sent, swing(TIMES + LAG))
    (episode,) = bag.read()
    assert episode.layout.rate == 50
    np.testing.assert_allclose(episode.observations[:, :4], swing(TIMES[:-1]), atol=1e-5)
    np.testing.assert_allclose(episode.actions, leads(TIMES[:-1]), atol=0.01)


def test_a_leader_is_no_copy_of_an_arm_that_mostly_rests(bag):
    for topic, rate, lead in (("/robot/joint_states", 20, 0), ("/teleop/joint_states", 40, LAG)):
        times = np.arange(30 * rate) / rate
        bag.states(topic, times=times, angles=swing((times + lead).clip(10, 12)))
    with pytest.raises(InputError, match="/robot/joint_states, /teleop/joint_states"):
        bag.read()


def test_targets_that_look_like_a_copy_give_way_to_the_usual_name(bag):
    bag.states()
    fast = np.arange(400) / 100
    bag.states("/servo/joints", times=fast, angles=swing(fast + 0.03))
    (episode,) = bag.read()
    assert_motion(episode, swing(TIMES))


def test_a_second_publisher_that_is_only_a_little_off_is_refused(bag):
    bag.states()
    bag.states(times=TIMES[::5] + 0.01, angles=swing(TIMES[::5]) + 0.1)
    with pytest.raises(InputError, match="two publishers"):
        bag.read()


def test_an_arm_that_turns_back_sharply_has_one_publisher(bag):
    angles = 1 + 0.06 * np.abs(np.arange(41) % 10 - 5)[:, None] * np.array([1, 0.5, 0.2, 0])
    bag.states(times=TIMES[::5], angles=angles)
    (episode,) = bag.read(joints=tuple(JOINTS))
    assert_motion(episode, angles)


def test_fingers_that_the_arms_driver_only_fills_in_give_way(bag):
    bag.states("/gripper/joint_states", FINGERS[:1], angles=grasp(TIMES))
    assert holding_steps(bag, 0 * TIMES) == list(range(20, 60))
    (episode,) = bag.read()
    np.testing.assert_allclose(episode.observations[:, 7:8], grasp(TIMES[:-1]), atol=1e-6)


def test_a_finger_that_is_named_with_one_for_closed_is_not_turned_round(bag):
    is_held = (TIMES >= 1) & (TIMES < 3)
    bag.states("/joint_commands", FINGERS[:1], angles=is_held[:, None])
    assert holding_steps(bag, grasp(TIMES)) == list(range(20, 60))
    assert "other units" in bag.left_out


def test_empty_poses_of_a_lost_object_are_a_hole(bag):
    bag.states(names=FR3.joint_names)
    for time in TIMES:
        position = [0, 0, 0] if 1.5 < time < 2.5 else [0.4, time, 0]
        bag.add_pose("/task/object", START + time, position, FR3.base_frame)
    episodes = bag.read(robot=FR3, layout=arm_layout(FR3, poses=["object"]))
    assert list(map(len, episodes)) == [30, 30]
    assert all(episode.observations[:, -3].min() > 0.39 for episode in episodes)


def test_an_episode_ends_where_a_pose_stops_but_a_fixed_one_holds(bag):
    bag.states(names=FR3.joint_names)
    bag.add_pose("/task/goal", START, [0.4, 0.2, 0], FR3.base_frame)
    for time in TIMES[:101]:
        bag.add_pose("/task/object", START + time, [time, 0, 0], FR3.base_frame)
    (episode,) = bag.read(robot=FR3, layout=arm_layout(FR3, poses=["object", "goal"]))
    assert len(episode) == 40
    assert "/task/object is silent" in bag.left_out


def test_a_goal_that_is_sent_now_and_then_holds_in_between(bag):
    bag.states(names=FR3.joint_names, times=np.arange(401) / 20)
    for time in (0, 1.5, 3):
        bag.add_pose("/task/goal", START + time, [time, 0, 0], FR3.base_frame)
    (episode,) = bag.read(robot=FR3, layout=arm_layout(FR3, poses=["goal"]))
    assert (len(episode), episode.observations[-1, -3]) == (400, 3)


def test_a_task_gets_the_targets_that_drove_a_lagging_arm(bag):
    """The last joint alone moves, as one inertia under its controller's P and D."""
    stiffness, damping = FR3.joints[6].gains
    targets = np.cumsum(np.random.default_rng(0).normal(0, 0.02, 40))
    times = np.arange(2001) / 1000
    reference = np.interp(times - 0.02, np.arange(41) / 20, np.r_[0, targets])
    angle = 0
    speed = 0
    moved = np.eye(7)[6]
    for row, slope in enumerate(np.gradient(reference, 0.001)):
        if row % 10 == 0:
            state = FR3.start + angle * moved, speed * moved
            bag.add_joints("/joint_states", START + times[row], FR3.joint_names, *state)
        torque = stiffness * (reference[row] - angle) + damping * (slope - speed)
        speed += 0.001 * torque / FR3.joints[6].armature
        angle += 0.001 * speed

    def misses(**options):
        (episode,) = bag.read(robot=FR3, **options)
        return np.abs(episode.observations[:, 6] + episode.actions[:, 6] - FR3.start[6] - targets)

    assert misses(layout=arm_layout(FR3)).mean() < 0.002
    assert misses().mean() > 0.01  # the plain motion


def record_takes(bag, path, starts, lost=(), version=2):
    """As our recorder does, with a chunk for each take of 2 s. Returns the byte after each."""
    layout = arm_layout(FR3)
    kinds = {"/sim/franka/joint_states": "JointState", "/sim/arm/command": "JointState"}
    ends = []
    with path.open("wb") as file:
        writer = Writer(file)
        writer.start("ros2")
        channels = {}
        for topic, kind in (kinds | {"/sim/episode/marks": "String"}).items():
            package = "sensor_msgs" if topic in kinds else "std_msgs"
            schema = writer.register_schema(f"{package}/msg/{kind}", "ros2msg", b"")
            channels[topic] = writer.register_channel(topic, "cdr", schema)
        writer.flush()
        for number, start in enumerate(starts, start=1):
            bag.messages = []
            times = start + np.arange(41) / 20
            bag.states("/sim/franka/joint_states", FR3.joint_names, np.delete(times, list(lost)))
            bag.states("/sim/arm/command", FR3.joint_names, times[:-1], swing(times[:-1] + LAG, 7))
            stamps = [round((START + time) * 1e9) for time in times[[0, -1]]]
            mark = Take(number, *stamps, True, None, layout, FR3).mark("keep")
            if version == 1:
                content = json.loads(mark) | {"trgail_format_version": 1}
                content["layout"]["fields"] = list(layout.widths.items())
                mark = json.dumps(content)
            bag.add("/sim/episode/marks", START + times[-1], "std_msgs/String", data=mark)
            for time, topic, message in sorted(bag.messages, key=lambda message: message[0]):
                raw = bytes(bag.store.serialize_cdr(message, message.__msgtype__))
                writer.add_message(channels[topic], time, raw, time)
            writer.flush()
            ends.append(file.tell())
        writer.finish()
    return ends


def test_takes_are_read_whole_across_the_gaps_between_them_and_after_a_cut(bag, tmp_path):
    path = tmp_path / "takes.mcap"
    ends = record_takes(bag, path, [0, 60, 500])
    notes = Notes()
    takes = read_bag([path], BagOptions(), notes)
    assert [(take.name, take.cautions) for take in takes] == [(f"take {n}", ()) for n in (1, 2, 3)]
    np.testing.assert_allclose(takes[1].actions, leads(60 + np.arange(40) / 20, 7), atol=1e-5)
    assert notes.left_out == []

    path.write_bytes(path.read_bytes()[: ends[2] - 2000])
    assert len(read_bag([path], BagOptions(), notes)) == 2
    assert "takes.mcap was not closed" in notes.left_out[0]


def test_the_page_reads_only_the_takes_after_a_byte(bag, tmp_path):
    path = tmp_path / "takes.mcap"
    ends = record_takes(bag, path, [0, 60])
    for since, names in ((0, ["take 1", "take 2"]), (ends[0], ["take 2"]), (ends[1], [])):
        assert [take.parts[0].name for take in read_session(path, since).takes] == names


def test_a_hole_cuts_a_take_except_in_format_1_whose_digests_must_hold(bag, tmp_path):
    record_takes(bag, tmp_path / "new.mcap", [0], lost=range(13, 27))
    parts = load_episodes(tmp_path / "new.mcap")
    assert [(len(part), part.outcome) for part in parts] == [(12, None), (13, True)]
    record_takes(bag, tmp_path / "old.mcap", [0], lost=range(13, 27), version=1)
    (take,) = load_episodes(tmp_path / "old.mcap")
    assert (len(take), take.outcome) == (25, True)
    assert "has a gap" in take.cautions[0]


def test_a_teleop_bag_with_no_take_is_no_demo(bag, tmp_path):
    record_takes(bag, tmp_path / "idle.mcap", [])
    with pytest.raises(NoTakesError):
        read_bag([tmp_path / "idle.mcap"], BagOptions(), Notes())


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_a_file_that_was_cut_beside_its_metadata_is_named(storage, bag, tmp_path):
    bag.states()
    (file,) = bag.write(tmp_path / "bag", storage).glob("bag.*")
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    with pytest.raises(InputError, match=f"{file.name} is cut short or damaged"):
        bag.read()
