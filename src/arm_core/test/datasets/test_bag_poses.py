"""A task's poses in a bag: on topics or in TF, in any frame. SciPy does the tests' geometry."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from arm_core import load_episodes
from arm_core.datasets.bags.options import BagOptions
from arm_core.datasets.notes import Notes
from arm_core.robot.profile_files import load_robot
from arm_core.spaces.arm_interface import arm_layout
from arm_core.spaces.fields import Field
from arm_core.support.errors import InputError

FR3 = load_robot("fr3")
BASE = FR3.base_frame
LAYOUT = arm_layout(FR3, poses=[Field.pose("object", symmetry=4), "goal"])
START = 1000  # s
STATE_TIMES = np.arange(81) / 20
SEEN_TIMES = np.arange(40) / 10 + 0.013
numbers = itertools.count()


def matrix(place, turn):
    frame = np.eye(4)
    frame[:3, :3] = Rotation.from_rotvec(turn).as_matrix()
    frame[:3, 3] = place
    return frame


def values(frame):
    return np.r_[frame[:3, 3], np.roll(Rotation.from_matrix(frame[:3, :3]).as_quat(), 1)]


def under(parent, frame):
    return values(np.linalg.inv(parent) @ frame)


def object_at(time):
    """It turns through more than half a turn, where a quaternion's sign is a matter of taste."""
    return matrix((0.5, 0.1 * time, 0.02), np.array([0.1, 0.2, 1]) * time)


def hand_at(time):
    return matrix((0.3 + 0.05 * time, 0, 0.5), np.array([0.3, 0.4, 0]) * time)


CAMERA = matrix((1.2, -0.3, 0.8), (2.0, -0.4, 0.7))
MOUNT = matrix((0.05, 0, 0.03), (0, 0.3, 1.5))
GOAL = matrix((0.4, 0.2, 0), (0, 0, 0))


@pytest.fixture
def new_bag(bag_maker, tmp_path):
    class Bag(bag_maker):
        def __init__(self, topic="/joint_states", goal="/task/goal", **options):
            super().__init__(**options)
            self.path = tmp_path / f"bag{next(numbers)}{'.bag' * self.ros1}"
            for time in STATE_TIMES:
                self.add_joints(topic, START + time, FR3.joint_names, FR3.start + np.sin(time) / 9)
            if goal:
                self.add_pose(goal, START, values(GOAL), BASE)

        def fix(self, parent, child, pose, time=0):
            self.add_transforms("/tf_static", START + time, {(parent, child): pose}, stamp=7)

        def move(self, parent, child, pose_at, times=SEEN_TIMES, delay=0, stamp=None):
            for time in times:
                poses = {(parent, child): pose_at(time)}
                stamped = START + time if stamp is None else stamp
                self.add_transforms("/tf", START + time + delay, poses, stamped)

        def track(self, frame, pose_at, times=SEEN_TIMES, delay=0):
            for time in times:
                self.add_pose(
                    "/task/object", START + time + delay, pose_at(time), frame, START + time
                )

        def read(self, layout=LAYOUT, **profile):
            if not self.path.exists():
                self.write(self.path, messages=self.in_order())
            notes = Notes()
            options = BagOptions(robot=replace(FR3, **profile), layout=layout)
            episodes = load_episodes(self.path, bag=options, notes=notes)
            self.said = " ".join(notes.used + notes.left_out)
            return episodes

        def in_order(self):
            return sorted(self.messages, key=lambda message: message[0])

    return Bag


@pytest.fixture
def assert_as_in_base_frame(new_bag):
    plain = new_bag()
    plain.track(BASE, lambda time: values(object_at(time)))
    (expected,) = plain.read()

    def compare(episodes):
        (episode,) = episodes
        assert episode.layout == expected.layout
        np.testing.assert_allclose(episode.observations, expected.observations, atol=1e-6)
        np.testing.assert_array_equal(episode.actions, expected.actions)

    last = LAYOUT.split(expected.final_observation)["object"]
    truth = values(object_at(SEEN_TIMES[-1]))
    np.testing.assert_allclose(
        last * np.r_[1, 1, 1, [np.sign(last[3:] @ truth[3:])] * 4], truth, atol=1e-6
    )
    return compare


def seen_by_camera(time):
    return under(CAMERA, object_at(time))


