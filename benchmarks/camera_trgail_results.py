"""TRGAIL from two cameras, 10 scripted demos and a learned classifier of success, on franka_push.

Only this script's measurements see the true state. What FOLDER holds already is not made again.
"""

import argparse
import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
from measuring import print_header, print_row

import trgail_ros
from arm_core.rollouts import roll_out
from arm_core.success.classifier import load_classifier
from arm_core.success.judged_env import WithLearnedSuccess
from arm_core.support.seeds import Stream, derive_seed
from trgail_ros.options import Expert
from trgail_ros.training.evaluating.policy_setup import policy_in_simulation
from trgail_ros.training.experts import record_expert

TASK = "franka_push"
CAMERAS = ("front", "wrist")
DEMOS = 10


def train(folder, seed, steps, preset):
    """Returns the classifier, the cloned start and the trained policy."""
    folder.mkdir(parents=True, exist_ok=True)
    demos = folder / "demos.hdf5"
    classifier = folder / "success.onnx"
    start = folder / "start.onnx"
    run = folder / "run"
    if not demos.exists():
        record_expert(Expert(task=TASK, out=demos, episodes=DEMOS, seed=seed, cameras=CAMERAS))
    if not classifier.exists():
        trgail_ros.learn_success(demos, cameras=CAMERAS, out=classifier, seed=seed)
    if not start.exists():
        options = {"task": TASK, "demos": demos, "cameras": CAMERAS, "success": classifier}
        cloned = trgail_ros.train(
            **options, preset=preset, seed=seed, steps=0, out=run, no_ros=True, resume=run.exists()
        )
        shutil.copy(cloned.policy, start)
    return (
        classifier,
        start,
        trgail_ros.train(steps=steps, out=run, no_ros=True, resume=True).policy,
    )


def outcomes(path, classifier, episodes, seed):
    """(2, episodes) bool, for fresh episodes: the task's own test, and the classifier's verdict."""
    policy, setup = policy_in_simulation(path, TASK)
    with closing(WithLearnedSuccess(setup.simulate(episodes), load_classifier(classifier))) as env:
        rollout = roll_out(env, policy.start_episode(), derive_seed(seed, Stream.EVALUATION))
    true = setup.task.success(setup.layout.split(rollout.true_observations[-1]))
    return np.stack([true, rollout.success[-1]])


def print_figures(name, start, trained):
    true, judged = np.hstack([start, trained])
    print_row(
        name,
        f"{100 * start[0].mean():.1f}",
        f"{100 * trained[0].mean():.1f}",
        f"{(judged & ~true).sum()} of {(~true).sum()}",
        f"{(true & ~judged).sum()} of {true.sum()}",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--steps", type=int, default=24_000)
    parser.add_argument("--episodes", type=int, default=100)
    parser.add_argument("--preset")
    args = parser.parse_args()
    results = {}
    for seed in args.seeds:
        classifier, *policies = train(args.folder / f"seed-{seed}", seed, args.steps, args.preset)
        results[seed] = [outcomes(path, classifier, args.episodes, seed) for path in policies]
    print_header("seed", "cloned start", "trained", "failures passed", "successes missed")
    for seed, result in results.items():
        print_figures(seed, *result)
    print_figures("all", *np.concatenate(list(results.values()), axis=-1))


if __name__ == "__main__":
    main()
