"""Time every feature through every interface, at a usual size and at ten times that.

The peers are installed on first use. The launch rows need `ros2` and a sourced colcon
build. Run nothing else meanwhile.
"""

import argparse
import math
import os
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
from measuring import TRGAIL, Measured, measure, measure_until, print_header, print_row, spread
from peer_envs import run_peer
from speed_inputs import TASK

from arm_core.runs.checkpoints import load_checkpoint
from arm_sim_bridge.setups.task_loading import load_task
from trgail_ros.jobs.node_specs import LOCAL_ONLY

HERE = Path(__file__).resolve().parent
OUT_NAMES = (f"out-{number}" for number in count())
PEER_HOMES = {"imitation": ".peer", "d3rlpy": ".peer-offline", "robomimic": ".peer-offline"}
REPEATS = 3
LONG_SECONDS = 10  # what takes longer is not repeated
REAL_TIME = "real time"
READY_TO_ARM = "Disarmed"


@dataclass
class Case:
    """One row of the table."""

    feature: str
    interface: str
    run: Callable[[int], Measured]  # from the size
    size: int = 0  # 0 if there is none to vary
    unit: str = ""
    peers: list[tuple[str, Callable[[int], Measured]]] = field(default_factory=list)
    also_tenfold: bool = True


def trgail(*arguments, **options):
    return measure(TRGAIL, *arguments, **options)


def launch_command(job, **arguments):
    words = [f"{name}:={value}" for name, value in arguments.items()]
    return ["ros2", "launch", "trgail_ros", f"{job}.launch.py", *words]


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
    out = next(OUT_NAMES)
    measured = train("--out", out)(steps)
    history = load_checkpoint(Path(out, "checkpoint.pt"))["history"]
    measured.seconds = history["training_seconds"] * steps / history["steps"]
    return measured


def imitation_gail(threads, steps):
    options = "--seed", 0, "--sim-threads", threads, "--steps", steps
    measured = run_peer(".peer", "peer_gail.py", TASK, load_task(TASK).shipped_demos, *options)
    measured.seconds = measured.json()["seconds"] * steps / measured.json()["steps"]
    return measured


def starting():
    yield Case("`--help`", "command", lambda _: trgail("--help"))
    yield Case("a misspelt task", "command", lambda _: trgail("train", "--task", "pushr", status=1))
    yield Case("a missing file", "command", lambda _: trgail("bc", "nowhere", status=1))
    yield Case("`check`, which listens for 2 s", "command", lambda _: trgail("check"))

    def until_ready(command):
        return lambda _: measure_until(READY_TO_ARM, *command())

    def run_command():
        return [TRGAIL, "run", inputs.policy("franka_push"), "--robot=standin"]

    def run_launch():
        return launch_command("policy", policy=inputs.policy("franka_push"), robot="standin")

    def teleop_command():
        return [TRGAIL, "teleop", "--robot=standin"]

    teleop_launch = partial(launch_command, "teleop", robot="standin")
    yield Case("`run`, until it can be armed", "command", until_ready(run_command))
    yield Case("`run`, until it can be armed", "launch", until_ready(run_launch))
    yield Case("`teleop`, until it can be armed", "command", until_ready(teleop_command))
    yield Case("`teleop`, until it can be armed", "launch", until_ready(teleop_launch))


def learning(ray):
    def launch_training(steps):
        return measure(*launch_command("train", task=TASK, steps=steps))

    steps = (96_000, "steps")
    gail = [("imitation", partial(imitation_gail, threads)) for threads in (1, 0)]
    yield Case("`train`", "launch", launch_training, *steps)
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
        return lambda n: trgail("sweep", inputs.sweep(n), "--out", next(OUT_NAMES), *options)

    yield Case("`sweep`", "command", sweep(), 2, "trials")
    if ray:
        yield Case("`sweep --ray`", "command", sweep("--ray", ray), 2, "trials")


