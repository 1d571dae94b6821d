"""A scripted operator for tasks that have a script, of any skill from 0 to 1."""

import numpy as np

from arm_core.robot import rotations
from arm_core.support.arrays import Array
from arm_sim_bridge.setups.task_checks import run_script
from arm_sim_bridge.tasks.task import Task
from arm_sim_bridge.teleop.steering import Steering

# Each is the spread at skill 1 and at skill 0, in m.
TREMOR = (0.015, 0.06)
MISJUDGEMENT = (0.0, 0.025)

CAREFUL_WITHIN = 0.06  # m from its aim, the hand steadies
STEADIEST = 0.4  # the share of the tremor that is then left
TURN_TREMOR = 2.0  # rad for each m of tremor


class ScriptedOperator:
    """For one episode. The hand shakes, and the object is seen a little beside where it is."""

    def __init__(self, task: Task, skill: float, rng: np.random.Generator) -> None:
        self._task = task
        self._rng = rng
        self._tremor = np.interp(1 - skill, (0, 1), TREMOR)
        self._care = task.tolerance / Task.tolerance
        self._error = rng.normal(0, self._care * np.interp(1 - skill, (0, 1), MISJUDGEMENT), 3)
        self._error[2] = 0  # Nobody misjudges the height of what lies on a table.

    def aim(self, observation: Array) -> tuple[Array, float]:
        """A position (3,) or a pose (7,) for the hand, and the gripper's value."""
        fields = self._task.layout.split(observation.astype(float))
        if "object" in fields:
            fields["object"][:3] += self._error
        place, gripper = run_script(self._task, fields)
        distance = np.linalg.norm(place[:3] - fields["hand"][:3])
        unsteadiness = np.clip(distance / CAREFUL_WITHIN, min(STEADIEST * self._care, 1), 1)
        place[:3] += unsteadiness * self._rng.normal(0, self._tremor, 3)
        if len(place) > 3:
            shake = unsteadiness * self._rng.normal(0, TURN_TREMOR * self._tremor, 3)
            place[3:] = rotations.multiply(rotations.from_vector(shake), place[3:])
        return place, gripper


class ScriptedArms:
    """One operator for each arm of a batch."""

    def __init__(self, task: Task, skill: float, rng: np.random.Generator) -> None:
        self._task = task
        self._skill = skill
        self._rng = rng
        self._steering = Steering(task.interface, task)
        self._operators: list[ScriptedOperator] = []

    def __call__(self, observations: Array, images: object = None) -> Array:
        """From observations (arms, obs_dim) to actions (arms, action_dim). It needs no pictures."""
        if not self._operators:
            self._operators = [
                ScriptedOperator(self._task, self._skill, rng)
                for rng in self._rng.spawn(len(observations))
            ]
        actions = []
        for observation, operator in zip(observations, self._operators, strict=True):
            place, gripper = operator.aim(observation)
            actions.append(self._steering.action(observation, place, gripper))
        return np.array(actions)
