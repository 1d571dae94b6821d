"""Write scripted Can demos by three operators of unequal skill. No person made them.

As in robomimic's multi-human set, every demo succeeds in the end, and the poorer ones take longer.
"""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from arm_core.datasets import save_episodes
from arm_core.rollouts import roll_out
from arm_sim_bridge.gymnasium_tasks import GymnasiumEnv, GymnasiumTask

CARRY_HEIGHT = 1.02  # m
GRASP_ABOVE_CENTRE = 0.015  # m
RELEASE_HEIGHT = 0.92  # m
OPEN = -1.0
CLOSED = 1.0


@dataclass(frozen=True)
class Operator:
    speed: float  # the largest action
    tremor: float  # the spread of a slow drift that is added to the action
    pauses: float  # the chance, in each step, of stopping for a while


OPERATORS = {
    "better": Operator(speed=1.0, tremor=0.05, pauses=0.0),
    "okay": Operator(speed=0.7, tremor=0.1, pauses=0.01),
    "worse": Operator(speed=0.55, tremor=0.16, pauses=0.02),
}


class Script:
    """Reach above the can, go down, close, lift, carry, release. A dropped can is fetched again."""

    def __init__(self, task, operator, rng):
        self._layout = task.layout
        self._operator = operator
        self._rng = rng
        self._bin = task.env.unwrapped.suite.target_bin_placements[-1][:2]
        self._drift = np.zeros(6)
        self._pause_left = 0  # steps
        self._closed_for = 0  # steps

    def __call__(self, observations):
        operator = self._operator
        rng = self._rng
        fields = self._layout.split(observations[0])
        hand = fields["robot0_eef_pos"]
        target, closes = self._aim(hand, can=fields["object"][7:10])
        self._closed_for = self._closed_for + 1 if closes else 0
        if rng.random() < operator.pauses:
            self._pause_left = rng.integers(5, 15)
        else:
            self._pause_left -= 1
        move = np.zeros(3) if self._pause_left > 0 else 20 * (target - hand)
        move *= operator.speed / max(np.linalg.norm(move), 1)
        self._drift = 0.9 * self._drift + 0.44 * operator.tremor * rng.standard_normal(6)
        x, y, z, w = fields["robot0_eef_quat"]
        upright = -2 * np.sign(x) * np.array([-w, -z, y])  # back toward pointing down
        action = np.r_[move, 0.5 * upright] + self._drift * (1, 1, 1, 0.3, 0.3, 0.3)
        return np.r_[action.clip(-1, 1), CLOSED if closes else OPEN][None].astype(np.float32)

    def _aim(self, hand, can):
        grasp = can + np.array([0, 0, GRASP_ABOVE_CENTRE])
        aside = np.linalg.norm((grasp - hand)[:2])
        over_bin = np.linalg.norm(can[:2] - self._bin) < 0.04
        if over_bin and (can[2] < RELEASE_HEIGHT or not self._closed_for):
            return np.r_[hand[:2], CARRY_HEIGHT], False
        if np.linalg.norm(grasp - hand) > (0.04 if self._closed_for else 0.015):
            return grasp + np.array([0, 0, min(2 * max(aside - 0.012, 0), 0.1)]), False
        if self._closed_for < 8:
            return grasp, True
        if over_bin:
            return np.r_[self._bin, RELEASE_HEIGHT - 0.02], True
        return np.r_[self._bin if hand[2] > CARRY_HEIGHT - 0.05 else hand[:2], CARRY_HEIGHT], True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--episodes", type=int, default=30, help="for each operator")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    task = GymnasiumTask("can_env:Can-v0")
    rng = np.random.default_rng(args.seed)
    demos = []
    for name, operator in OPERATORS.items():
        kept = []
        tries = 0
        while len(kept) < args.episodes:
            script = Script(task, operator, rng)
            tries += 1
            rollout = roll_out(GymnasiumEnv(task), script, int(rng.integers(2**31)))
            (episode,) = rollout.episodes(task.layout, task.name)
            if episode.outcome:
                kept.append(replace(episode, name=f"{name}_{len(kept)}"))
        seconds = np.mean([len(episode) for episode in kept]) / task.rate
        print(
            f"{name}: kept {len(kept)} of {tries} tries, of {seconds:.1f} s on average", flush=True
        )
        demos += kept
    save_episodes(args.out, demos, f"scripted, seed {args.seed}")


if __name__ == "__main__":
    main()
