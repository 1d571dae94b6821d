"""A scripted operator for tasks that have a script, of any skill from 0 to 1."""

import numpy as np

from arm_core.support.arrays import Array
from arm_sim_bridge.tasks.task import Task
from arm_sim_bridge.teleop.steering import Steering

# Each is the spread at skill 1 and at skill 0, in m.
TREMOR, MISJUDGEMENT = (0.015, 0.06), (0.0, 0.025)
CAREFUL_WITHIN = 0.06  # m from its aim, the hand steadies


class ScriptedOperator:
    """For one episode. The hand shakes, and the object is seen a little beside where it is."""

    def __init__(self, task: Task, skill: float, rng: np.random.Generator) -> None:
        self._task, self._rng = task, rng
        self._tremor = np.interp(1 - skill, (0, 1), TREMOR)
        self._error = rng.normal(0, np.interp(1 - skill, (0, 1), MISJUDGEMENT), 3) * (1, 1, 0)

    def aim(self, observation: Array) -> tuple[Array, float]:
        """A place for the hand, and the gripper's value."""
        fields = self._task.layout.split(observation.astype(float))
        if "object" in fields:
            fields["object"] += self._error
        place, gripper = self._task.script(fields)
        care = np.clip(np.linalg.norm(place - fields["hand"]) / CAREFUL_WITHIN, 0.4, 1)
        return place + care * self._rng.normal(0, self._tremor, 3), gripper


class ScriptedArms:
    """One operator for each arm of a batch."""

    def __init__(self, task: Task, skill: float, rng: np.random.Generator) -> None:
        self._task, self._skill, self._rng = task, skill, rng
        self._steering, self._operators = Steering(task.interface, task), list[ScriptedOperator]()

    def __call__(self, observations: Array) -> Array:
        if not self._operators:
            self._operators = [
                ScriptedOperator(self._task, self._skill, rng)
                for rng in self._rng.spawn(len(observations))
            ]
        pairs = zip(observations, self._operators, strict=True)
        return np.array([self._steering.action(row, *who.aim(row)) for row, who in pairs])