def acting():
    def evaluate(episodes):
        return trgail("eval", inputs.policy(), "--episodes", episodes)

    def expert(*options):
        return lambda n: trgail("expert", *options, "--episodes", n, "--out", next(OUT_NAMES))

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
    def on(make_input, run, *words):
        return lambda size: run(*words, make_input(size))

    def load(name, make_input, size, unit, peer_name=None, *run_peer):
        peers = [(peer_name, on(make_input, *run_peer))] if peer_name else []
        ours = on(make_input, python, "load")
        return Case(f"`load_episodes`: {name}", "Python", ours, size, unit, peers)

    def inspect(name, make_input, size, unit, **options):
        run = on(make_input, trgail, "inspect")
        return Case(f"`inspect`: {name}", "command", run, size, unit, **options)

    def convert(*arguments):
        return trgail("convert", *arguments, "--out", next(OUT_NAMES))

    def ours_by_steps(steps):
        return inputs.ours(max(steps // inputs.STEPS, 1))

    with_camera = partial(inputs.bag, storage="SQLITE3", camera=True)
    robomimic = ("robomimic", peer, "robomimic", "robomimic_load")
    d3rlpy = ("d3rlpy", peer, "d3rlpy", "d3rlpy_load")
    rosbags = ("a `rosbags` loop", python, "rosbags_load")
    yield load("ours", inputs.ours, 500, "demos", *robomimic)
    yield inspect("ours", inputs.ours, 500, "demos")
    yield inspect("ours, 2 million steps", ours_by_steps, 2_000_000, "steps", also_tenfold=False)
    yield load("D4RL", inputs.d4rl, 2_000_000, "steps", *d3rlpy)
    yield inspect("D4RL", inputs.d4rl, 2_000_000, "steps")
    yield load("Minari", inputs.minari, 500, "demos", "Minari", python, "minari_load")
    yield load("LeRobot", inputs.lerobot, 500, "demos")
    yield load("MCAP bag", inputs.bag, 6, "minutes", *rosbags)
    yield inspect("MCAP bag", inputs.bag, 6, "minutes")
    yield load("SQLite bag with a camera", with_camera, 1, "minute", *rosbags)
    yield Case("`save_episodes`", "Python", on(inputs.ours, python, "save"), 500, "demos")
    yield Case("`convert`: LeRobot", "command", on(inputs.lerobot, convert), 500, "demos")
    to_lerobot = on(inputs.ours, convert, "--to", "lerobot")
    yield Case("`convert --to lerobot`", "command", to_lerobot, 500, "demos")


def repeated(run, size, repeats, first=None):
    """`first` is a run that has already been made."""
    runs = [first or run(size)]
    if runs[0].seconds < LONG_SECONDS:
        runs += [run(size) for _ in range(repeats - 1)]
    return runs


def median_seconds(runs):
    return median(run.seconds for run in runs)


def versus_best_peer(case, sizes, ours, repeats):
    """The peer that is fastest at the first size is measured at them all."""
    tried = [(run(sizes[0]), name, run) for name, run in case.peers]
    first, name, run = min(tried, key=lambda entry: entry[0].seconds)
    theirs = [repeated(run, sizes[0], repeats, first)]
    theirs += [repeated(run, size, repeats) for size in sizes[1:]]
    ratios = [
        f"{median_seconds(their_runs) / median_seconds(our_runs):.1f}×"
        for their_runs, our_runs in zip(theirs, ours, strict=True)
    ]
    return f"{', '.join(ratios)} {name}"


def print_case(case, args):
    sizes = [math.ceil(case.size * args.scale)]
    if case.size and case.also_tenfold:
        sizes.append(10 * sizes[0])
    ours = [repeated(case.run, size, args.repeats) for size in sizes]
    times = [spread([run.seconds for run in runs], ".3g") for runs in ours]
    if len(times) == 1:
        times.append("")
    memory = ", ".join(f"{max(run.megabytes for run in runs):,.0f}" for runs in ours)
    versus = ""
    if case.peers and not args.no_peers:
        versus = versus_best_peer(case, sizes, ours, args.repeats)
    size = f"{sizes[0]:,} {case.unit}" if case.size else ""
    print_row(case.feature, case.interface, size, *times, memory, versus)


def is_named(feature, name):
    """A name is any part of a row's first cell. Its backticks may be left out."""
    return name.replace("`", "").lower() in feature.replace("`", "").lower()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help="time only the rows whose names hold one of these")
    parser.add_argument("--ray", help="a cluster's address, to time sweeps on it too")
    parser.add_argument("--repeats", type=int, default=REPEATS)
    parser.add_argument("--scale", type=float, default=1, help="of every size")
    parser.add_argument("--no-peers", action="store_true")
    args = parser.parse_args()

    cases = [*starting(), *learning(args.ray), *acting(), *reading()]
    features = [*(case.feature for case in cases), REAL_TIME]
    for name in args.rows:
        if not any(is_named(feature, name) for feature in features):
            parser.error(f"no row is named '{name}'. Choose from: {'; '.join(features)}")

    def is_wanted(feature):
        return not args.rows or any(is_named(feature, name) for name in args.rows)

    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ |= LOCAL_ONLY | {"MINARI_DATASETS_PATH": folder}
        print_header("", "through", "size", "s", "s at 10×", "peak MB", "speed over the best peer")
        for case in cases:
            is_possible = case.interface != "launch" or shutil.which("ros2")
            if is_possible and is_wanted(case.feature):
                print_case(case, args)
        if is_wanted(REAL_TIME):
            script = HERE / "speed_in_real_time.py"
            print(measure(sys.executable, script, "--scale", args.scale).output)


if __name__ == "__main__":
    main()
