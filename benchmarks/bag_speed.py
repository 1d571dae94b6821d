"""Time the import of bags beside a plain rosbags loop. Run nothing else meanwhile."""

import struct
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
from measuring import measure, print_header, print_row, spread
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from arm_core import load_episodes
from arm_core.robot import load_robot

TYPES, JOINTS = get_typestore(Stores.ROS2_JAZZY), load_robot("fr3").joint_names
STATE, IMAGE = "sensor_msgs/msg/JointState", "sensor_msgs/msg/CompressedImage"
PEAK = """
import sys, arm_core
arm_core.load_episodes(sys.argv[1])
print([line.split()[1] for line in open("/proc/self/status") if "VmHWM" in line][0])
"""


def write_bag(path, seconds, storage, camera):
    """A Franka at 1 kHz, and 30 kB pictures at 30 Hz that are not even valid messages."""
    header = TYPES.types["std_msgs/msg/Header"](
        TYPES.types["builtin_interfaces/msg/Time"](0, 0), ""
    )
    message = TYPES.types[STATE](header, list(JOINTS), *np.random.default_rng(0).random((3, 7)))
    raw = bytearray(TYPES.serialize_cdr(message, STATE))
    first_angle, picture = (
        raw.index(message.position.tobytes()),
        np.random.default_rng(0).bytes(30_000),
    )
    with Writer(path, version=8, storage_plugin=StoragePlugin[storage]) as bag:
        states = bag.add_connection("/joint_states", STATE, typestore=TYPES)
        pictures = bag.add_connection("/camera", IMAGE, typestore=TYPES)
        for tick in range(1000, 1000 * (seconds + 1)):
            struct.pack_into("<ii", raw, 4, tick // 1000, tick % 1000 * 10**6)
            struct.pack_into("<d", raw, first_angle, tick % 5000 / 5000)
            bag.write(states, tick * 10**6, bytes(raw))
            if camera and tick % 33 == 0:
                bag.write(pictures, tick * 10**6, picture)
    return path


def plain_loop(path):
    rows = []
    with AnyReader([path]) as bag:
        wanted = [connection for connection in bag.connections if connection.msgtype == STATE]
        for connection, _, raw in bag.messages(wanted):
            state = bag.deserialize(raw, connection.msgtype)
            rows += state.position, state.velocity
    observations = np.array(rows, np.float32).reshape(-1, 14)
    return observations[:-1], np.diff(observations[:, :7], axis=0)


def ours(path):
    (episode,) = load_episodes(path)
    return episode.observations, episode.actions


def timed(read, path):
    times = []
    for _ in range(3):
        started, arrays = time.perf_counter(), read(path)
        times.append(time.perf_counter() - started)
    return times, arrays


def main():
    print_header("a minute at 1 kHz", "trgail, s", "plain loop, s", "ratio")
    with tempfile.TemporaryDirectory() as folder:
        for storage, camera in (
            ("MCAP", False),
            ("MCAP", True),
            ("SQLITE3", False),
            ("SQLITE3", True),
        ):
            bag = write_bag(Path(folder, f"{storage}{camera}"), 60, storage, camera)
            (fast, found), (slow, expected) = timed(ours, bag), timed(plain_loop, bag)
            assert all(map(np.array_equal, found, expected))
            name, ratio = storage + ", with a camera" * camera, median(slow) / median(fast)
            print_row(name, spread(fast, ".2f"), spread(slow, ".2f"), f"{ratio:.1f}×")
        hour = measure(
            sys.executable, "-c", PEAK, write_bag(Path(folder, "hour"), 3600, "MCAP", False)
        )
        print(f"\nAn hour: {hour.seconds:.1f} s, {int(hour.output) / 1e3:.0f} MB at most.")


if __name__ == "__main__":
    main()
