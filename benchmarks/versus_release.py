"""Train each task with this trgail and with another one, turn by turn, and compare them.

Only the command and its TensorBoard scalars are used, so any release will do as the other.
Run nothing else meanwhile.
"""

import argparse
import tempfile
from dataclasses import dataclass
from pathlib import Path

from measuring import (
    TRGAIL,
    mean_and_range,
    measure,
    print_header,
    print_row,
    variables_for_another_python,
)
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from arm_core.support.lookup import TASK_NAMES

# Each figure's title and style.
FIGURES = {
    "success": ("fresh success", ".1%"),
    "steps": ("steps", ",.0f"),
    "steps_per_second": ("training steps/s", ",.0f"),
    "wall_seconds": ("wall s", ".1f"),
}


@dataclass(frozen=True)
class Run:
    success: float  # on fresh episodes
    steps: int
    steps_per_second: float  # without start-up and validation
    wall_seconds: float  # of the whole of `trgail train`


def train_and_evaluate(trgail, task, seed, args):
    with tempfile.TemporaryDirectory() as folder:
        where = {"cwd": folder, "env": variables_for_another_python()}
        train = ["train", "--task", task, "--seed", seed, "--out", "run"]
        if args.steps is not None:
            train += ["--steps", args.steps]
        wall_seconds = measure(trgail, *train, **where).seconds
        evaluate = ["eval", "run", "--seed", seed, "--episodes", args.episodes, "--json"]
        success = measure(trgail, *evaluate, **where).json()["success_rate"]
        steps, seconds = training_time(Path(folder, "run"))
    return Run(success, steps, steps / seconds if steps else 0, wall_seconds)


def training_time(run):
    """The steps and the seconds of training, at the run's last validation."""
    (events,) = run.rglob("events.out.tfevents.*")
    last = EventAccumulator(str(events)).Reload().Scalars("validation/seconds")[-1]
    return last.step, last.value


def print_comparison(task, ours, theirs):
    for name, (title, style) in FIGURES.items():
        our_values = [getattr(run, name) for run in ours]
        their_values = [getattr(run, name) for run in theirs]
        ratio = f"{sum(our_values) / sum(their_values):.2f}" if sum(their_values) else ""
        cells = [mean_and_range(values, style) for values in (our_values, their_values)]
        print_row(task, title, *cells, ratio)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the other's `trgail` executable")
    parser.add_argument("--tasks", nargs="+", choices=TASK_NAMES, default=TASK_NAMES)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--steps", type=int, help="of each run. By default it stops by itself")
    parser.add_argument("--episodes", type=int, default=1000, help="of each evaluation")
    args = parser.parse_args()

    print_header("task", "mean and range", "this", "other", "ratio")
    sides = [("this", TRGAIL), ("other", args.other.absolute())]
    for task in args.tasks:
        runs = {"this": [], "other": []}
        for seed in args.seeds:
            for side, trgail in sides:
                runs[side].append(train_and_evaluate(trgail, task, seed, args))
            sides.reverse()  # Neither always goes first, in case the machine's speed drifts.
        print_comparison(task, runs["this"], runs["other"])


if __name__ == "__main__":
    main()
