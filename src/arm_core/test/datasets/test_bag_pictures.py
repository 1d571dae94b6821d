"""Cameras in bags: which topic, which picture for which step, and what a faulty camera leaves."""

import io
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from mcap.writer import Writer
from PIL import Image

from arm_core import load_episodes
from arm_core.datasets.bags.marks import Take
from arm_core.datasets.bags.options import BagOptions
from arm_core.datasets.bags.reading import read_session
from arm_core.datasets.checks import failures, sizes
from arm_core.datasets.episode import digest
from arm_core.datasets.notes import Notes
from arm_core.robot.cameras import Camera
from arm_core.robot.profile_files import load_robot
from arm_core.spaces.arm_interface import arm_layout
from arm_core.spaces.fields import Field
from arm_core.support.errors import InputError

FR3 = load_robot("fr3")
START = 1000  # s
STATES = np.arange(81) / 20
SHOTS = np.arange(120) / 30 - 0.01
WRIST = "/wrist_camera/color/image_raw"


def angles(time):
    return FR3.start + 0.1 * time


@pytest.fixture
def make_bag(bag_maker, tmp_path):
    class Bag(bag_maker):
        def states(self, topic="/joint_states", times=STATES):
            for time in times:
                self.add_joints(topic, START + time, FR3.joint_names, angles(time))

        def shoot(self, topic=WRIST, numbers=range(120), clock=0, latency=0.04, start=0, **image):
            """Picture n is taken at `SHOTS[n]`, and its red is n."""
            for number in numbers:
                time = START + start + SHOTS[number]
                header = self.header(0 if clock is None else time + clock)
                self.picture(topic, time + latency, header, number, **image)

        def picture(self, topic, time, header, red, size=(4, 6), encoding="bgr8", cut=0):
            pixels = np.full((*size, 3), (red, 1, 2), np.uint8)
            if topic.endswith("/compressed"):
                buffer = io.BytesIO()
                Image.fromarray(pixels).save(buffer, "PNG")
                data = np.frombuffer(buffer.getvalue()[: -cut or None], np.uint8)
                kind = "sensor_msgs/CompressedImage"
                self.add(topic, time, kind, header=header, format="png", data=data)
                return
            rows = np.pad(pixels[..., ::-1].reshape(size[0], -1), ((0, 0), (0, 2)))
            fields = {"height": size[0], "width": size[1], "step": rows.shape[1]}
            fields |= {"encoding": encoding, "is_bigendian": 0, "data": rows.ravel()}
            self.add(topic, time, "sensor_msgs/Image", header=header, **fields)

        def read(self, *cameras, storage="MCAP", compression=None, **options):
            self.path = tmp_path / ("one.bag" if self.ros1 else "bag")
            if not self.path.exists():
                self.messages.sort(key=lambda message: message[0])
                self.write(self.path, storage, compression)
            notes = Notes()
            episodes = load_episodes(self.path, None, BagOptions(**options), notes, cameras)
            self.notes = " ".join(notes.used + notes.left_out)
            return episodes

    return Bag


@pytest.fixture
def bag(make_bag):
    bag = make_bag()
    bag.states()
    return bag


def step_times(episode):
    return ((episode.observations[:, 0].astype(float) - FR3.start[0]) / 0.1).round(3)


def shown(episode, camera="wrist"):
    return episode.images[camera][:][:, 0, 0, 0]


def newest(times, latency=0):
    return np.searchsorted(SHOTS + latency, times, "right") - 1


@pytest.mark.parametrize(
    ("storage", "compression"),
    [("MCAP", None), ("MCAP", "STORAGE"), ("SQLITE3", "FILE"), ("SQLITE3", "MESSAGE"), (1, None)],
)
def test_each_step_gets_the_newest_picture_by_its_stamp(make_bag, storage, compression):
    bag = make_bag(ros1=storage == 1)
    bag.states()
    bag.shoot()
    bag.shoot("/front/image_raw/compressed")
    (episode,) = bag.read("front", "wrist", storage=storage, compression=compression)
    assert episode.layout.cameras == (Field.image("front", 4, 6), Field.image("wrist", 4, 6))
    expected = newest(STATES[:-1])
    for pictures in episode.images.values():
        np.testing.assert_array_equal(pictures[:][:, 3, 5], [[red, 1, 2] for red in expected])
        steps = np.array([70, 3, 70, -1])
        np.testing.assert_array_equal(pictures[steps][:, 0, 0, 0], expected[steps])
    assert "gives the camera 'wrist' (6×4 at 30 Hz)" in bag.notes

    (plain,) = bag.read()
    assert (plain.images, digest([plain])) == ({}, digest([episode]))
    assert "only for --cameras front wrist" in bag.notes


@pytest.mark.parametrize("clock", [-500, -0.6, 0.6, None])
def test_a_camera_on_another_clock_never_shows_what_had_not_arrived(bag, clock):
    bag.shoot(clock=clock)
    (episode,) = bag.read("wrist")
    np.testing.assert_array_equal(shown(episode), newest(step_times(episode), latency=0.04))
    assert len(episode) > 75
    assert "not on the arm's clock" in bag.notes


