"""Time every feature through every interface, at a usual size and at ten times that.

The peers are installed from PyPI on first use. The launch rows need `ros2` and a sourced colcon
build. Run nothing else meanwhile.
"""

import argparse
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median

import speed_inputs as inputs
from measuring import TRGAIL, Measured, measure, print_header, print_row, spread
from peer_envs import run_peer
from speed_inputs import TASK

from arm_core.runs.checkpoints import load_checkpoint
from arm_sim_bridge.setups.task_loading import load_task
from trgail_ros.jobs.node_specs import LOCAL_ONLY

HERE, NAMES = Path(__file__).resolve().parent, (f"out-{number}" for number in count())
PEER_HOMES = {"imitation": ".peer", "d3rlpy": ".peer-offline", "robomimic": ".peer-offline"}
REPEATS, LONG_SECONDS = 3, 10


@dataclass
class Case:
    feature: str
    interface: str
    run: Callable[[int], Measured]  # from the size
    size: int = 0  # 0 if there is none to vary
    unit: str = ""
    peers: list[tuple[str, Callable[[int], Measured]]] = field(default_factory=list)


def trgail(*arguments, **options):
    return measure(TRGAIL, *arguments, **options)


def launch(job, until=None, **arguments):
    words = (f"{name}:={value}" for name, value in arguments.items())
    return measure("ros2", "launch", "trgail_ros", f"{job}.launch.py", *words, until=until)


def python(*arguments):
    return measure(sys.executable, HERE / "speed_in_python.py", *arguments).as_reported()


def peer(name, *arguments):
    return run_peer(PEER_HOMES[name], "peer_offline.py", *arguments).as_reported()


def each_peer(case):
    def run(name, threads, size):
        return peer(name, case, name, inputs.ours(500), threads, size)

    return [(name, partial(run, name, threads)) for name in PEER_HOMES for threads in (1, 2)]


def train(*options):
    return lambda steps: trgail("train", "--task", TASK, "--steps", steps, *options)


def learning_alone(steps):
    measured = train("--out", out := next(NAMES))(steps)
    history = load_checkpoint(Path(out, "checkpoint.pt"))["history"]
    measured.seconds = history["training_seconds"] * steps / history["steps"]
    return measured


def imitation_gail(threads, steps):
    options = "--seed", 0, "--sim-threads", threads, "--steps", steps
    measured = run_peer(".peer", "peer_gail.py", TASK, load_task(TASK).shipped_demos, *options)
    measured.seconds = measured.json()["seconds"] * steps / measured.json()["steps"]
    return measured


def starting():
    arm, ready = {"robot": "standin"}, "Disarmed"
    yield Case("`--help`", "command", lambda _: trgail("--help"))
    yield Case("a misspelt task", "command", lambda _: trgail("train", "--task", "pushr", status=1))
    yield Case("a missing file", "command", lambda _: trgail("bc", "nowhere", status=1))
    yield Case("`check`, which listens for 2 s", "command", lambda _: trgail("check"))
    served = partial(inputs.policy, "franka_push")
    for interface, start in {
        "command": lambda _: trgail("run", served(), "--robot=standin", until=ready),
        "launch": lambda _: launch("policy", ready, policy=served(), **arm),
    }.items():
        yield Case("`run`, until it can be armed", interface, start)
    for interface, start in {
        "command": lambda _: trgail("teleop", "--robot=standin", until=ready),
        "launch": lambda _: launch("teleop", ready, **arm),
    }.items():
        yield Case("`teleop`, until it can be armed", interface, start)


def learning(ray):
    steps = 96_000, "steps"
    gail = [("imitation", partial(imitation_gail, threads)) for threads in (1, 0)]
    yield Case("`train`", "launch", lambda n: launch("train", task=TASK, steps=n), *steps)
    yield Case("`train`", "command", train(), *steps)
    yield Case("`train --no-ros`", "command", train("--no-ros"), *steps)
    yield Case("TRGAIL's learning alone", "topics", learning_alone, *steps, gail)
    replay = train("--no-ros", "--learner", "replay")
    yield Case("`train --learner replay`", "command", replay, 200, "steps")
    yield Case("`bc`", "command", lambda n: trgail("bc", inputs.ours(n)), 50, "demos")

    def cloning(updates):
        return python("clone", inputs.ours(500), updates)

    yield Case("cloning alone", "Python", cloning, 500, "updates", each_peer("clone"))

    def sweep(*options):
        return lambda n: trgail("sweep", inputs.sweep(n), "--out", next(NAMES), *options)

    yield Case("`sweep`", "command", sweep(), 2, "trials")
    if ray:
        yield Case("`sweep --ray`", "command", sweep("--ray", ray), 2, "trials")


