"""Record successful demos of a Meta-World task from its own scripted expert."""

import argparse
import itertools
import warnings
from dataclasses import replace
from pathlib import Path

from metaworld.policies import ENV_POLICY_MAP

from arm_core.datasets.writing import check_new_file, save_episodes
from arm_core.rollouts import roll_out
from arm_core.support.errors import InputError, TrgailError
from arm_core.support.seeds import Stream, derive_seed
from arm_sim_bridge.gymnasium_tasks import GymnasiumEnv, GymnasiumTask

TRIES_PER_DEMO = 50

# The experts overshoot their bounds on purpose, and say so at every step.
warnings.filterwarnings("ignore", "Constant.s. may be too high")


def metaworld_task(name):
    """For `assembly`, `box-close` or another of Meta-World's names."""
    return GymnasiumTask(f"metaworld_env:MetaWorld-v0 task={name}")


def scripted_demos(task, count, seed):
    """The first `count` that succeed, in placements that no training or evaluation draws."""
    world = task.env.unwrapped
    expert = ENV_POLICY_MAP[f"{world.task}-v3"]()
    env = GymnasiumEnv(task)

    def act(_):
        return expert.get_action(world.whole_observation.copy()).clip(-1, 1)[None]

    demos = []
    for attempt in itertools.count():
        if len(demos) == count:
            return demos
        if attempt == TRIES_PER_DEMO * count:
            cause = f"its expert succeeded {len(demos)} times in {attempt} tries"
            raise InputError(f"{world.task}: {cause}. Choose another task.")
        rollout = roll_out(env, act, derive_seed(seed, Stream.RECORDING, attempt))
        (episode,) = rollout.episodes(task.layout, task.name)
        if episode.outcome:
            demos.append(replace(episode, name=f"demo_{len(demos)}"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", help="such as assembly or pick-place")
    parser.add_argument("out", type=Path, help="a new HDF5 file")
    parser.add_argument("--episodes", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if args.episodes < 1 or args.seed < 0:
        parser.error("Give at least one episode, and a seed that is not negative.")
    try:
        check_new_file(args.out)
        demos = scripted_demos(metaworld_task(args.task), args.episodes, args.seed)
        save_episodes(args.out, demos, f"Meta-World's scripted expert, seed {args.seed}")
    except TrgailError as error:
        raise SystemExit(str(error)) from error
    print(f"Wrote {args.out}: demos of {', '.join(str(len(demo)) for demo in demos)} actions.")


if __name__ == "__main__":
    main()
