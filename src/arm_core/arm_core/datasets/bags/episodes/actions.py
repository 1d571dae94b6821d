"""The action of each step: from the commands where there are some, and else from the motion."""

import numpy as np

from arm_core.datasets.bags.arm.command_choice import CommandChoice
from arm_core.datasets.bags.arm.commands import Commands, Meaning
from arm_core.datasets.bags.arm.following import abandoned, has_other_units
from arm_core.datasets.bags.arm.states import ArmStates
from arm_core.datasets.bags.arm.tracks import unwrapped
from arm_core.datasets.bags.episodes.gripper import closed_steps
from arm_core.datasets.bags.topic_notes import TopicNotes
from arm_core.spaces.arm_interface import ArmInterface, closure, unwrap
from arm_core.spaces.layout import GRIPPER
from arm_core.support.arrays import Array

MOST_UNCOMMANDED = 0.02  # of an episode's steps, beyond which it gets a caution


class ActionReader:
    """Times are those of steps + 1 observations.

    With `infers_targets`, a step without a command gets the target that makes the robot move so.
    Without `commands_expire`, each command holds until the next, however late that comes.
    """

    def __init__(
        self,
        states: ArmStates,
        commands: CommandChoice,
        interface: ArmInterface | None,
        notes: TopicNotes,
        infers_targets: bool,
        commands_expire: bool,
    ) -> None:
        self._states = states
        self._commands = commands
        self._interface = interface
        self._notes = notes
        self._infers_targets = infers_targets
        self._commands_expire = commands_expire
        self._joints = interface.layout.joints if interface else states.joints
        # Arrays that are wider than the arm command its gripper too.
        self._array_width = sum(array.width for array in commands.arm)
        self._fingers = states.gripper_joints
        if commands.meaning == Meaning.UNKNOWN and self._array_width > len(states.arm_joints):
            self._fingers = ()

        if commands.meaning == Meaning.POSITION:
            commanded = {name for targets in commands.arm for name in targets.joints}
            free = [name for name in states.arm_joints if name not in commanded]
            if free:
                whose = ", ".join(free) if commanded else "the arm"
                source = "the targets that make it move so" if infers_targets else "its motion"
                notes.notes.use(f"With no commands, the actions of {whose} are {source}.")

    @property
    def width(self) -> int:
        """Of an action, where no interface decides it."""
        if self._commands.meaning == Meaning.UNKNOWN:
            return self._array_width + len(self._fingers)
        return len(self._joints)

    def actions(self, times: Array, angles: Array, cautions: list[str]) -> Array:
        """(steps, action_dim). `angles` are those observed. Adds to the episode's cautions."""
        meaning = self._commands.meaning
        if meaning == Meaning.UNKNOWN:
            arrays = [array.values[array.rows_for(times)] for array in self._commands.arm]
            fingers = [self._finger_targets(name, times)[:, None] for name in self._fingers]
            return np.hstack(arrays + fingers)
        if meaning == Meaning.EFFORT:
            values = self._torques(times)
        else:
            values = self._targets(times, angles, cautions)

        if self._interface is None:
            return values if meaning == Meaning.EFFORT else unwrapped(values - angles[:-1])
        if meaning == Meaning.POSITION:
            values = unwrap(self._interface.robot, values)
        gripper = self._gripper(times) if self._interface.has_gripper else None
        return self._interface.action(values, gripper, angles[:-1])

    def _torques(self, times: Array) -> Array:
        (torques,) = self._commands.arm
        values = np.zeros((len(times) - 1, len(self._joints)), np.float32)
        rows = torques.rows_for(times)
        for column, name in enumerate(self._joints):
            if name in torques.joints:
                values[:, column] = torques.columns([name])[rows, 0]
        return values

    def _targets(self, times: Array, angles: Array, cautions: list[str]) -> Array:
        targets = angles[1:].copy()
        if self._infers_targets and self._interface:
            from arm_core.datasets.bags.episodes.targets import (
                infer_targets,  # SciPy is slow to import.
            )

            robot = self._interface.robot
            steps = unwrap(robot, infer_targets(robot, self._states, times)) - angles[:-1]
            targets = angles[:-1] + steps.clip(-robot.safety.max_step, robot.safety.max_step)
        for column, name in enumerate(self._joints):
            if name in self._fingers and self._interface is None:
                targets[:, column] = self._finger_targets(name, times)

        commanded: dict[str, Array] = {}
        for commands in self._commands.arm:
            rows = commands.rows_for(times)
            in_force = commands.in_force(rows, times[:-1]) if self._commands_expire else rows >= 0
            for name in set(commands.joints) & set(self._states.arm_joints):
                targets[in_force, self._joints.index(name)] = commands.columns([name])[
                    rows[in_force], 0
                ]
                commanded[name] = commanded.get(name, in_force) | in_force
        share = max((1 - steps.mean() for steps in commanded.values()), default=0)
        if share > MOST_UNCOMMANDED:
            cautions.append(
                f"{share:.0%} of its steps have no command, so theirs come from the motion."
            )
        return targets

    def _finger_targets(self, finger: str, times: Array) -> Array:
        """A gripper's command holds until the next. Where none holds, the motion stands in."""
        motion = self._states.angles([finger], times)[1:, 0]
        commands = self._finger_commands(finger)
        if commands is None:
            return motion
        rows = commands.rows_for(times)
        sent = commands.columns([finger])[:, 0]
        targets = np.where(rows < 0, motion, sent[rows])
        is_abandoned = abandoned(targets, motion, stroke=np.ptp(sent))
        if is_abandoned.any():
            reason = f"{finger} moves away from them, so its actions there are its motion"
            self._notes.leave_out_part(f"some commands on {commands.topic}", reason)
        return np.where(is_abandoned, motion, targets)

    def _finger_commands(self, finger: str) -> Commands | None:
        found = [commands for commands in self._commands.fingers if finger in commands.joints]
        # One command, such as "open" at the start, does not explain a grasp.
        found = [commands for commands in found if np.ptp(commands.columns([finger])) > 0]
        for other in [c for c in found if has_other_units(c, self._states, finger)]:
            self._notes.notes.leave_out(
                f"Left out the commands of {finger} on {other.topic}: they are in other units."
            )
            found.remove(other)
        if not found:
            self._notes.notes.use(f"The actions of {finger} are taken from its motion.")
            return None
        commands = max(found, key=len)
        self._notes.use(commands.topic, "the gripper's actions")
        return commands

    def _gripper(self, times: Array) -> Array:
        """1 where the gripper is told to close, and 0 where it is told to open."""
        assert self._interface and self._interface.robot.gripper
        for commands in self._commands.arm:
            if GRIPPER in commands.joints and commands.is_ours:
                return commands.columns([GRIPPER])[commands.rows_for(times).clip(min=0), 0]
        if self._commands.closure:
            self._notes.use(self._commands.closure.topic, "the gripper's actions")
            rows = np.searchsorted(self._commands.closure.times, times[1:]) - 1
            return np.where(rows < 0, 0, self._commands.closure.values[rows, 0])
        finger = self._interface.robot.gripper.joint
        start = self._states.angles([finger], times[:1])[:, 0]
        positions = np.r_[start, self._finger_targets(finger, times)]
        return closed_steps(closure(self._interface.robot, positions))
