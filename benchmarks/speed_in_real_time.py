"""The part of speed.py for the policy node, the guard and the recorder. It plays the driver."""

import argparse
import json
import math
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
from std_msgs.msg import String
from trajectory_msgs.msg import JointTrajectory

from arm_core.datasets.bags.files.streams import Bag
from arm_core.datasets.episode import Episode
from arm_core.policy.export import export_policy
from arm_core.robot.profile_files import load_robot
from arm_core.spaces.arm_interface import arm_layout
from arm_sim_bridge.ros.messages import LATEST_QOS, doubles, set_time
from arm_sim_bridge.ros.quick_spin import QuickSpinner
from arm_sim_bridge.teleop.bag_writer import file_of
from synergy_bc_ros.cloning.clone_settings import CloneSettings
from synergy_bc_ros.cloning.sli_bc import Fit

FR3 = load_robot("fr3")
# Each is the usual, and then ten times the load.
SECONDS = (10, 60)
SERVING_RATES = (50, 500)  # Hz
RECORDING_RATES = (100, 1000)  # Hz


class Driver:
    """Each state has its own jitter in the first joint, by which its answer is known."""

    def __init__(self, probe):
        self.probe = probe
        self.mode = ""  # the guard's
        self.sent = {}  # when each jitter was sent
        self.latencies = []
        self.states = probe.node.create_publisher(JointState, FR3.state_topic, 10_000)
        self.marks = probe.node.create_publisher(String, "episode/marks", 10)
        self.state = JointState(name=FR3.joint_names, velocity=[0.0] * 7)
        self.count = 0
        self.stamp = 0  # ns
        probe.node.create_subscription(JointTrajectory, FR3.command_topic, self.on_command, 10)
        probe.node.create_subscription(DiagnosticStatus, "guard/state", self.on_status, LATEST_QOS)
        self.spinner = QuickSpinner(probe.node, probe.executor, service_seconds=0.5)

    def on_status(self, status):
        self.mode = status.name

    def on_command(self, command):
        jitter = round(command.points[0].positions[0] * 1e6)
        sent = self.sent.pop(jitter, None)
        if sent is not None:
            self.latencies.append(time.perf_counter() - sent)

    def play(self, rate, seconds):
        began = time.perf_counter()
        for tick in range(round(rate * seconds)):
            self.count += 1
            self.state.position = doubles(FR3.start + 1e-6 * (self.count % 1000))
            self.stamp += round(1e9 / rate)
            set_time(self.state.header.stamp, self.stamp)
            self.sent[self.count % 1000] = time.perf_counter()
            self.states.publish(self.state)
            next_state = began + (tick + 1) / rate
            while time.perf_counter() < next_state:
                self.spinner.spin_once(max(next_state - time.perf_counter(), 0))

    def start(self, module, **parameters):
        command = [sys.executable, "-m", module]
        command += ["--ros-args", "-r", f"__ns:={self.probe.namespace}"]
        for name, value in ({"robot": "fr3"} | parameters).items():
            command += ["-p", f"{name}:={value}"]
        return subprocess.Popen(command, stderr=subprocess.DEVNULL)


def end(*processes):
    for process in processes:
        process.send_signal(signal.SIGINT)
        process.wait()


def layout_at(rate):
    return arm_layout(FR3, rate, ["hand"], gripper=False)


def megabytes(process):
    return f"{psutil.Process(process.pid).memory_info().rss / 1e6:.0f}"


def serving(driver, folder, rate, seconds):
    """The default network, cloned from an arm that stands still, so it answers with its angles."""
    layout = layout_at(rate)
    policy = folder / "policy.onnx"
    observations = np.random.default_rng(0).random((100, layout.obs_dim), np.float32)
    episode = Episode(layout, observations, np.zeros((100, 7), np.float32))
    network = Fit([episode], np.zeros(1), CloneSettings(), seed=0).policy
    policy.write_bytes(export_policy(network, task=None))
    starts = []
    for _ in range(5):
        began = time.perf_counter()
        node = driver.start("synergy_bc_ros.nodes.policy_node", policy=policy)
        while not driver.probe.node.count_publishers(f"{driver.probe.namespace}/diagnostics"):
            time.sleep(0.005)
        starts.append(time.perf_counter() - began)
        end(node)
        time.sleep(0.5)
    profile = folder / "arm.yaml"
    profile.write_text(f"{{extends: fr3, state_rate: {rate}}}")
    node = driver.start("synergy_bc_ros.nodes.policy_node", policy=policy, robot=profile)
    guard = driver.start("arm_sim_bridge.nodes.guard_node", rate=rate, robot=profile)
    driver.mode = ""
    while driver.mode != "running":
        driver.probe.request("guard/arm")
        driver.play(rate, 0.5)
    driver.latencies.clear()
    driver.play(rate, seconds)
    middle, high = 1e3 * np.percentile(driver.latencies, (50, 99))
    figures = {
        "serving at": f"{rate} Hz",
        "from joint state to guarded command, ms": f"median {middle:.2f}, p99 {high:.2f}",
        "states answered": f"{len(driver.latencies):,} of {rate * seconds:,}",
        "the policy node's start, until its topics are seen, s": spread(starts, ".2f"),
        "its MB, and the guard's": f"{megabytes(node)}, {megabytes(guard)}",
    }
    end(node, guard)
    return figures


def recording(driver, folder, rate, seconds):
    time.sleep(1)
    bag = folder / f"bag{rate}"
    layout = f"'{layout_at(20).to_json()}'"
    node = driver.start("arm_sim_bridge.nodes.recorder_node", bag=bag, layout=layout)
    while not (driver.states.get_subscription_count() and driver.marks.get_subscription_count()):
        time.sleep(0.0005)
    driver.marks.publish(String(data=json.dumps({"event": "start", "number": 1})))
    driver.play(rate, seconds)
    time.sleep(0.5)
    memory = megabytes(node)
    end(node)
    (states,) = Bag([file_of(bag)]).streams
    return {
        "recording at": f"{rate:,} Hz",
        "messages kept, from the moment of matching": f"{len(states):,} of {rate * seconds:,}",
        "the recorder's MB": memory,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="of the durations")
    scale = parser.parse_args().scale
    durations = [math.ceil(seconds * scale) for seconds in SECONDS]
    driver = Driver(Probe())
    print_header("over topics", f"usual, for {durations[0]} s", f"10×, for {durations[1]} s")
    with tempfile.TemporaryDirectory() as folder:
        for job, rates in ((serving, SERVING_RATES), (recording, RECORDING_RATES)):
            usual = job(driver, Path(folder), rates[0], durations[0])
            tenfold = job(driver, Path(folder), rates[1], durations[1])
            for name in usual:
                print_row(name, usual[name], tenfold[name])


if __name__ == "__main__":
    main()
