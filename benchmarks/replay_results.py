"""Success against steps on one arm, for docs/one-arm.md. Finished runs are kept in FOLDER.

Along the way each policy is tested on fresh episodes, which the learner never sees or chooses by.
"""

import argparse
import json
import shutil
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from measuring import TRGAIL, mean_and_range, measure, print_header, print_row
from trgail_ros.training.preparation import prepare_run
from trgail_ros.training.session import train
from trgail_ros.training.simulated_runs import evaluate_in_simulation

from arm_core.policy.policy_file import Policy
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.setups.gymnasium_envs import ArmVectorEnv
from arm_sim_bridge.setups.task_loading import load_task
from trgail_ros.options import Train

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
EVERY, EPISODES_ON_THE_WAY, EPISODES = 4000, 100, 500


def curve(path, task, seed, options):
    if path.exists():
        return json.loads(path.read_text())
    shutil.rmtree(out := path.with_suffix(""), ignore_errors=True)
    run, _ = prepare_run(Train(task, out=out, seed=seed, no_ros=True, **options))
    points = []

    def test(history, episodes):
        start = Policy(history.best_policy).start_episode
        found = evaluate_in_simulation(load_task(task), start, episodes, seed, threads=1)
        points.append((history.steps, found.success_rate))

    def watch(history, budget):
        if not points:
            test(history, EPISODES)
        elif budget > history.steps >= len(points) * EVERY and "learner" in options:
            test(history, EPISODES_ON_THE_WAY)

    env = partial(ArmVectorEnv, threads=1)
    test(train(run, env, StopRequest(), quiet=True, watch=watch), EPISODES)
    path.write_text(json.dumps(points))
    return points


def mixed_demos(folder, seed):
    (demos := folder / f"mixed-{seed}").mkdir(parents=True, exist_ok=True)
    for index, skill in enumerate((0, 0.3, 0.6, 1)):
        if not (out := demos / f"{skill}.hdf5").exists():
            script = ["--skill", skill, "--episodes", 5, "--seed", 4 * seed + index]
            measure(TRGAIL, "expert", "--task", "franka_push", *script, "--out", out)
    return demos


def plot(curves, path):
    figure = Figure((10, 3.6), layout="constrained")
    for axes, task in zip(figure.subplots(1, 2, sharey=True), FEW_DEMOS, strict=True):
        for colour, method in enumerate(METHODS):
            if runs := curves.get((task, method)):
                steps, success = np.array(runs).T
                x, style = steps.mean(1), {"color": f"C{colour}"}
                axes.plot(
                    x,
                    100 * success.mean(1),
                    "o--" if method == "PPO" else "o-",
                    label=method,
                    **style,
                )
                axes.fill_between(
                    x, 100 * success.min(1), 100 * success.max(1), alpha=0.15, **style
                )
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

        for method, options in METHODS.items():
            for task, count in FEW_DEMOS.items():
                for seed in args.seeds if task == "franka_push" or "press" not in method else ():
                    submit(
                        (task, method),
                        task,
                        seed,
                        {"demo_count": count, "steps": STEPS[task]} | options,
                    )
        for method, options in MIXED.items():
            for seed in args.seeds:
                demos = {"demos": mixed_demos(args.folder, seed)}
                submit(
                    ("franka_push, 20 mixed demos", method), "franka_push", seed, options | demos
                )
    curves = {row: [job.result() for job in runs] for row, runs in jobs.items()}
    print_header("task", "learner", "steps", "cloned start", "at the end")
    for row, runs in curves.items():
        ends = (mean_and_range([100 * run[end][1] for run in runs], ".1f") for end in (0, -1))
        print_row(*row, f"{max(run[-1][0] for run in runs):,}", *ends)
    plot(curves, args.folder / "one-arm.png")


if __name__ == "__main__":
    main()
