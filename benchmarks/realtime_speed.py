"""Time the policy node, the guard and the recorder. This script plays the arm's driver.

Run nothing else meanwhile.
"""

import argparse
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from diagnostic_msgs.msg import DiagnosticStatus
from measuring import print_header, print_row, spread
from ros_probe import Probe
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from arm_core.contract import arm_layout
from arm_core.datasets.bags.streams import Bag
from arm_core.episode import Episode
from arm_core.robot import load_robot
from arm_sim_bridge.ros.messages import LATEST_QOS, doubles, set_time
from arm_sim_bridge.ros.quick_spin import QuickSpinner
from synergy_bc_ros.cloner import Cloner
from synergy_bc_ros.settings import CloneSettings

FR3, RATE = load_robot("fr3"), 500
LAYOUT = arm_layout(FR3, RATE, ["hand"], gripper=False)


class Driver:
    """Each state has its own jitter in the first joint, by which its answer is known."""

    def __init__(self, probe):
        self.probe, self.mode, self.sent, self.latencies = probe, "", {}, []
        self.states = probe.node.create_publisher(JointState, FR3.state_topic, 10_000)
        self.state, self.count = JointState(name=FR3.joint_names, velocity=[0.0] * 7), 0
        probe.node.create_subscription(JointTrajectory, FR3.command_topic, self.on_command, 10)
        on_status = lambda status: setattr(self, "mode", status.name)  # noqa: E731
        probe.node.create_subscription(DiagnosticStatus, "guard/state", on_status, LATEST_QOS)
        self.spinner = QuickSpinner(probe.node, probe.executor, service_seconds=0.5)

    def on_command(self, command):
        if sent := self.sent.pop(round(command.points[0].positions[0] * 1e6), None):
            self.latencies.append(time.perf_counter() - sent)

    def play(self, rate, seconds):
        began = time.perf_counter()
        for tick in range(round(rate * seconds)):
            self.count += 1
            self.state.position = doubles(FR3.start + 1e-6 * (self.count % 1000))
            set_time(self.state.header.stamp, round(self.count * 1e9 / rate))
            self.sent[self.count % 1000] = time.perf_counter()
            self.states.publish(self.state)
            while (left := began + (tick + 1) / rate - time.perf_counter()) > 0:
                self.spinner.spin_once(left)

    def start(self, module, **parameters):
        words = [w for name, value in parameters.items() for w in ("-p", f"{name}:={value}")]
        command = [
            sys.executable,
            "-m",
            module,
            "--ros-args",
            "-r",
            f"__ns:={self.probe.namespace}",
        ]
        return subprocess.Popen([*command, "-p", "robot:=fr3", *words], stderr=subprocess.DEVNULL)


def end(*processes):
    for process in processes:
        process.send_signal(signal.SIGINT)
        process.wait()


def serving(driver, folder, seconds):
    """The default network, cloned from an arm that stands still, so it answers with its angles."""
    observations = np.random.default_rng(0).random((100, LAYOUT.obs_dim), np.float32)
    episode = Episode(LAYOUT, observations, np.zeros((100, 7), np.float32))
    (policy := folder / "policy.onnx").write_bytes(
        Cloner([episode], np.zeros(1), CloneSettings(), 0).export()
    )
    starts = []
    for _ in range(5):
        began, node = time.perf_counter(), driver.start("synergy_bc_ros.policy_node", policy=policy)
        while not driver.probe.node.count_publishers(f"{driver.probe.namespace}/diagnostics"):
            time.sleep(0.005)
        starts.append(time.perf_counter() - began)
        end(node)
        time.sleep(0.5)
    print_row("the policy node's start, until its topics are seen", f"{spread(starts, '.2f')} s")
    node = driver.start("synergy_bc_ros.policy_node", policy=policy)
    guard = driver.start("arm_sim_bridge.guard_node", rate=RATE)
    while driver.mode != "running":
        driver.probe.request("guard/arm")
        driver.play(RATE, 0.5)
    driver.latencies.clear()
    driver.play(RATE, seconds)
    middle, high = 1e3 * np.percentile(driver.latencies, (50, 99))
    print_row("from joint state to guarded command", f"median {middle:.2f} ms, p99 {high:.2f} ms")
    print_row(f"states answered at {RATE} Hz", f"{len(driver.latencies):,} of {RATE * seconds:,}")
    print_row(
        "the policy node's memory", f"{psutil.Process(node.pid).memory_info().rss / 1e6:.0f} MB"
    )
    end(node, guard)


def recording(driver, folder, seconds):
    time.sleep(1)
    node = driver.start(
        "arm_sim_bridge.recorder_node", bag=folder / "bag", layout=f"'{LAYOUT.to_json()}'"
    )
    while not driver.states.get_subscription_count():
        time.sleep(0.0005)
    driver.play(1000, seconds)
    time.sleep(0.5)
    end(node)
    (states,) = Bag([folder / "bag/bag_0.mcap"]).streams
    print_row(
        "recorded at 1 kHz, from the moment of matching", f"{len(states):,} of {1000 * seconds:,}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=60)
    seconds, driver = parser.parse_args().seconds, Driver(Probe())
    print_header("", "")
    with tempfile.TemporaryDirectory() as folder:
        serving(driver, Path(folder), seconds)
        recording(driver, Path(folder), seconds)


if __name__ == "__main__":
    main()
