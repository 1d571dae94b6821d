"""The time from a picture's stamp to the guard's command that answers it, on real nodes.

    python benchmarks/camera_latency.py [POLICY] [--seconds 60] [--picture-size 64]

It runs `trgail run --robot standin`. The time includes drawing the picture, and the 10 ms by which
the stand-in delays the joint state that goes with it. Without a policy, it clones one briefly.
"""

import argparse
import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import rclpy
from measuring import TRGAIL, measure, print_header, print_row
from ros_probe import Probe
from sensor_msgs.msg import Image, JointState
from trajectory_msgs.msg import JointTrajectory

from arm_core.policy.policy_file import load_policy
from arm_core.robot.profile_files import load_robot
from arm_sim_bridge.ros.messages import nanoseconds

FR3 = load_robot("fr3")
DEPTH = 10_000
LOOK_SECONDS = 0.5
ANSWER_WITHIN = 45_000_000  # ns. A later target is the next step's, or one of homing.


def clone_briefly(folder, size):
    cameras = ["--task", "franka_push", "--cameras", "front", "wrist"]
    demos = folder / "demos.hdf5"
    measure(TRGAIL, "expert", *cameras, "--picture-size", size, "--episodes", 5, "--out", demos)
    measure(TRGAIL, "bc", demos, *cameras, "--no-beta", "--steps", 300, "--out", folder / "run")
    return folder / "run"


class Listener:
    """Reads the time at which each message was sent, so it may sleep and disturb nothing."""

    def __init__(self, node, kind, topic):
        self.heard = []
        self._subscription = node.create_subscription(kind, topic, print, DEPTH)

    def take(self):
        subscription = self._subscription
        while taken := subscription.handle.take_message(subscription.msg_type, False):
            message, info = taken
            is_heartbeat = isinstance(message, JointState) and not message.name
            if not is_heartbeat:
                self.heard.append((nanoseconds(message.header.stamp), info["source_timestamp"]))

    def columns(self):
        """The stamps, and the times of sending, in ns."""
        return np.array(self.heard).T


def listen(probe, policy, seconds):
    node = rclpy.create_node("listener", namespace=probe.namespace)  # which no executor spins
    names = load_policy(policy).cameras
    cameras = [Listener(node, Image, FR3.camera(name).topic) for name in names]
    commands = Listener(node, JointState, "arm/command")
    targets = Listener(node, JointTrajectory, FR3.command_topic)
    command = [TRGAIL, "run", policy, "--robot", "standin", "--namespace", probe.name]
    job = subprocess.Popen(command, stderr=subprocess.DEVNULL, process_group=0)
    try:
        while len(commands.heard) < 20 * seconds:
            if job.poll() is not None:
                raise SystemExit(f"{command} has ended.")
            steps = len(commands.heard)
            time.sleep(LOOK_SECONDS)
            for listener in (*cameras, commands, targets):
                listener.take()
            if len(commands.heard) == steps:
                probe.call("guard/arm")
    finally:
        os.killpg(job.pid, signal.SIGINT)
        job.wait()
    return cameras, commands, targets


def latencies(cameras, commands, targets):
    """In ms, from the oldest of a step's pictures: to its command, and to the guard's target."""
    state_stamps, commanded_at = commands.columns()
    _, guarded_at = targets.columns()
    picture_stamps = []
    for camera in cameras:
        stamps, sent_at = camera.columns()
        taken = np.searchsorted(stamps, state_stamps, side="right")
        arrived = np.searchsorted(sent_at, commanded_at)
        picture_stamps.append(stamps[np.minimum(taken, arrived) - 1])
    oldest = np.min(picture_stamps, axis=0)
    answered_at = np.append(guarded_at, 2**62)[np.searchsorted(guarded_at, commanded_at)]
    was_passed_on = answered_at - commanded_at < ANSWER_WITHIN
    return (commanded_at - oldest) / 1e6, (answered_at - oldest)[was_passed_on] / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("policy", nargs="?", type=Path, help="one for a task of the FR3")
    parser.add_argument("--seconds", type=float, default=60, help="of episodes")
    parser.add_argument("--picture-size", type=int, default=64)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        policy = options.policy or clone_briefly(Path(folder), options.picture_size)
        to_command, to_target = latencies(*listen(Probe(), policy, options.seconds))
    print_header("from a picture's stamp to", "steps", "median, ms", "p99, ms", "most, ms")
    for name, values in (("the policy's command", to_command), ("the guarded one", to_target)):
        figures = np.percentile(values, [50, 99, 100])
        print_row(name, len(values), *(f"{figure:.1f}" for figure in figures))


if __name__ == "__main__":
    main()