@pytest.mark.parametrize("ros1", [False, True])
def test_poses_in_the_base_frame_and_tf_under_a_camera_load_as_equal_episodes(
    new_bag, assert_as_in_base_frame, ros1
):
    bag = new_bag(goal=None, ros1=ros1)
    slash = "/" * ros1
    world = matrix((0.1, 0.2, -0.7), (0, 0, 1))
    bag.fix(f"{slash}world", BASE, under(world, np.eye(4)))
    bag.fix("world", f"{slash}camera", under(world, CAMERA))
    bag.fix("camera", "goal", under(CAMERA, GOAL))
    bag.move(f"{slash}camera", f"{slash}tag36h11:3", seen_by_camera, delay=0.06)
    bag.move(BASE, "fr3_link1", lambda time: values(hand_at(time)), STATE_TIMES)

    assert_as_in_base_frame(bag.read(frames={"object": "/tag36h11:3"}))
    assert "/tf with /tf_static gives 'object' as the frame 'tag36h11:3'" in bag.said
    assert "/tf_static gives 'goal' as the frame 'goal', by way of 'camera', 'world'" in bag.said
    with pytest.raises(InputError, match=r"no frame 'object'.*'tag36h11:3'.*frames: \{object:"):
        bag.read()


@pytest.mark.parametrize("as_frame", [False, True])
def test_a_camera_on_the_hand_is_placed_where_it_was_when_it_looked(
    new_bag, assert_as_in_base_frame, as_frame
):
    def seen(time):
        return under(hand_at(time) @ MOUNT, object_at(time))

    bag = new_bag()
    bag.move(BASE, "hand", lambda time: values(hand_at(time)), STATE_TIMES)
    # A calibration that is repeated on /tf, seldom.
    bag.move("hand", "camera", lambda _: values(MOUNT), np.arange(0.5, 4))
    if as_frame:
        bag.move("camera", "object", seen, delay=0.2)
    else:
        bag.track("camera", seen, delay=0.2)
    assert_as_in_base_frame(bag.read())


def test_a_tracker_without_stamps_is_placed_by_its_arrival(new_bag, assert_as_in_base_frame):
    bag = new_bag()
    bag.fix(BASE, "camera", values(CAMERA) * [1, 1, 1, *[1.004] * 4])  # typed with two decimals
    bag.move("camera", "object", seen_by_camera, stamp=0)
    assert_as_in_base_frame(bag.read())


def test_transforms_that_overtake_each_other_keep_their_stamps(new_bag, assert_as_in_base_frame):
    bag = new_bag()
    bag.fix(BASE, "camera", values(CAMERA))
    bag.move("camera", "object", seen_by_camera, SEEN_TIMES[::2], delay=0.3)
    bag.move("camera", "object", seen_by_camera, SEEN_TIMES[1::2], delay=0.1)
    assert_as_in_base_frame(bag.read())


def test_a_topic_comes_before_a_frame_unless_the_profile_names_one(
    new_bag, assert_as_in_base_frame
):
    bag = new_bag()
    bag.track(BASE, lambda time: values(object_at(time)))
    bag.move(BASE, "object", lambda _: values(CAMERA))
    assert_as_in_base_frame(bag.read())
    assert_as_in_base_frame(bag.read(frames={"object": "not_recorded"}))
    (episode,) = bag.read(frames={"object": "object"})
    np.testing.assert_allclose(LAYOUT.split(episode.observations[9])["object"][:3], CAMERA[:3, 3])


def test_a_simulated_arm_takes_nothing_from_the_real_tf(new_bag):
    bag = new_bag("/sim/run/joint_states", "/sim/run/task/goal")
    bag.move(BASE, "object", lambda _: values(CAMERA))
    with pytest.raises(InputError, match="has no poses on task/object"):
        bag.read(frames={"object": "object"})


@pytest.mark.parametrize("fault", ["silent", "zeros", "hand", "quaternion", "parents"])
def test_an_episode_ends_where_its_pose_cannot_be_trusted(new_bag, fault):
    def seen(time):
        pose = under(hand_at(time), object_at(time))
        spoilt = {"zeros": [0, 0, 0, 1, 0, 0, 0], "quaternion": pose * [1, 1, 1, 2, 2, 2, 2]}
        return spoilt.get(fault, pose) if 1.5 < time < 2.5 else pose

    def outside(times, is_cut):
        return times[(times < 1.5) | (times > 2.5)] if is_cut else times

    bag = new_bag()
    hand_times = outside(STATE_TIMES, fault == "hand")
    bag.move(BASE, "camera", lambda time: values(hand_at(time)), hand_times)
    bag.move("camera", "marker", seen, outside(SEEN_TIMES, fault == "silent"))
    bag.fix("marker", "object", values(np.eye(4)))
    if fault == "parents":
        bag.move(BASE, "marker", lambda _: values(CAMERA), [1.95, 2.05])

    episodes = bag.read()
    assert len(episodes) == 2
    assert sum(map(len, episodes)) < 62
    for episode in episodes:
        places = LAYOUT.split(episode.observations)["object"]
        np.testing.assert_allclose(places[:, [0, 2]] - (0.5, 0.02), 0, atol=1e-6)
    reasons = {
        "hand": f"needs the transform from '{BASE}' to 'camera', which /tf lacks at that time",
        "quaternion": "from 'camera' to 'marker', which holds NaN or no unit quaternion",
        "parents": f"'marker', which has two parents, 'camera' and '{BASE}'",
    }
    assert reasons.get(fault, "the frame 'object' is silent") in bag.said


