"""Train the Franka's tasks with the defaults, and measure them nominally and in a lab.

Runs that FOLDER holds already are only measured. Peg is too fine for the lab's tracker, so it gets
`trgail eval --sensitivity` instead.
"""

import argparse
from pathlib import Path

from measuring import mean_and_range, print_header, print_row

import trgail_ros

LAB = Path(__file__).parents[1] / "examples" / "lab.yaml"
TASKS = ["franka_push", "franka_can", "franka_upright", "franka_peg"]


def trained(folder, task, seed):
    out = folder / f"{task}-{seed}"
    return trgail_ros.train(task=task, seed=seed, out=out, no_ros=True, resume=out.exists())


def success(runs, **options):
    rates = [
        100 * trgail_ros.evaluate(run.policy, seed=seed, **options).success_rate
        for seed, run in runs.items()
    ]
    return mean_and_range(rates, ".1f")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tasks", nargs="+", default=TASKS)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    args = parser.parse_args()
    print_header("", "steps", "nominal", "lab", "nominal, on the UR5e")
    for task in args.tasks:
        runs = {seed: trained(args.folder, task, seed) for seed in args.seeds}
        steps = mean_and_range([run.steps for run in runs.values()], ",.0f")
        lab = "" if task == "franka_peg" else success(runs, vary=LAB)
        other_arm = success(runs, arm="ur5e") if task == "franka_push" else ""
        print_row(task, steps, success(runs), lab, other_arm)


if __name__ == "__main__":
    main()
