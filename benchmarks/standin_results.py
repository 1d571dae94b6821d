"""Measure policies in simulation, and in real time through the guard and the stand-in.

With POLICY arguments it measures those. With none it clones mixed scripted demos of franka_push,
and measures the policy at its chosen β and at a low one. A script arms the stand-in's guard.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from measuring import TRGAIL, measure, print_header, print_row
from ros_probe import Probe

import trgail_ros
from arm_core import load_policy

SKILLS = (0.2, 0.6, 1.0)


def through_the_guard(probe, *arguments, log=subprocess.DEVNULL):
    command = [TRGAIL, *arguments, "--robot", "standin", "--namespace", probe.name]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=log) as job:
        while job.poll() is None:
            probe.call("guard/arm")
            probe.spin(1)
        return job.stdout.read()


def compare(probe, name, episodes, *options):
    simulated = measure(TRGAIL, "eval", *options, "--json").json()
    real_time = json.loads(
        through_the_guard(probe, "eval", *options, "--episodes", episodes, "--json")
    )
    successes = f"{real_time['success_rate'] * episodes:.0f} of {episodes}"
    late = f"{real_time['missed_periods']:.2%}"
    rate = f"{simulated['success_rate']:.1%}"
    print_row(name, simulated["beta"], rate, successes, real_time["stopped"], late)


def clone_mixed(folder, seed):
    for index, skill in enumerate(SKILLS):
        script = ["--skill", skill, "--episodes", 50, "--seed", len(SKILLS) * seed + index]
        measure(
            TRGAIL, "expert", "--task", "franka_push", *script, "--out", folder / f"{skill}.hdf5"
        )
    return trgail_ros.clone(folder, task="franka_push", seed=seed, out=folder / "run").folder


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("policies", type=Path, nargs="*", help="the nth is measured with seed n")
    parser.add_argument("--episodes", type=int, default=20)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--train", type=Path, help="instead, learn in real time into this folder")
    args = parser.parse_args()
    probe = Probe()
    if args.train:
        through_the_guard(probe, "train", "--demo-count", 7, "--out", args.train, log=None)
        print(measure(TRGAIL, "eval", args.train).output)
        return
    print_header("", "β", "simulation", "stand-in", "stopped", "missed periods")
    for seed, policy in enumerate(args.policies):
        compare(probe, policy.name, args.episodes, policy, "--seed", seed)
    if args.policies:
        return
    for seed in args.seeds:
        with tempfile.TemporaryDirectory() as folder:
            run = clone_mixed(Path(folder), seed)
            policy = load_policy(run)
            low_beta = max(policy.beta_range[0], -1.5)
            for beta in (policy.beta, low_beta):
                compare(probe, f"seed {seed}", args.episodes, run, "--seed", seed, "--beta", beta)


if __name__ == "__main__":
    main()