@pytest.mark.parametrize(
    ("fixed", "cause"),
    [
        ([], f"/tf has no frame '{BASE}', which is the profile's base_frame"),
        ([("world", BASE), ("rig", "camera")], "their trees end at 'rig' and 'world'"),
        ([(BASE, "camera"), (BASE, "object")], f"two parents, 'camera' and '{BASE}'"),
        ([(BASE, "camera"), ("camera", BASE)], "a loop through"),
        ([(BASE, "camera"), ("camera", "object")], "/tf and /tf_static disagree"),
    ],
)
def test_a_broken_tree_is_refused_with_its_frames(new_bag, fixed, cause):
    bag = new_bag()
    bag.move("camera", "object", seen_by_camera)
    for parent, child in fixed:
        bag.fix(parent, child, values(CAMERA))
    with pytest.raises(InputError, match=cause):
        bag.read()


def test_a_static_frame_that_is_set_anew_holds_from_then_on(new_bag):
    bag = new_bag(goal=None)
    bag.fix(BASE, "goal", [0.1, 0, 0], time=0.5)  # The recorder found its publisher late.
    bag.fix(BASE, "goal", [0.2, 0, 0], time=2.01)
    (episode,) = bag.read(arm_layout(FR3, poses=["goal"]))
    np.testing.assert_allclose(episode.observations[:, -3], [0.1] * 41 + [0.2] * 39)

    bag = new_bag(goal=None)
    bag.fix(BASE, "goal", [0.1, 0, 0])
    bag.fix("table", "goal", [0.2, 0, 0], time=2)
    with pytest.raises(InputError, match="two parents"):
        bag.read(arm_layout(FR3, poses=["goal"]))


def test_a_frame_may_move_to_another_parent(new_bag):
    bag = new_bag()
    bag.fix(BASE, "camera", values(CAMERA))
    bag.move("camera", "object", seen_by_camera, SEEN_TIMES[:15])
    bag.move(BASE, "object", lambda time: values(object_at(time)), SEEN_TIMES[25:])
    first, second = (LAYOUT.split(episode.observations)["object"] for episode in bag.read())
    np.testing.assert_allclose([first[0, 1], second[0, 1]], 0.1 * SEEN_TIMES[[0, 25]], atol=1e-6)


def test_only_a_pose_that_is_observed_with_its_orientation_needs_one(new_bag):
    bag = new_bag()
    bag.fix(BASE, "camera", values(CAMERA))
    bag.track("camera", lambda time: np.r_[seen_by_camera(time)[:3], 0, 0, 0, 0])
    (episode,) = bag.read(arm_layout(FR3, poses=["object"]))
    np.testing.assert_allclose(episode.observations[0, -3:], object_at(0.013)[:3, 3], atol=1e-6)
    with pytest.raises(InputError, match="/task/object has an orientation that is not a unit"):
        bag.read()


def test_tf_static_is_carried_across_split_files(new_bag, assert_as_in_base_frame, tmp_path):
    bag = new_bag()
    bag.fix(BASE, "camera", values(CAMERA))
    bag.move("camera", "object", seen_by_camera)
    bag.add_pose("/task/goal", START + 3, values(GOAL), BASE)
    folder = tmp_path / "split"
    folder.mkdir()
    for number in range(3):
        part = [m for m in bag.in_order() if (m[0] / 1e9 - START) // 1.4 == number]
        (written,) = bag.write(tmp_path / f"part{number}", messages=part).glob("*.mcap")
        written.rename(folder / f"demo_{number}.mcap")

    bag.path = folder
    assert_as_in_base_frame(bag.read())
    bag.path = folder / "demo_2.mcap"
    (episode,) = bag.read()
    np.testing.assert_allclose(LAYOUT.split(episode.observations)["object"][:, 0], 0.5, atol=1e-6)
    assert "demo_0.mcap, an earlier part, gives /tf_static" in bag.said

    # A file that ended well before is another recording, since which the camera may have moved.
    (folder / "demo_1.mcap").unlink()
    (folder / "demo_0.mcap").rename(folder / "demo_1.mcap")
    with pytest.raises(InputError, match=f"/tf has no frame '{BASE}'"):
        bag.read()
