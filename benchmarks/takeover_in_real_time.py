"""One whole run of franka_can in real time on the stand-in, with a scripted person beside it.

The person arms the guard, reports success with one late press, and takes the arm over the teleop
topics. They see the object through the stand-in's tracker, whose errors a real person would not
share.
"""

import argparse
import json
import math
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PointStamped
from measuring import TRGAIL, print_header, print_row
from ros_probe import Probe
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64, String

import trgail_ros
from arm_core.support import topic_names as names
from arm_core.support.settings_files import to_plain
from arm_sim_bridge.ros.quick_spin import QuickSpinner
from arm_sim_bridge.ros.sensors import Sensors
from arm_sim_bridge.ros.standin_controller import REFLEX_SECONDS
from arm_sim_bridge.safety.guard import Mode
from arm_sim_bridge.setups.standin_variation import ordinary_lab
from arm_sim_bridge.setups.task_loading import load_task
from arm_sim_bridge.sim.late_press import LONGEST_DELAY_SECONDS
from arm_sim_bridge.teleop.scripted_takeovers import Supervisor

TASK = load_task("franka_can")
EPISODES = 500
LOOK_SECONDS = 0.01  # between two looks at the topics, which leaves the cores to the job
AIM_AFTER = 0.6  # periods after a command, so that the aim is fresh when the next is made
ARMING_SECONDS = 1.0  # between two tries
SPARE_SECONDS = 0.3  # of the budget, since a release takes a moment to arrive


class Person:
    def __init__(self, probe, seconds, seed):
        self.takeover = {"driver": "policy", "seconds": 0}
        self.episodes = {}
        self.stops = []
        self._stops_since_episode = []  # Those after the last one are only the job's end.
        self._probe = probe
        self._budget = seconds
        self._rng = np.random.default_rng(seed)
        self._mode = Mode.DISARMED
        self._supervisor = None  # while an episode runs
        self._drives = False
        self._asked_at = -math.inf
        self._aim_at = math.inf
        self._press_at = math.inf
        self._press_delay = None  # once it has pressed

        node = probe.node
        self._sensors = Sensors(node, TASK.interface, guarded=False)
        self._targets = node.create_publisher(PointStamped, names.TARGET, 1)
        self._grips = node.create_publisher(Float64, names.GRIP, 1)
        self._presses = node.create_publisher(Bool, names.SUCCESS, 1)
        for kind, topic, callback in (
            (String, names.TAKEOVER_STATE, lambda m: self.takeover.update(json.loads(m.data))),
            (String, names.EPISODE_STATE, lambda m: self.episodes.update(json.loads(m.data))),
            (DiagnosticStatus, names.GUARD_STATE, self._on_guard),
            (JointState, names.COMMAND, self._on_command),
            (Bool, f"{names.SUCCESS}_in_simulation", self._on_success),
        ):
            node.create_subscription(kind, topic, callback, 1)
        self._spinner = QuickSpinner(node, probe.executor)
        probe.request(names.RELEASE)  # which makes its client

    def attend(self):
        time.sleep(LOOK_SECONDS)
        self._spinner.spin_once(0)
        now = time.monotonic()
        if now >= self._aim_at:
            self._aim_at = math.inf
            self._supervise()
        if now >= self._press_at:
            self._press_at = math.inf
            self._press_delay = None
            self._presses.publish(Bool(data=True))
        if now - self._asked_at > ARMING_SECONDS:
            self._asked_at = now
            if self._mode == Mode.DISARMED:
                self._probe.request(names.ARM)
            if self.takeover["driver"] == "person" and not self._drives:
                self._probe.request(names.RELEASE)  # The first can overtake the last target.

    def _supervise(self):
        if self._supervisor is None:
            return
        self._supervisor.watch(self._sensors.observation())
        aim = self._supervisor.aim()
        if aim is None:
            self._hand_back()
            return
        self._drives = True
        place, gripper = aim
        target = PointStamped()
        target.point.x, target.point.y, target.point.z = place.tolist()
        self._targets.publish(target)
        self._grips.publish(Float64(data=gripper))

    def _hand_back(self):
        if self._drives:
            self._drives = False
            self._probe.request(names.RELEASE)

    def _on_guard(self, status):
        mode = Mode(status.name)
        if mode == self._mode:
            return
        self._mode = mode
        self._hand_back()
        self._supervisor = None
        self._press_delay = None
        self._press_at = math.inf
        if mode == Mode.DISARMED:
            is_in_episode = self.episodes.get("running")
            (self.stops if is_in_episode else self._stops_since_episode).append(status.message)
            self._asked_at = time.monotonic() + REFLEX_SECONDS - ARMING_SECONDS
        if mode == Mode.RUNNING:
            self.stops += self._stops_since_episode
            self._stops_since_episode = []
            seconds = self._budget - self.takeover["seconds"] - SPARE_SECONDS
            self._supervisor = Supervisor(TASK, seconds, self._sensors.observation(), self._rng)
            self._press_delay = self._rng.uniform(0, LONGEST_DELAY_SECONDS)

    def _on_command(self, command):
        if command.name:
            self._aim_at = min(self._aim_at, time.monotonic() + AIM_AFTER / TASK.rate)

    def _on_success(self, message):
        if not message.data or self._press_delay is None:
            self._press_at = math.inf
        else:
            self._press_at = min(self._press_at, time.monotonic() + self._press_delay)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a new folder for the run")
    parser.add_argument("--demos", type=Path, help="of which it takes three. By default, ours")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=8000)
    parser.add_argument("--takeover-seconds", type=float, default=60)
    args, others = parser.parse_known_args()  # The others go to `trgail train`.

    probe = Probe()
    person = Person(probe, args.takeover_seconds, args.seed)
    command = [TRGAIL, "train", "--robot", "standin", "--task", TASK.name, "--press"]
    command += ["--demo-count", 3, "--seed", args.seed, "--steps", args.steps, "--out", args.out]
    command += ["--namespace", probe.name, *others]
    if args.demos:
        command += ["--demos", args.demos]
    started = time.monotonic()
    with subprocess.Popen(list(map(str, command))) as job:
        while job.poll() is None:
            person.attend()
    minutes = (time.monotonic() - started) / 60
    if job.returncode:
        sys.exit("The run has failed.")

    lab = args.out / "standin_scene.yaml"
    lab.write_text(json.dumps(to_plain(ordinary_lab(TASK), with_defaults=False)))
    nominal, varied = (
        trgail_ros.evaluate(args.out, episodes=EPISODES, seed=args.seed, vary=scene)
        for scene in (None, lab)
    )
    takeover = person.takeover
    print_header(
        "minutes",
        "episodes",
        "missed periods",
        "guard stops",
        "takeovers, s",
        f"success on {EPISODES} fresh episodes",
        "and with the stand-in's variation",
    )
    print_row(
        f"{minutes:.1f}",
        person.episodes["episode"],
        f"{takeover['missed_periods']:,} of {takeover['periods']:,}",
        len(person.stops),
        f"{takeover['seconds']:.1f}",
        f"{nominal.success_rate:.1%}",
        f"{varied.success_rate:.1%}",
    )
    for reason in person.stops:
        print(f"Stopped: {reason}.")


if __name__ == "__main__":
    main()
