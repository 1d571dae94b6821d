"""A scripted operator who watches a policy, and takes the arm for short corrections."""

import math
from dataclasses import replace

import numpy as np

from arm_core.robot import rotations
from arm_core.rollouts.environment import Environment, Ready, Step, Wrapper, always_ready
from arm_core.spaces.arm_interface import CLOSES_ABOVE
from arm_core.spaces.gripping import PARTLY_CLOSED, STILL_CLOSURE
from arm_core.spaces.layout import GRIPPER, HAND
from arm_core.support.arrays import Array
from arm_core.support.seeds import Stream, derive_seed
from arm_sim_bridge.setups.task_checks import run_script
from arm_sim_bridge.tasks.task import Fields, Task
from arm_sim_bridge.teleop.late_view import REACTION_SECONDS, LateView
from arm_sim_bridge.teleop.scripted_operator import ScriptedOperator
from arm_sim_bridge.teleop.steering import Steering

SKILL = 0.8

# In seconds.
PATIENCE = 0.3  # for which things go wrong before it takes over
SHORTEST_CORRECTION = 0.6  # and as much again for each earlier one of the episode
LONGEST_CORRECTION = 2.0
MOST_PER_EPISODE = 4.0  # after which it gives that episode up
HAND_LAG = 0.07  # of its own hand. An aim that leapt in every step would make a real arm swing.

SLOWEST_APPROACH = 0.08  # m/s toward where the hand should go
SLOWEST_ARRIVAL = 0.6  # s, in which a hand that is nearly there would arrive
METRES_PER_RADIAN = 0.1


class Supervisor:
    """For one episode. It sees the scene late, and nothing of the policy but the arm's motion."""

    def __init__(
        self, task: Task, seconds: float, first_observation: Array, rng: np.random.Generator
    ) -> None:
        """It drives for at most `seconds`."""
        self._task = task
        self._view = LateView(task, first_observation)
        self._operator = ScriptedOperator(task, SKILL, rng)
        self._steps_left = self._steps(min(seconds, MOST_PER_EPISODE))
        self._corrections = 0  # that it has finished
        self._driven_steps = 0  # of this correction
        # It judges the policy only once it sees what the policy has done.
        self._unseen_steps = self._steps(REACTION_SECONDS)
        self._wrong_steps = 0
        self._last_place = np.zeros(3)

    def aim(self) -> tuple[Array, float] | None:
        """Call once for each step. The hand's place and the gripper's value, if it drives."""
        drives = self._keeps_arm() if self._driven_steps else self._takes_arm()
        if drives and self._steps_left > 0:
            self._steps_left -= 1
            return self._drive()
        if self._driven_steps:
            self._corrections += 1
            self._driven_steps = 0
            self._unseen_steps = self._steps(REACTION_SECONDS)
            self._wrong_steps = 0
        return None

    def watch(self, observation: Array) -> None:
        """Call after each step."""
        self._view.add(observation)

    def _drive(self) -> tuple[Array, float]:
        observation = self._view.foreseen()
        if not self._driven_steps:
            self._last_place = self._task.layout.split(observation)[HAND][:3]
        self._driven_steps += 1
        place, gripper = self._operator.aim(observation)
        inertia = math.exp(-1 / (self._task.rate * HAND_LAG))
        place[:3] += inertia * (self._last_place - place[:3])
        self._last_place = place[:3].copy()
        return place, gripper

    def _takes_arm(self) -> bool:
        if self._unseen_steps:
            self._unseen_steps -= 1
            return False
        self._wrong_steps = max(self._wrong_steps + (-1 if self._is_on_course() else 1), 0)
        return self._wrong_steps >= self._steps(PATIENCE)

    def _keeps_arm(self) -> bool:
        if self._driven_steps >= self._steps(LONGEST_CORRECTION):
            return False
        if self._driven_steps < self._steps(SHORTEST_CORRECTION * (1 + self._corrections)):
            return not self._task.success(self._view.seen)
        # Nobody lets go half-way through a grasp.
        return _fingers_move(self._view.seen_before, self._view.seen) or not self._is_on_course()

    def _is_on_course(self) -> bool:
        """Whether the last step that it has seen went the way in which it would have gone."""
        before = self._view.seen_before
        after = self._view.seen
        if self._task.success(after):
            return True
        place, gripper = run_script(self._task, {name: before[name].copy() for name in before})
        if GRIPPER in after:
            closure = after[GRIPPER][0]
            should_close = gripper > CLOSES_ABOVE
            if _fingers_move(before, after):
                return bool(closure > before[GRIPPER][0]) == should_close
            if bool(closure > PARTLY_CLOSED[0]) != should_close:
                return False
        distance = _distance(before[HAND], place)
        approach = self._task.rate * (distance - _distance(after[HAND], place))
        return approach > min(distance / SLOWEST_ARRIVAL, SLOWEST_APPROACH)

    def _steps(self, seconds: float) -> int:
        return int(seconds * self._task.rate + 1e-6)


class WithScriptedTakeovers(Wrapper):
    """One simulated arm. It must measure the truth, which is what a person sees."""

    def __init__(self, inner: Environment, task: Task, seconds: float) -> None:
        """`seconds` is the budget of all its episodes together."""
        assert inner.arms == 1
        super().__init__(inner, inner.layout, inner.lowest, inner.highest)
        self._task = task
        self._seconds_left = seconds
        self._steering = Steering(task.interface, task)

    def reset(self, seed: int, ready: Ready = always_ready) -> Array:
        self._inner_observations = self.inner.reset(seed, ready)
        rng = np.random.default_rng(derive_seed(seed, Stream.EXPLORATION))
        first = self._inner_observations[0]
        self._supervisor = Supervisor(self._task, self._seconds_left, first, rng)
        return self._inner_observations

    def step(self, actions: Array) -> Step:
        aim = self._supervisor.aim()
        if aim is None:
            step = self.inner.step(actions)
        else:
            self._seconds_left -= 1 / self._task.rate
            taken = self._steering.action(self._inner_observations[0], *aim)[None]
            step = replace(self.inner.step(taken), taken_actions=taken)
        self._inner_observations = step.observations
        self._supervisor.watch(step.observations[0])
        return step


def _fingers_move(before: Fields, after: Fields) -> bool:
    return GRIPPER in after and abs(after[GRIPPER][0] - before[GRIPPER][0]) > STILL_CLOSURE


def _distance(hand: Array, place: Array) -> float:
    """In m. Each is a position (3,) or a pose (7,)."""
    way = place[:3] - hand[:3]
    if min(len(hand), len(place)) > 3:
        way = np.r_[way, METRES_PER_RADIAN * rotations.turn_between(hand[3:], place[3:])]
    return float(np.linalg.norm(way))
