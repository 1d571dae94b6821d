"""Hand actions beside joint actions, from three demos: cloning, and the replay learner."""

import argparse
import tempfile
from pathlib import Path

from measuring import mean_and_range, print_header, print_row

import trgail_ros
from arm_core import load_episodes
from arm_core.datasets import save_episodes
from arm_sim_bridge.setups.task_loading import load_task

DEMOS = 3
EPISODES = 200
REPLAY_STEPS = 6000


def cloned(demos, **options):
    return trgail_ros.clone(demos, no_beta=True, **options)


def replayed(demos, **options):
    return trgail_ros.train(
        demos=demos, learner="replay", no_ros=True, steps=REPLAY_STEPS, **options
    )


def success(learn, task, actions, seed):
    """Each seed has demos of its own."""
    episodes = load_episodes(load_task(task).shipped_demos)[DEMOS * seed :][:DEMOS]
    with tempfile.TemporaryDirectory() as folder:
        demos = Path(folder, "demos.hdf5")
        save_episodes(demos, episodes)
        run = learn(demos, task=task, actions=actions, seed=seed, out=Path(folder, "run"))
        return 100 * trgail_ros.evaluate(run.policy, episodes=EPISODES, seed=seed).success_rate


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    args = parser.parse_args()
    print_header("", "joint", "hand")
    for learn, task in ((cloned, "franka_push"), (cloned, "franka_can"), (replayed, "franka_push")):
        cells = [
            mean_and_range([success(learn, task, actions, seed) for seed in args.seeds], ".1f")
            for actions in ("joint", "hand")
        ]
        print_row(f"{task}, {learn.__name__}", *cells)


if __name__ == "__main__":
    main()
