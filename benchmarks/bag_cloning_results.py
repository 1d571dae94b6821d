"""Clone franka_can from bags that hold no commands, and from the same demos with their commands."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from measuring import TRGAIL, print_header, print_row
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from arm_core import load_episodes
from arm_core.datasets import save_episodes
from arm_core.datasets.bags.options import BagOptions
from arm_core.robot.profile_files import load_robot

TASK = "franka_can"
ROBOT = load_robot("fr3")
DEMOS = 20
TEST_EPISODES = 500
FINGER_RATE = 15  # Hz, as the Franka Hand's driver has it
FINGER_JITTER = 0.0002  # m
START = 1_700_000_000  # s
TYPES = get_typestore(Stores.ROS2_JAZZY)
CLONERS = {"bc": ["bc"], "train --steps 0": ["train", "--steps", 0, "--no-ros", "--demos"]}


def trgail(*arguments):
    command = [str(argument) for argument in (TRGAIL, *arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def message(kind, *fields):
    return TYPES.types[kind.replace("/", "/msg/")](*fields)


def header(time):
    seconds, nanoseconds = divmod(round(time * 1e9), 10**9)
    stamp = message("builtin_interfaces/Time", START + seconds, nanoseconds)
    return message("std_msgs/Header", stamp, ROBOT.base_frame)


def joint_state(time, names, angles, speeds=()):
    arrays = [np.array(values, float) for values in (angles, speeds, ())]
    return message("sensor_msgs/JointState", header(time), list(names), *arrays)


def messages_of(demo, rng):
    """The time, the topic and the content of what the arm, its hand and a tracker publish."""
    fields = demo.layout.split(np.vstack([demo.observations, demo.final_observation]))
    times = np.arange(len(demo) + 1) / demo.layout.rate
    upright = message("geometry_msgs/Quaternion", 0, 0, 0, 1)
    for row, time in enumerate(times):
        motion = fields["joint_position"][row], fields["joint_velocity"][row]
        yield time, "/franka/joint_states", joint_state(time, ROBOT.joint_names, *motion)
        for name in ("object", "goal"):
            point = message("geometry_msgs/Point", *fields[name][row].tolist())
            pose = message("geometry_msgs/Pose", point, upright)
            yield time, f"/task/{name}", message("geometry_msgs/PoseStamped", header(time), pose)

    fingers = ["fr3_finger_joint1", "fr3_finger_joint2"]
    for time in np.arange(rng.uniform(0, 1 / FINGER_RATE), times[-1], 1 / FINGER_RATE):
        closure = np.interp(time, times, fields["gripper"][:, 0])
        position = ROBOT.gripper.open * (1 - closure) + rng.normal(0, FINGER_JITTER)
        yield time, "/franka_gripper/joint_states", joint_state(time, fingers, [position] * 2)


def write_bag(path, demo, rng):
    connections = {}
    with Writer(path, version=8, storage_plugin=StoragePlugin.MCAP) as bag:
        for time, topic, content in sorted(messages_of(demo, rng), key=lambda entry: entry[0]):
            kind = content.__msgtype__
            if topic not in connections:
                connections[topic] = bag.add_connection(topic, kind, typestore=TYPES)
            received = START * 10**9 + round(time * 1e9)
            bag.write(connections[topic], received, TYPES.serialize_cdr(content, kind))


def write_demos(folder, seed):
    """The same good demos with their commands and as bags. Returns how many grips are misread."""
    trgail(
        "expert",
        "--task",
        TASK,
        "--episodes",
        2 * DEMOS,
        "--seed",
        seed,
        "--out",
        folder / "all.hdf5",
    )
    demos = [demo for demo in load_episodes(folder / "all.hdf5") if demo.outcome][:DEMOS]
    save_episodes(folder / "commands.hdf5", demos)
    (folder / "bags").mkdir()
    rng = np.random.default_rng(seed)
    for number, demo in enumerate(demos):
        write_bag(folder / "bags" / f"demo_{number}", demo, rng)

    read = load_episodes(folder / "bags", bag=BagOptions(robot=ROBOT, layout=demos[0].layout))
    wrong = [
        episode.actions[:, -1] != demo.actions[-len(episode) :, -1]
        for episode, demo in zip(read, demos, strict=True)
    ]
    return np.concatenate(wrong).mean()


def success(cloner, demos, seed):
    run = demos.with_name(f"{cloner[0]}-{demos.stem}")
    trgail(*cloner, demos, "--task", TASK, "--seed", seed, "--out", run)
    found = trgail("eval", run, "--episodes", TEST_EPISODES, "--seed", seed, "--json")
    return json.loads(found)["success_rate"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    seeds = parser.parse_args().seeds
    print_header("seed", "cloned by", "with commands", "from bags", "gripper's steps misread")
    for seed in seeds:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            misread = write_demos(folder, seed)
            for title, cloner in CLONERS.items():
                sources = folder / "commands.hdf5", folder / "bags"
                scores = [f"{success(cloner, demos, seed):.1%}" for demos in sources]
                print_row(seed, f"`{title}`", *scores, f"{misread:.1%}")


if __name__ == "__main__":
    main()
