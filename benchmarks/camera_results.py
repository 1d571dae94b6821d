"""Measure cloning from pictures, and print the tables of docs/results/cameras.md.

Demos, runs and finished figures are kept in FOLDER, so the command can be repeated to go on.
"""

import argparse
import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from statistics import median

import numpy as np
from measuring import mean_and_range, print_header, print_row

from arm_core import load_policy

EXAMPLES = Path(__file__).absolute().parents[1] / "examples"
TASKS = ("franka_can", "franka_push")
CAMERAS = ("--cameras", "front", "wrist")
VARIED = ("--vary", EXAMPLES / "varied_looks.yaml")
UNSEEN = ("--vary", EXAMPLES / "unseen_looks.yaml")
# The options of `expert` for each file of a set of demos.
DEMOS = {
    "nominal": [("--episodes", 50)],
    "varied": [("--episodes", 50, *VARIED)],
    "many varied": [("--episodes", 200, *VARIED)],
    "mixed": [("--episodes", 25, "--skill", skill) for skill in (0, 1)],
}
# For each part: its demos, and the further options of `bc` and of `eval`.
PARTS = {
    "nominal": ("nominal", (), ()),
    "unseen": ("varied", (), UNSEEN),
    "unseen-200": (
        "many varied",
        ("--no-beta", "--preset", EXAMPLES / "clone_varied_looks.yaml"),
        UNSEEN,
    ),
    "mixed": ("mixed", (), ()),
    "mixed-plain": ("mixed", ("--no-beta",), ()),
}
ARM_FIELDS = ("joint_position", "joint_velocity", "gripper", "hand")
SEEDS_BETWEEN_FILES = 1000
TIMED_CALLS = 200


def trgail(*arguments):
    command = [sys.executable, "-m", "trgail_ros", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr}")
    return done.stdout


def demos_of(folder, kind, task, seed):
    demos = folder / f"demos-{kind}-{task}-{seed}"
    demos.mkdir(parents=True, exist_ok=True)
    for number, options in enumerate(DEMOS[kind]):
        out = demos / f"{number}.hdf5"
        own_seed = seed + number * SEEDS_BETWEEN_FILES
        if not out.exists():
            trgail("expert", "--task", task, *CAMERAS, *options, "--seed", own_seed, "--out", out)
    return demos


def export(folder, task, seed):
    out = folder / f"lerobot-{task}-{seed}"
    if not out.exists():
        demos = demos_of(folder, "nominal", task, seed)
        trgail("convert", demos, "--to=lerobot", *CAMERAS, "--fields", *ARM_FIELDS, "--out", out)


def milliseconds_to_act(path):
    """For one arm, in a step in which it looks, with the hand's kinematics."""
    policy = load_policy(path)
    layout = policy.origin.arm_layout
    observation = np.zeros(layout.obs_dim)
    observation[layout.columns["joint_position"]] = policy.origin.robot.start
    images = {name: np.zeros(shape, np.uint8) for name, shape in policy.cameras.items()}
    seconds = []
    for _ in range(TIMED_CALLS):
        policy.drop_chunk()
        started = time.perf_counter()
        policy.act(observation, images=images)
        seconds.append(time.perf_counter() - started)
    return 1e3 * median(seconds)


def measured(folder, part, task, seed, episodes):
    run = folder / f"{part}-{task}-{seed}"
    figures = run.with_suffix(".json")
    if not figures.exists():
        kind, bc_options, eval_options = PARTS[part]
        demos = demos_of(folder, kind, task, seed)
        if run.exists():
            bc_options += ("--resume",)
        started = time.perf_counter()
        trgail("bc", demos, "--task", task, *CAMERAS, *bc_options, "--seed", seed, "--out", run)
        found = {"seconds": time.perf_counter() - started, "act_ms": milliseconds_to_act(run)}
        output = trgail(
            "eval", run, *eval_options, "--episodes", episodes, "--seed", seed, "--json"
        )
        figures.write_text(json.dumps(found | json.loads(output)))
    return json.loads(figures.read_text())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda path: Path(path).absolute())
    parser.add_argument("--parts", nargs="+", choices=[*PARTS, "export"], default=list(PARTS))
    parser.add_argument("--tasks", nargs="+", default=TASKS)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--episodes", type=int, default=200)
    parser.add_argument("--workers", type=int, default=1, help="more make the times meaningless")
    args = parser.parse_args()
    parts = [part for part in args.parts if part in PARTS]
    kinds = {PARTS[part][0] for part in parts}

    with ThreadPoolExecutor(args.workers) as pool:

        def run_each(job, *axes):
            return list(pool.map(lambda case: job(args.folder, *case), product(*axes)))

        run_each(demos_of, kinds, args.tasks, args.seeds)  # before several runs need them
        if "export" in args.parts:
            run_each(export, args.tasks, args.seeds)
        run_each(measured, parts, args.tasks, args.seeds, [args.episodes])

    print_header("", "task", "success, %", "each seed", "β", "bc, s", "to act, ms")
    for part, task in product(parts, args.tasks):
        found = [measured(args.folder, part, task, seed, args.episodes) for seed in args.seeds]
        successes = [100 * each["success_rate"] for each in found]
        print_row(
            part,
            task,
            f"{np.mean(successes):.1f}",
            ", ".join(f"{success:.1f}" for success in successes),
            ", ".join(f"{each['beta']:+.2f}" for each in found),
            mean_and_range([each["seconds"] for each in found], ".0f"),
            mean_and_range([each["act_ms"] for each in found], ".2f"),
        )


if __name__ == "__main__":
    main()