@pytest.mark.parametrize("fault", ["silent", "stale", "cut short", "resized"])
def test_no_step_has_an_old_or_a_bad_picture(bag, fault):
    topic = "/wrist/image_raw/compressed"
    bag.shoot(topic, [*range(10, 50), *range(70, 120)])
    if fault == "stale":
        for time in SHOTS[50:70]:
            bag.picture(topic, START + time + 0.04, bag.header(START + SHOTS[49]), 49)
    elif fault != "silent":
        bag.shoot(topic, range(50, 70), **{"cut": 20} if fault == "cut short" else {"size": (2, 2)})
    before, after = bag.read("wrist")
    assert (step_times(before)[0], step_times(after)[0]) == (0.35, 2.35)
    for episode in (before, after):
        np.testing.assert_array_equal(shown(episode), newest(step_times(episode)))
        assert any(f"{topic} is silent" in caution for caution in episode.cautions)


def test_a_frozen_camera_is_noticed(bag):
    for number, time in enumerate(SHOTS):
        bag.picture(WRIST, START + time, bag.header(START + time), min(number, 60))
    (episode,) = bag.read("wrist")
    assert episode.cautions == (f"At 2.0-4.0 s, {WRIST} repeats one picture while the arm moves.",)


def test_cameras_are_named_by_the_profile_a_word_or_a_topic(bag):
    for topic in ("/left_wrist/image_raw", "/right_wrist/image_raw", "/usb_cam/image_raw"):
        bag.shoot(topic, range(0, 120, 3))
    bag.shoot("/left_wrist/depth/image_raw", range(3), encoding="16UC1")
    robot = replace(FR3, cameras={"front": Camera("usb_cam/image_raw")})
    (episode,) = bag.read("front", "right", "near=/left_wrist/image_raw", robot=robot)
    assert list(episode.images) == ["front", "right", "near"]
    assert "/usb_cam/image_raw gives the camera 'front'" in bag.notes
    assert list(bag.read("/usb_cam/image_raw")[0].images) == ["usb_cam"]
    for cameras, cause in [
        (["wrist"], "'wrist' could be the cameras"),
        (["front"], "no camera 'front'. Choose from: .*'usb_cam'"),
        (["usb", "usb_cam"], "twice"),
        (["joint_position=usb"], "is no camera"),
        (["depth"], "/left_wrist/depth/image_raw holds depth"),
    ]:
        with pytest.raises(InputError, match=cause):
            bag.read(*cameras)


def test_pictures_stay_in_the_bag_and_are_counted_first(bag, monkeypatch):
    bag.shoot(size=(200, 300))
    bag.read(storage="SQLITE3")
    monkeypatch.setattr(failures, "HEADROOM", 0)
    tracemalloc.start()
    (episode,) = bag.read("wrist")
    assert episode.images["wrist"][5][0, 0, 0] == 7
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    (file,) = bag.path.glob("*.db3")
    assert peak < file.stat().st_size / 5

    monkeypatch.setattr(sizes, "MAX_PICTURES", 100)
    with pytest.raises(InputError, match="more than 100 pictures"):
        bag.read("wrist")
    file.write_bytes(file.read_bytes().replace(b"\2\1\7" * 4, b"\0" * 12))
    with pytest.raises(InputError, match=f"{file.name}: has changed"):
        episode.images["wrist"][5]


def test_takes_bring_their_cameras_across_a_pause_from_a_growing_file(make_bag, tmp_path):
    bag = make_bag()
    layout = arm_layout(FR3).with_cameras([Field.image("side", 4, 6)])
    topics = {"/sim/franka/joint_states": "sensor_msgs/msg/JointState"}
    topics |= {WRIST: "sensor_msgs/msg/Image", "/sim/episode/marks": "std_msgs/msg/String"}
    path = tmp_path / "takes.mcap"
    with path.open("wb", buffering=0) as file:
        writer = Writer(file, use_chunking=False)
        writer.start("ros2")
        channels = {
            topic: writer.register_channel(topic, "cdr", writer.register_schema(kind, "", b""))
            for topic, kind in topics.items()
        }
        found = []
        since = 0
        for number, start in enumerate((0, 10), start=1):
            bag.messages = []
            bag.states("/sim/franka/joint_states", start + STATES)
            bag.shoot(start=start, latency=0.02)
            first, *pause, last = (round((START + start + time) * 1e9) for time in (0, 1, 2, 3))
            take = Take(number, first, last, True, None, layout, FR3, (tuple(pause),))
            mark = replace(take, camera_topics={"side": WRIST}).mark("keep")
            bag.add("/sim/episode/marks", START + start + 5, "std_msgs/String", data=mark)
            for time, topic, message in sorted(bag.messages, key=lambda message: message[0]):
                raw = bytes(bag.store.serialize_cdr(message, message.__msgtype__))
                writer.add_message(channels[topic], time, raw, time)
            writer.flush()
            (recorded,) = read_session(path, since).takes
            found += recorded.parts
            since = path.stat().st_size

    for episode in (*found, *load_episodes(path)):
        assert (episode.layout, episode.cautions) == (layout, ())
        np.testing.assert_array_equal(shown(episode, "side"), newest(STATES[np.r_[0:20, 40:60]]))
    assert load_episodes(path, cameras=())[0].layout == arm_layout(FR3)
