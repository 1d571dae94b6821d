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
from measuring import TRGAIL, print_header, print_row
from ros_probe import Probe
from std_msgs.msg import String

import trgail_ros
from arm_core import load_episodes
from arm_sim_bridge.ros.sensors import Sensors
from arm_sim_bridge.setups.task_loading import load_task
from arm_sim_bridge.teleop.scripted_operator import ScriptedOperator

TASK = load_task("franka_push")


class ScriptedHand:
    def __init__(self, probe):
        self.probe = probe
        self.state = {}  # the teleop node's
        self.sensors = Sensors(probe.node, TASK.interface, guarded=False)
        self.targets = probe.node.create_publisher(PointStamped, "teleop/target", 1)
        probe.node.create_subscription(String, "teleop/state", self.on_state, 1)

    def on_state(self, message):
        self.state.update(json.loads(message.data))

    def take(self, operator):
        while self.state.get("phase") != "ready" or self.sensors.problems(time.monotonic()):
            self.probe.spin(0.1)
        self.probe.spin(0.2)
        while self.state["steps"] < TASK.horizon - 2:
            target = PointStamped()
            place, _ = operator.aim(self.sensors.observation())
            target.point.x, target.point.y, target.point.z = place.tolist()
            self.targets.publish(target)
            self.probe.spin(1 / TASK.rate)
        self.probe.call("take/keep")
        self.state.clear()
        self.probe.spin(0.3)


def record(hand, bag, seed, takes):
    options = ["--task", TASK.name, "--speed", 1, "--seed", seed, "--namespace", hand.probe.name]
    command = list(map(str, [TRGAIL, "teleop", "--out", bag, *options]))
    rng = np.random.default_rng(seed)
    hand.state.clear()
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as job:
        for skill in rng.permutation(np.linspace(0, 1, takes)):
            hand.take(ScriptedOperator(TASK, skill, rng))
        job.send_signal(signal.SIGINT)
    hand.probe.spin(1)


def fresh_success(bag, seed, steps, out):
    trgail_ros.train(task=TASK.name, demos=bag, seed=seed, steps=steps, out=out, no_ros=True)
    return trgail_ros.evaluate(out, seed=seed).success_rate


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--takes", type=int, default=20)
    parser.add_argument("--steps", type=int, help="of training. By default it stops by itself")
    args = parser.parse_args()
    hand = ScriptedHand(Probe())
    print_header("", "takes that succeed", "recording s", "cloned start", "trained")
    for seed in args.seeds:
        with tempfile.TemporaryDirectory() as folder:
            bag = Path(folder, "bag")
            started = time.monotonic()
            record(hand, bag, seed, args.takes)
            seconds = time.monotonic() - started
            takes = load_episodes(bag)
            good = f"{sum(take.outcome for take in takes)} of {len(takes)}"
            cloned = fresh_success(bag, seed, steps=0, out=Path(folder, "clone"))
            trained = fresh_success(bag, seed, args.steps, out=Path(folder, "run"))
            print_row(f"seed {seed}", good, f"{seconds:.0f}", f"{cloned:.1%}", f"{trained:.1%}")


if __name__ == "__main__":
    main()
