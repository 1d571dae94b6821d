"""Live poses from TF and from other frames, on a made-up clock."""

from dataclasses import replace

import numpy as np
import pytest

from arm_core.robot import rotations
from arm_core.robot.profile_files import load_robot
from arm_core.spaces.fields import Field
from arm_sim_bridge.safety.live_transforms import LiveTransforms
from arm_sim_bridge.safety.pose_follower import PoseFollower
from arm_sim_bridge.safety.scene_watch import TrackerWatch

FR3 = load_robot("fr3")
BASE = FR3.base_frame
EPOCH = 5000  # s by which the stamps are ahead of the monotonic clock
TICK = 0.01  # s
OBJECT = np.array([0.5, 0.1, 0.02, 1, 0, 0, 0])


def camera_at(time):
    return np.r_[0.1 * time, 0, 0.5, rotations.from_yaw(time)]


def seen_at(time):
    x, y, z = OBJECT[:3] - camera_at(time)[:3]
    cos, sin = np.cos(time), np.sin(time)
    return np.r_[cos * x + sin * y, cos * y - sin * x, z, rotations.from_yaw(-time)]


@pytest.fixture
def cell(bag_maker):
    maker = bag_maker()

    class Cell:
        def __init__(self, topic="/task/object", **profile):
            self.ticks = 100
            self.transforms = LiveTransforms(BASE)
            self.transforms.clock_offset = EPOCH * 10**9
            watch = TrackerWatch(topic, timeout=0.5)
            self.pose = PoseFollower(Field.pose("object"), replace(FR3, **profile), watch, self.now)

        @property
        def now(self):
            return self.ticks * TICK

        @property
        def problem(self):
            return self.pose.watch.problem(self.now)

        def send(self, parent, child, pose, age=0, is_static=False):
            stamp = 0 if age is None else EPOCH + self.now - age
            message = maker.transforms(stamp, {(parent, child): pose})
            raw = bytes(maker.store.serialize_cdr(message, message.__msgtype__))
            self.transforms.take(self.now, [raw], is_static)

        def run(self, seconds, *publishers):
            """Each publisher is its period in ticks, and what it does."""
            for _ in range(round(seconds / TICK)):
                self.ticks += 1
                for period, publish in publishers:
                    if self.ticks % period == 0:
                        publish(self)
                if self.pose.needs_tf(self.now):
                    self.pose.follow(self.now, self.transforms.tree(), self.transforms.times)

        def assert_sees_the_object(self):
            assert self.problem is None
            np.testing.assert_allclose(self.pose.watch.values, OBJECT, atol=1e-6)

    return Cell


def publish_pose(cell, frame, pose, age=0):
    cell.pose.take_message(cell.now, round((EPOCH + cell.now - age) * 1e9), frame, pose)


HAND = 5, lambda cell: cell.send(BASE, "camera", camera_at(cell.now))
TAG = 3, lambda cell: cell.send("/camera", "tag", seen_at(cell.now - 0.02), age=0.02)
TAG_WITHOUT_STAMPS = 3, lambda cell: cell.send("camera", "tag", seen_at(cell.now), age=None)
TOPIC = 3, lambda cell: publish_pose(cell, "camera", seen_at(cell.now - 0.02), age=0.02)


@pytest.mark.parametrize("tracker", [TAG, TAG_WITHOUT_STAMPS, TOPIC])
def test_a_camera_on_the_hand_gives_a_still_object_until_either_falls_silent(cell, tracker):
    cell = cell(frames={} if tracker is TOPIC else {"object": "tag"})
    cell.run(0.2, HAND, tracker)
    for _ in range(10):
        cell.run(TICK, HAND, tracker)
        cell.assert_sees_the_object()

    cell.run(0.6, HAND)
    assert cell.problem in ("the frame 'tag' is stale", "/task/object is stale")
    cell.run(0.1, HAND, tracker)
    cell.assert_sees_the_object()
    cell.run(0.6, tracker)
    assert f"needs the transform from '{BASE}' to 'camera', which /tf lacks" in cell.problem


def test_a_second_parent_is_a_problem_for_as_long_as_it_is_published(cell):
    cell = cell(frames={"object": "tag"})
    rival = 4, lambda cell: cell.send(BASE, "tag", OBJECT)
    cell.run(0.7, HAND, TAG, rival)
    assert f"two parents, 'camera' and '{BASE}'" in cell.problem
    cell.run(0.7, HAND, TAG)
    cell.assert_sees_the_object()


def test_a_static_frame_never_goes_stale_and_an_unconnected_one_is_named(cell):
    cell = cell(frames={"object": "tag"})
    cell.send("table", "tag", OBJECT, is_static=True)
    cell.send("world", BASE, [0, 0, 0], is_static=True)
    cell.run(0.1)
    assert "their trees end at 'table' and 'world'" in cell.problem
    cell.send("world", "table", [0, 0, 0], is_static=True)
    cell.run(4)
    cell.assert_sees_the_object()
    cell.send("world", "table", [0, 0, 0.1], is_static=True)
    cell.run(TICK)
    assert cell.pose.watch.values[2] == pytest.approx(OBJECT[2] + 0.1)
    cell.send(BASE, "table", [0, 0, 0], is_static=True)
    cell.run(0.6)
    assert f"'table', which has two parents, '{BASE}' and 'world'" in cell.problem


def test_a_frame_of_the_poses_name_counts_only_until_its_topic_is_heard(cell):
    cell = cell()
    frame = 10, lambda cell: cell.send(BASE, "object", OBJECT)
    cell.run(1, frame)
    assert cell.problem == "/task/object is silent"
    cell.run(1.2, frame)
    cell.assert_sees_the_object()
    publish_pose(cell, BASE, OBJECT)
    cell.run(0.6, frame)
    assert cell.problem == "/task/object is stale"


def test_a_simulated_arm_never_asks_for_tf(cell):
    cell = cell("/sim/run/task/object", frames={"object": "tag"})
    assert not cell.pose.needs_tf(1000)
    publish_pose(cell, "camera", OBJECT)
    assert not cell.pose.needs_tf(1000)
    assert f"is in the frame 'camera', not '{BASE}'" in cell.problem
    publish_pose(cell, f"/{BASE}", OBJECT * [1, 1, 1, -1.005, 1, 1, 1])
    cell.assert_sees_the_object()
    publish_pose(cell, BASE, OBJECT * [1, 1, 1, 0, 0, 0, 0])
    assert "not a unit quaternion" in cell.problem
