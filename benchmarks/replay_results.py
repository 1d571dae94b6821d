"""Success against steps on one arm, for docs/results/one-arm.md. Finished runs are kept in FOLDER.

Along the way each policy is tested on fresh episodes, which the learner never sees or chooses by.
"""

import argparse
import json
import shutil
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from measuring import TRGAIL, mean_and_range, measure, print_header, print_row

from arm_core.policy.policy_file import Policy
from arm_core.support.stopping import StopRequest
from trgail_ros.options import Train
from trgail_ros.training.evaluating.simulated_episodes import evaluate_in_simulation
from trgail_ros.training.trgail.plan import plan_training
from trgail_ros.training.trgail.running import run_trgail, simulated_env

FEW_DEMOS = {"pusher": 3, "franka_push": 7}
STEPS = {"pusher": 12_000, "franka_push": 24_000}
REPLAY = {"learner": "replay"}
METHODS = {
    "replay": REPLAY,
    "replay, one late press": REPLAY | {"press": True},
    "replay, no discriminator": REPLAY | {"alpha": 0},
    "PPO": {"steps": 200_000},
}
MIXED = {
    "PPO": {"steps": 300_000, "sli_weights": "off"},
    "PPO, SLI weights": {"steps": 300_000, "sli_weights": "on"},
}
STEPS_BETWEEN_TESTS = 4000
EPISODES_ON_THE_WAY = 100
EPISODES = 500  # at the start and at the end


def curve(path, task, seed, options):
    """Steps and success. `trgail_ros.train` would not show the policies along the way."""
    if path.exists():
        return json.loads(path.read_text())
    out = path.with_suffix("")
    shutil.rmtree(out, ignore_errors=True)
    plan = plan_training(Train(task=task, out=out, seed=seed, no_ros=True, **options))
    config = plan.config
    points = []

    def test(steps, policy_file, episodes):
        start_episode = Policy(policy_file).start_episode
        found = evaluate_in_simulation(plan.setup, start_episode, episodes, seed, threads=1)
        points.append((steps, found.success_rate))

    def watch(trainer):
        history = trainer.history
        if not trainer.has_begun:
            return
        if not points:
            test(history.steps, history.best_policy, EPISODES)
        elif config.replay and len(points) * STEPS_BETWEEN_TESTS <= history.steps < config.budget:
            test(history.steps, history.best_policy, EPISODES_ON_THE_WAY)

    folder = plan.open_folder("in one process")
    env = simulated_env(config, plan.setup, threads=1)
    result = run_trgail(
        folder, config, plan.setup, plan.episodes, env, StopRequest(), quiet=True, watch=watch
    )
    test(result.steps, result.policy.read_bytes(), EPISODES)
    path.write_text(json.dumps(points))
    return points


def mixed_demos(folder, seed):
    demos = folder / f"mixed-{seed}"
    demos.mkdir(parents=True, exist_ok=True)
    for index, skill in enumerate((0, 0.3, 0.6, 1)):
        out = demos / f"{skill}.hdf5"
        if not out.exists():
            script = ["--skill", skill, "--episodes", 5, "--seed", 4 * seed + index]
            measure(TRGAIL, "expert", "--task", "franka_push", *script, "--out", out)
    return demos


def plot(curves, path):
    figure = Figure((10, 3.6), layout="constrained")
    for axes, task in zip(figure.subplots(1, 2, sharey=True), FEW_DEMOS, strict=True):
        for index, method in enumerate(METHODS):
            if (task, method) not in curves:
                continue
            steps, success = np.array(curves[task, method]).T  # each (points, seeds)
            steps = steps.mean(1)
            percent = 100 * success
            colour = f"C{index}"
            line = "o--" if method == "PPO" else "o-"
            axes.plot(steps, percent.mean(1), line, label=method, color=colour)
            axes.fill_between(steps, percent.min(1), percent.max(1), alpha=0.15, color=colour)
        axes.set_xscale("symlog", linthresh=24_000, linscale=3)
        axes.set_xticks([0, 12_000, 24_000, 200_000], ["0", "12k", "24k", "200k"])
        axes.set(
            title=f"{task}, {FEW_DEMOS[task]} demos",
            xlabel="steps",
            xlim=(0, 250_000),
            ylim=(0, 101),
        )
        axes.legend(loc="lower right")
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("success on fresh episodes, %")
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda path: Path(path).absolute())
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--workers", type=int, default=2)
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    jobs = {}
    with ProcessPoolExecutor(args.workers) as pool:

        def submit(row, task, seed, options):
            path = args.folder / f"{row[0]}-{row[1]}-{seed}.json"
            jobs.setdefault(row, []).append(pool.submit(curve, path, task, seed, options))

        for method, task, seed in product(METHODS, FEW_DEMOS, args.seeds):
            if "press" in method and task != "franka_push":
                continue
            options = {"demo_count": FEW_DEMOS[task], "steps": STEPS[task]} | METHODS[method]
            submit((task, method), task, seed, options)
        for method, seed in product(MIXED, args.seeds):
            options = MIXED[method] | {"demos": mixed_demos(args.folder, seed)}
            submit(("franka_push, 20 mixed demos", method), "franka_push", seed, options)
    curves = {row: [job.result() for job in runs] for row, runs in jobs.items()}
    print_header("task", "learner", "steps", "cloned start", "at the end")
    for row, runs in curves.items():
        ends = (mean_and_range([100 * run[end][1] for run in runs], ".1f") for end in (0, -1))
        print_row(*row, f"{max(run[-1][0] for run in runs):,}", *ends)
    plot(curves, args.folder / "one-arm.png")


if __name__ == "__main__":
    main()
