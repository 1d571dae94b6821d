"""Fixtures for every package's tests."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from ctypes.util import find_library
from pathlib import Path

import numpy as np
import psutil
import pytest
from hypothesis import settings
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"
WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))

os.environ |= {
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
    "ROS_STATIC_PEERS": "",
    "ROS_DOMAIN_ID": str(60 + (os.getppid() + WORKER) % 40),
    "OMP_NUM_THREADS": "1",  # the other workers need the other cores
    "ROS_PYTHON_CHECK_FIELDS": "1",
    "COLUMNS": "200",
    "XDG_STATE_HOME": tempfile.mkdtemp(prefix="trgail-tests-"),  # the tasks that were named
}
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

REAL_TIME_FIXTURES = {"ros_node", "visit"}
NICENESS_OF_OTHER_TESTS = 5


def is_real_time(test):
    return not REAL_TIME_FIXTURES.isdisjoint(test.fixturenames)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker begins with every real-time test. The quick come last, so all end together."""
    for test in filter(is_real_time, items):
        test.add_marker(pytest.mark.xdist_group("real_time"))

    def urgency(test):
        is_long = test.get_closest_marker("long") is not None
        return is_real_time(test), is_long, "trgail_ros" in test.path.parts[-4:]

    items.sort(key=urgency, reverse=True)


def pytest_runtest_setup(item):
    """The guard stops an arm whose nodes are late, so other tests yield the cores to those."""
    if "PYTEST_XDIST_WORKER" in os.environ and not is_real_time(item):
        os.nice(max(NICENESS_OF_OTHER_TESTS - os.nice(0), 0))


@pytest.fixture(scope="session")
def gl_library():
    if not (find_library("EGL") or find_library("OSMesa")):
        pytest.skip("pictures need a GL library: sudo apt install libegl1 libgl1-mesa-dri")


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the public recordings in ../shared/data are absent")
    return SHARED_DATA


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while True:
        result = condition()
        if result:
            return result
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


@pytest.fixture(scope="session", name="wait_until")
def wait_until_fixture():
    return wait_until


class Job:
    """A real process in a group of its own, as a shell would start it."""

    def __init__(self, command, folder, log, env=None, terminal=None, pass_fds=()):
        def take_terminal():
            os.setsid()
            os.close(os.open(terminal, os.O_RDWR))

        self._log = log
        with log.open("w") as file:
            self.process = subprocess.Popen(
                list(map(str, command)),
                cwd=folder,
                env=env,
                pass_fds=pass_fds,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                process_group=None if terminal else 0,
                preexec_fn=take_terminal if terminal else None,
            )

    @property
    def output(self):
        return self._log.read_text()

    def wait_for(self, pattern):
        wait_until(lambda: re.search(pattern, self.output) or self.process.poll() is not None)
        assert re.search(pattern, self.output), self.output

    def wait(self, seconds=500):
        with suppress(subprocess.TimeoutExpired):
            return self.process.wait(seconds)
        pytest.fail(f"still running after {seconds} s:\n{self.output}")

    def finish(self):
        assert self.wait() == 0, self.output
        return self

    def node(self, executable):
        children = psutil.Process(self.process.pid).children(recursive=True)
        return next(child for child in children if executable in " ".join(child.cmdline()))

    def survivors(self):
        found = []
        for process in psutil.process_iter():
            with suppress(ProcessLookupError, psutil.Error):
                if os.getpgid(process.pid) == self.process.pid and process.status() != "zombie":
                    found.append(process)
        return found

    def press_ctrl_c(self):
        os.killpg(self.process.pid, signal.SIGINT)

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


@pytest.fixture
def start(tmp_path, tmp_path_factory):
    """Starts a command in the test's folder, and kills what is left of it afterwards."""
    logs = tmp_path_factory.mktemp("logs")
    jobs = []

    def start(*command, **options):
        jobs.append(Job(command, tmp_path, logs / f"{len(jobs)}.txt", **options))
        return jobs[-1]

    yield start
    for job in jobs:
        job.kill()


@pytest.fixture
def trgail(start):
    return lambda *arguments: start(Path(sys.executable).with_name("trgail"), *arguments)