def acting():
    def evaluate(episodes):
        return trgail("eval", inputs.policy(), "--episodes", episodes)

    def expert(*options):
        return lambda n: trgail("expert", *options, "--episodes", n, "--out", next(NAMES))

    def recorded(demos):
        return expert("--policy", inputs.policy())(demos)

    def act(calls):
        return python("act", inputs.policy(), calls)

    yield Case("`eval`", "command", evaluate, 1000, "episodes")
    yield Case("`expert --policy`", "command", recorded, 100, "demos")
    yield Case("`expert`, scripted", "command", expert("--task", "franka_can"), 50, "demos")
    yield Case("`policy.act`", "Python", act, 2000, "calls", each_peer("act"))
    gym = [("Gymnasium", partial(python, "gymnasium_simulate"))]
    for interface, case in (("Python", "simulate"), ("topics", "simulate_over_topics")):
        yield Case("an episode of Pusher", interface, partial(python, case), 64, "arms", gym)


def reading():
    def on(make, run, *words):
        return lambda size: run(*words, make(size))

    def convert(path):
        return trgail("convert", path, "--out", next(NAMES))

    with_camera = partial(inputs.bag, storage="SQLITE3", camera=True)
    loop = "a `rosbags` loop", python, "rosbags_load"
    for name, make, size, unit, rival in (
        ("ours", inputs.ours, 500, "demos", ("robomimic", peer, "robomimic", "robomimic_load")),
        ("D4RL", inputs.d4rl, 2_000_000, "steps", ("d3rlpy", peer, "d3rlpy", "d3rlpy_load")),
        ("Minari", inputs.minari, 500, "demos", ("Minari", python, "minari_load")),
        ("LeRobot", inputs.lerobot, 500, "demos", None),
        ("MCAP bag", inputs.bag, 6, "minutes", loop),
        ("SQLite bag with a camera", with_camera, 1, "minute", loop),
    ):
        peers = [(rival[0], on(make, *rival[1:]))] if rival else []
        yield Case(
            f"`load_episodes`: {name}", "Python", on(make, python, "load"), size, unit, peers
        )
        if name in ("ours", "D4RL", "MCAP bag"):
            yield Case(f"`inspect`: {name}", "command", on(make, trgail, "inspect"), size, unit)
    yield Case("`save_episodes`", "Python", on(inputs.ours, python, "save"), 500, "demos")
    yield Case("`convert`: LeRobot", "command", on(inputs.lerobot, convert), 500, "demos")


def repeated(run, size, repeats, first=None):
    runs = [first or run(size)]
    return runs + [run(size) for _ in range(repeats - 1 if runs[0].seconds < LONG_SECONDS else 0)]


def middle(runs):
    return median(run.seconds for run in runs)


def print_case(case, repeats):
    sizes = [case.size, 10 * case.size] if case.size else [0]
    ours = [repeated(case.run, size, repeats) for size in sizes]
    times = [spread([run.seconds for run in runs], ".3g") for runs in ours]
    memory = ", ".join(f"{max(run.megabytes for run in runs):,.0f}" for runs in ours)
    versus = ""
    if case.peers:
        tried = [(run(case.size), name, run) for name, run in case.peers]
        first, name, run = min(tried, key=lambda entry: entry[0].seconds)
        theirs = repeated(run, case.size, repeats, first), repeated(run, sizes[1], repeats)
        ratios = (f"{middle(a) / middle(b):.1f}×" for a, b in zip(theirs, ours, strict=True))
        versus = f"{', '.join(ratios)} {name}"
    size = f"{case.size:,} {case.unit}" if case.size else ""
    print_row(case.feature, case.interface, size, *[*times, ""][:2], memory, versus)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a pattern for the features to time")
    parser.add_argument("--ray", help="a cluster's address, to time sweeps on it too")
    parser.add_argument("--repeats", type=int, default=REPEATS)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ |= LOCAL_ONLY | {"MINARI_DATASETS_PATH": folder}
        print_header("", "through", "size", "s", "s at 10×", "peak MB", "speed over the best peer")
        for case in (*starting(), *learning(args.ray), *acting(), *reading()):
            possible = case.interface != "launch" or shutil.which("ros2")
            if possible and re.search(args.only, case.feature):
                print_case(case, args.repeats)
        if re.search(args.only, "real time"):
            print(measure(sys.executable, HERE / "speed_in_real_time.py").output)


if __name__ == "__main__":
    main()
