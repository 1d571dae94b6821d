"""Send twenty scripted takes of mixed skill through the teleop node, and train on the bag."""

import argparse
import json
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from geometry_msgs.msg import PointStamped
from measuring import TRGAIL, measure, print_header, print_row
from ros_probe import Probe
from std_msgs.msg import String

from arm_core import load_episodes
from arm_sim_bridge.ros.sensors import Senses
from arm_sim_bridge.setups.task_loading import load_task
from arm_sim_bridge.teleop.scripted_operator import ScriptedOperator

TASK, TAKES = load_task("franka_push"), 20


class ScriptedHand:
    def __init__(self, probe):
        self.probe, self.state = probe, {}
        self.senses = Senses(probe.node, TASK.interface, TASK.robot.safety)
        self.targets = probe.node.create_publisher(PointStamped, "teleop/target", 1)
        hear = lambda message: self.state.update(json.loads(message.data))  # noqa: E731
        probe.node.create_subscription(String, "teleop/state", hear, 1)

    def take(self, operator):
        while self.state.get("phase") != "ready" or self.senses.problems(time.monotonic()):
            self.probe.spin(0.1)
        self.probe.spin(0.2)
        while self.state["steps"] < TASK.horizon - 2:
            target = PointStamped()
            place, _ = operator.aim(self.senses.observation())
            target.point.x, target.point.y, target.point.z = place.tolist()
            self.targets.publish(target)
            self.probe.spin(1 / TASK.rate)
        self.probe.call("take/keep")
        self.state.clear()
        self.probe.spin(0.3)


def record(hand, bag, seed):
    options = ["--task", TASK.name, "--speed", 1, "--seed", seed, "--namespace", hand.probe.name]
    command = list(map(str, [TRGAIL, "teleop", "--out", bag, *options]))
    rng = np.random.default_rng(seed)
    hand.state.clear()
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as job:
        for skill in rng.permutation(np.linspace(0, 1, TAKES)):
            hand.take(ScriptedOperator(TASK, skill, rng))
        job.send_signal(signal.SIGINT)
    hand.probe.spin(1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    seeds, hand = parser.parse_args().seeds, ScriptedHand(Probe())
    print_header("", "takes that succeed", "recording s", "cloned start", "trained")
    for seed in seeds:
        with tempfile.TemporaryDirectory() as folder:
            bag, started, scores = Path(folder, "bag"), time.monotonic(), []
            record(hand, bag, seed)
            seconds, takes = time.monotonic() - started, load_episodes(bag)
            for name, more in (("clone", ["--steps", 0]), ("run", [])):
                options = ["--task", TASK.name, "--demos", bag, "--seed", seed, "--out", name]
                measure(TRGAIL, "train", *options, "--no-ros", *more, cwd=folder)
                found = measure(TRGAIL, "eval", name, "--seed", seed, "--json", cwd=folder).json()
                scores.append(f"{found['success_rate']:.1%}")
            good = f"{sum(take.outcome for take in takes)} of {len(takes)}"
            print_row(f"seed {seed}", good, f"{seconds:.0f}", *scores)


if __name__ == "__main__":
    main()
