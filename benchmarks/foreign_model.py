"""Measure policies of franka_push and franka_can on MuJoCo Menagerie's Panda.

It needs `pip install mujoco-menagerie`, which downloads the model when it is first used. Without
a network, set MENAGERIE_ROOT to a checkout. The policies must have hand actions.

By default the model plays a real arm on this machine, in real time, and `trgail eval --robot`
reaches it through the guard's and the gripper's nodes. That needs control_msgs. A script arms the
guard. With --in-process the guard's class is in the loop on a simulated clock, which is faster.
"""

import argparse
import json
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from foreign_arm import PROFILE, TASKS, ForeignArm
from foreign_in_process import GuardedForeignArm
from measuring import TRGAIL, print_header, print_row

from arm_core.runs.evaluation import evaluate
from arm_core.support import topic_names as names
from trgail_ros.training.evaluating.policy_setup import policy_on_arm

HELPS = {
    "gravity": "compensate gravity, as real arms do",
    "feedforward": "add the desired speed, without which the servos lag by 0.1 s",
    "grip": "grip with the profile's 20 N, not the model's 1 N",
}


def in_process(policy, setup, arm, episodes, seed, delay):
    env = GuardedForeignArm(setup, arm, delay)
    result = evaluate(env, policy.start_episode, episodes, seed)
    seconds = result.steps_to_success and result.steps_to_success / setup.layout.rate
    reasons = [f"{count} because {reason}" for reason, count in Counter(env.stops).items()]
    return result.success_rate, seconds, len(env.stops), "; ".join(reasons)


def over_topics(path, setup, arm, episodes, seed):
    # Imported here, because --in-process needs no ROS.
    import rclpy
    from foreign_driver import ForeignDriver
    from ros_probe import Probe

    # Its namespace is its own, so the script cannot arm the guard of any other arm.
    probe = Probe(prefix="/foreign")
    driver = ForeignDriver(probe, setup, arm, seed)
    command = [TRGAIL, "eval", path, "--robot", setup.robot_path, "--namespace", probe.namespace]
    command += ["--episodes", episodes, "--json"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
    with subprocess.Popen(list(map(str, command)), **pipes) as job:
        try:
            while job.poll() is None:
                probe.request(names.ARM)
                driver.play(1)
        finally:
            job.terminate()
            driver.close()
            rclpy.try_shutdown()
        if job.returncode:
            raise SystemExit(f"trgail eval ended with status {job.returncode}.")
        result = json.load(job.stdout)
    timing = f"{result['missed_periods']:.1%} of periods missed, at {driver.pace:.0%} of real time"
    return result["success_rate"], result["seconds_to_success"], result["stopped"], timing


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("policies", type=Path, nargs="+", help="the nth is measured with seed n")
    parser.add_argument("--episodes", type=int, default=20)
    parser.add_argument("--in-process", action="store_true", help="without topics or real time")
    late = {"type": int, "default": 20, "choices": range(0, 50, 10)}
    parser.add_argument("--delay", help="of each command with --in-process, in ms", **late)
    for name, text in HELPS.items():
        flag = {"action": "append_const", "dest": "helps", "const": name, "default": []}
        parser.add_argument(f"--{name}", help=f"change the model: {text}", **flag)
    args = parser.parse_args()

    way = "In real time, over topics, through the guard's and the gripper's nodes."
    if args.in_process:
        way = "In one process on a simulated clock, through the guard's class, with no topics."
        way += f" Commands come {args.delay} ms late."
    model = f"changed by {', '.join(args.helps)}" if args.helps else "unchanged"
    print(f"Menagerie's Panda, {model}. {way}\n")
    print_header("policy", "task", "episodes", "success", "time to success", "stopped", "notes")
    with tempfile.TemporaryDirectory() as folder:
        profile = Path(folder) / "menagerie_panda.yaml"
        profile.write_text(PROFILE)
        for seed, path in enumerate(args.policies):
            policy, setup = policy_on_arm(path, None, str(profile))
            if setup.task_name not in TASKS:
                parser.error(f"{path} is not of {' or '.join(TASKS)}")
            arm = ForeignArm(setup, args.helps)
            if args.in_process:
                figures = in_process(policy, setup, arm, args.episodes, seed, args.delay / 1e3)
            else:
                figures = over_topics(path, setup, arm, args.episodes, seed)
            success, seconds, stopped, notes = figures
            time = f"{seconds:.1f} s" if seconds else ""
            print_row(path, setup.task_name, args.episodes, f"{success:.1%}", time, stopped, notes)


if __name__ == "__main__":
    main()
