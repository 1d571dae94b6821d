"""Time each feature through each interface, on a small input and a large one.

The launch rows need `ros2` and a sourced colcon build. Run nothing else meanwhile.
The arguments `inspections` and `cloning` run only those rows.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial

import gymnasium
import h5py
import numpy as np
import rclpy
from measuring import TRGAIL, measure, print_header, print_row, spread
from rclpy.executors import SingleThreadedExecutor

from arm_core import load_episodes, load_policy
from arm_core.rollouts import roll_out
from arm_core.stopping import StopRequest
from arm_sim_bridge.ros.lockstep_env import LockstepEnv
from arm_sim_bridge.tasks import load_task
from trgail_ros.jobs.nodes import LOCAL_ONLY

REPEATS = 3
TASK = "thrower"


def row(name, action, per=1, unit="s"):
    times = []
    for _ in range(REPEATS):
        started = time.perf_counter()
        action()
        times.append((time.perf_counter() - started) / per * {"s": 1, "µs": 1e6}[unit])
    print_row(name, f"{spread(times, '.2f' if unit == 's' else '.0f')} {unit}")


def trgail(*arguments):
    return partial(measure, TRGAIL, *arguments)


def commands():
    row("`trgail --help`", trgail("--help"))
    train = ["train", "--task", TASK, "--steps", 1]
    row("`trgail train`, start-up, one iteration and report", trgail(*train))
    row("the same with `--no-ros`", trgail(*train, "--no-ros"))
    if shutil.which("ros2"):
        launch = "ros2", "launch", "trgail_ros", "train.launch.py", f"task:={TASK}", "steps:=1"
        row("the same with `ros2 launch`", partial(measure, *launch))
    for episodes in (100, 2000):
        evaluate = trgail("eval", f"runs/{TASK}-1", "--episodes", episodes)
        row(f"`trgail eval`, {episodes:,} episodes", evaluate)
    for episodes in (10, 1000):
        names = (f"{episodes}-{repeat}.hdf5" for repeat in range(REPEATS))
        record = "expert", "--policy", f"runs/{TASK}-1", "--episodes", episodes, "--out"
        row(
            f"`trgail expert --policy`, {episodes:,} demos",
            lambda record=record, names=names: trgail(*record, next(names))(),
        )
    row("`trgail inspect`, 1,000 demos in our format", trgail("inspect", "1000-0.hdf5"))


def inspections():
    rng = np.random.default_rng(0)
    for steps in (2_000_000, 20_000_000):
        with h5py.File("flat.hdf5", "w") as file:
            for key, width in (("observations", 17), ("actions", 6), ("rewards", 1)):
                file[key] = rng.random((steps, width), np.float32)
            file["timeouts"] = np.arange(steps) % 1000 == 999
        inspect = trgail("inspect", "flat.hdf5")
        name = f"`trgail inspect`, {steps:,} steps in D4RL's layout"
        row(f"{name} ({inspect().megabytes:,.0f} MB)", inspect)
        if steps == 2_000_000:
            trgail("convert", "flat.hdf5", "--out", "ours.hdf5")()
            row("the same in our format, as 2,000 episodes", trgail("inspect", "ours.hdf5"))


def cloning():
    demos = load_task(TASK).shipped_demos
    row("`trgail bc`, 10 demos, from start-up to report", trgail("bc", demos))


def python():
    for episodes in (10, 1000):
        row(f"`load_episodes`, {episodes:,} demos", partial(load_episodes, f"{episodes}-0.hdf5"))
    policy, observation = load_policy(f"runs/{TASK}-1"), np.zeros(23, np.float32)
    row("`policy.act`", lambda: [policy.act(observation) for _ in range(1000)], 1000, "µs")
    for arms in (1, 1024):
        env = gymnasium.make_vec(f"arm_sim_bridge:Arm{TASK.title()}-v0", arms)
        episode = partial(roll_out, env, policy.act, 0)
        row(f"an arm's step in process, {arms:,} at once", episode, 100 * arms, "µs")


def topics():
    policy, namespace = load_policy(f"runs/{TASK}-1"), f"/sim/benchmark_{os.getpid()}"
    rclpy.init()
    for arms in (1, 1024):
        sim = [TRGAIL.with_name("python"), "-m", "arm_sim_bridge.sim_node", "--ros-args"]
        sim += f"-r __ns:={namespace}_{arms} -p mode:=lockstep -p task:={TASK}".split()
        with subprocess.Popen(sim):
            node = rclpy.create_node("benchmark", namespace=f"{namespace}_{arms}")
            executor = SingleThreadedExecutor()
            executor.add_node(node)
            env = LockstepEnv(node, executor, StopRequest(), TASK, arms)
            env.reset(seed=0)
            episode = partial(roll_out, env, policy.act, 0)
            row(f"an arm's step over topics, {arms:,} at once", episode, 100 * arms, "µs")
            env.close()


if __name__ == "__main__":
    os.environ |= LOCAL_ONLY
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        print_header(TASK.title(), f"median of {REPEATS} (range)")
        for section in (commands, inspections, cloning, python, topics):
            if section.__name__ in sys.argv[1:] or not sys.argv[1:]:
                section()