class BagMaker:
    """Messages as rosbags makes them, with times in seconds, and then a bag of any kind."""

    def __init__(self, ros1=False):
        self.store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)
        if ros1:
            definition = "geometry_msgs/TransformStamped[] transforms"
            self.store.register(get_types_from_msg(definition, "tf2_msgs/msg/TFMessage"))
        self.ros1 = ros1
        self.messages = []

    def make(self, kind, **fields):
        return self.store.types[kind.replace("/", "/msg/")](**fields)

    def header(self, time, frame=""):
        sec, nanosec = divmod(round(time * 1e9), 10**9)
        stamp = self.make("builtin_interfaces/Time", sec=sec, nanosec=nanosec)
        more = {"seq": len(self.messages)} if self.ros1 else {}
        return self.make("std_msgs/Header", stamp=stamp, frame_id=frame, **more)

    def add(self, topic, time, kind, **fields):
        self.messages.append((round(time * 1e9), topic, self.make(kind, **fields)))

    def add_joints(self, topic, time, names, position, velocity=(), stamp=None):
        arrays = {"position": position, "velocity": velocity, "effort": ()}
        arrays = {name: np.array(values, float) for name, values in arrays.items()}
        header = self.header(time if stamp is None else stamp)
        self.add(topic, time, "sensor_msgs/JointState", header=header, name=list(names), **arrays)

    def add_trajectory(self, topic, time, names, targets, spacing):
        """With a point for each row of `targets`, which are due `spacing` seconds apart."""
        empty = dict.fromkeys(("velocities", "accelerations", "effort"), np.zeros(0))
        points = []
        for count, target in enumerate(targets, start=1):
            sec, nanosec = divmod(round(count * spacing * 1e9), 10**9)
            due = self.make("builtin_interfaces/Duration", sec=sec, nanosec=nanosec)
            fields = {"positions": np.array(target, float), "time_from_start": due, **empty}
            points.append(self.make("trajectory_msgs/JointTrajectoryPoint", **fields))
        fields = {"header": self.header(0), "joint_names": list(names), "points": points}
        self.add(topic, time, "trajectory_msgs/JointTrajectory", **fields)

    def add_array(self, topic, time, values):
        layout = self.make("std_msgs/MultiArrayLayout", dim=[], data_offset=0)
        data = np.array(values, float)
        self.add(topic, time, "std_msgs/Float64MultiArray", layout=layout, data=data)

    def place_and_turn(self, kind, pose):
        """`pose` is x, y, z, which w, x, y, z may follow."""
        place = self.make(kind, **dict(zip("xyz", pose[:3], strict=True)))
        quaternion = pose[3:] if len(pose) > 3 else (1, 0, 0, 0)
        turn = self.make("geometry_msgs/Quaternion", **dict(zip("wxyz", quaternion, strict=True)))
        return place, turn

    def add_pose(self, topic, time, pose, frame, stamp=None):
        point, turn = self.place_and_turn("geometry_msgs/Point", pose)
        pose = self.make("geometry_msgs/Pose", position=point, orientation=turn)
        header = self.header(time if stamp is None else stamp, frame)
        self.add(topic, time, "geometry_msgs/PoseStamped", header=header, pose=pose)

    def transforms(self, stamp, poses):
        """A `TFMessage`, from each pose by its parent and its child."""
        transforms = []
        for (parent, child), pose in poses.items():
            shift, turn = self.place_and_turn("geometry_msgs/Vector3", pose)
            transform = self.make("geometry_msgs/Transform", translation=shift, rotation=turn)
            fields = {"header": self.header(stamp, parent), "child_frame_id": child}
            transforms.append(
                self.make("geometry_msgs/TransformStamped", transform=transform, **fields)
            )
        return self.make("tf2_msgs/TFMessage", transforms=transforms)

    def add_transforms(self, topic, time, poses, stamp=None):
        message = self.transforms(time if stamp is None else stamp, poses)
        self.messages.append((round(time * 1e9), topic, message))

    def write(self, path, storage="MCAP", compression=None, messages=None):
        if self.ros1:
            writer = rosbag1.Writer(path)
            encode = self.store.serialize_ros1
        else:
            plugin = rosbag2.StoragePlugin[storage]
            writer = rosbag2.Writer(path, version=8, storage_plugin=plugin)
            encode = self.store.serialize_cdr
        if compression:
            writer.set_compression(
                rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD
            )
        with writer:
            topics = {}
            for received, topic, message in messages or self.messages:
                kind = message.__msgtype__
                if topic not in topics:
                    topics[topic] = writer.add_connection(topic, kind, typestore=self.store)
                writer.write(topics[topic], received, encode(message, kind))
        return path


@pytest.fixture
def bag_maker():
    return BagMaker


@pytest.fixture
def ros_node(start):
    """A node of the test's own under /sim/test, and its executor.

    It ends before `start` kills the jobs: Fast DDS can crash if it closes just as a peer is killed.
    """
    import rclpy
    from rclpy.executors import SingleThreadedExecutor

    context = rclpy.Context()
    rclpy.init(args=[], context=context)
    node = rclpy.create_node("tester", namespace="/sim/test", context=context)
    executor = SingleThreadedExecutor(context=context)
    executor.add_node(node)
    yield node, executor
    executor.shutdown()
    node.destroy_node()
    rclpy.shutdown(context=context)
