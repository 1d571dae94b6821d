"""Turn a stretch of a bag into observations and actions, each observation before its action."""

import numpy as np

from arm_core.datasets.assembly import as_table
from arm_core.datasets.bags.commands import find_commands
from arm_core.datasets.bags.streams import FLAG, NUMBER, POSE, Bag, Stream
from arm_core.datasets.bags.timeline import Timeline, usual_rate
from arm_core.datasets.episode import Episode
from arm_core.spaces.arm_interface import ArmInterface, closure, unwrap
from arm_core.spaces.fields import Field
from arm_core.spaces.layout import ARM_FIELD_KINDS, GRIPPER, POSITION, VELOCITY, Layout
from arm_core.support import topic_names as names
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError

SAME_RATE = 0.1
WRAP_WITHIN = 0.5  # rad
LONGEST_GAP, GAP_PERIODS = 0.5e9, 3  # ns, and control periods: a step across both is left out
SPEED_SECONDS = 0.02  # over which speeds are taken from angles, where the bag has none
CLOSING = 0.1  # of the gripper's stroke, from which it counts as told to close


class Stepper:
    """With a interface, in its layout. Without, the chosen joints at the bag's own rate."""

    def __init__(
        self, bag: Bag, joints: tuple[str, ...], interface: ArmInterface | None, within: str = ""
    ) -> None:
        self._bag, self._interface, self._within = bag, interface, within
        self.timeline = Timeline(bag, interface.layout.joints if interface else joints, within)
        self._joints = self.timeline.joints
        robot = interface.robot if interface else None
        self._commands = find_commands(self._streams(), self.timeline, robot)
        if robot and not (robot.takes_positions or self._commands):
            raise bag.lacks("torque commands", "This arm takes torques, so record them too.")
        self._poses = (
            {name: self._find_pose(name) for name in interface.measured_poses} if interface else {}
        )
        self._finger = interface.robot.gripper if interface and interface.has_gripper else None
        if self._finger and not self.timeline.source_of(self._finger.joint):
            raise bag.lacks(
                f"state of {self._finger.joint}", "Record the gripper's joint states too."
            )
        self.layout = interface.layout if interface else self._own_layout()
        measured = [*self._joints, *([self._finger.joint] if self._finger else [])]
        streams = [*map(self.timeline.source_of, measured), *self._poses.values()]
        # Before this, something has not yet been heard.
        self.first = max(int(self.timeline.times_of(stream)[0]) for stream in streams if stream)
        self.last = int(self.timeline.times[-1])

    def episode(self, name: str, first: int, last: int) -> Episode | None:
        """From the state at `first` to that at `last`, or None if no step lies between."""
        times = self._step_times(max(first, self.first), min(last, self.last))
        if len(times) < 2:
            return None
        measured = self._measure(times)
        actions = as_table(f"{name}/actions", self._actions(times, measured))
        join = self._interface.observe if self._interface else self.layout.join
        observations = as_table(f"{name}/observations", join(measured))
        del measured
        success = None
        if judge := self._named(FLAG, names.SUCCESS):
            held = np.searchsorted(self.timeline.times_of(judge), times[1:], "right") - 1
            success = judge.columns["data"][held, 0] & (held >= 0)
        kept = self._unbroken(times)
        return Episode(
            self.layout,
            observations[:-1][kept],
            actions[kept],
            observations[-1].copy(),
            None if success is None else success[kept],
            None if success is None else bool(success[-1]),
            name=name,
            teleoperated=True,
        )

    def _step_times(self, first: int, last: int) -> Array:
        """The time of each observation, the final one included."""
        commands, states, rate = self._commands, self.timeline.times, self.layout.rate
        assert rate
        if commands:
            first = max(first, int(commands.times[0]))
            if abs(commands.rate / rate - 1) < SAME_RATE:
                within = (first <= commands.times) & (commands.times < last)
                return _closed(np.unique(commands.times[within]), last, rate)
        if self._interface or commands:
            periods = np.arange((last - first) * rate // 1e9 + 1)
            return first + (periods * 1e9 / rate).astype(np.int64)
        if first <= states[0] and states[-1] <= last:
            return states
        return states[(first <= states) & (states <= last)]

    def _measure(self, times: Array) -> dict[str, Array]:
        line, robot = self.timeline, self._interface and self._interface.robot
        angles = line.values(self._joints, "position", times)
        speeds = line.values(self._joints, "velocity", times)
        if np.isnan(speeds).any():
            earlier = (times - round(SPEED_SECONDS * 1e9)).clip(min=self.first)
            change = _unwrapped(angles - line.values(self._joints, "position", earlier))
            passed = (line.state_times(times) - line.state_times(earlier)).clip(min=1)
            change /= passed[:, None] / 1e9
            np.copyto(speeds, change, where=np.isnan(speeds))
        measured = {POSITION: unwrap(robot, angles) if robot else angles, VELOCITY: speeds}
        if robot and self._finger:
            measured[GRIPPER] = closure(robot, line.values([self._finger.joint], "position", times))
        return measured | {
            n: line.latest(stream, "data", times) for n, stream in self._poses.items()
        }

    def _actions(self, times: Array, measured: dict[str, Array]) -> Array:
        """Whatever is not commanded is taken from the motion."""
        commands, angles = self._commands, measured[POSITION]
        joints, gripper = angles[1:], None
        if commands:
            # A target is where the period should end, and a torque answers the state at its start.
            chosen = np.searchsorted(commands.times, times[1:]) - 1
            if commands.meaning != "position":
                chosen = np.minimum(np.searchsorted(commands.times, times[:-1]), chosen)
            values = commands.values
            if commands.meaning == "unknown":
                return values[chosen]
            joints = joints.copy()
            for name, column in zip(commands.joints, values[chosen].T, strict=True):
                if name in self._joints:
                    joints[:, self._joints.index(name)] = column
                elif name == GRIPPER:
                    gripper = column
        if not self._interface:
            return (
                joints if self.layout.action_kind == "torque" else _unwrapped(joints - angles[:-1])
            )
        if self._finger and gripper is None:
            gripper = self._gripper_commands(times, measured[GRIPPER][:, 0])
        robot = self._interface.robot
        return self._interface.action(
            unwrap(robot, joints) if robot.tool else joints, gripper, angles[:-1]
        )

    def _gripper_commands(self, times: Array, closures: Array) -> Array:
        if stream := self._named(NUMBER, names.GRIPPER_COMMAND):
            held = np.searchsorted(self.timeline.times_of(stream), times[1:]) - 1
            return np.where(held < 0, 0, stream.columns["data"][held, 0])
        # It was told whichever way it last began to move.
        change = np.diff(closures)
        moving = np.abs(change) > CLOSING / (self.layout.rate or 1)
        latest = np.maximum.accumulate(np.where(moving, np.arange(len(change)), -1))
        return np.where(latest < 0, closures[0] > CLOSING, change[latest] > 0)

    def _unbroken(self, times: Array) -> Array | slice:
        gap = max(LONGEST_GAP, GAP_PERIODS * 1e9 / (self.layout.rate or 1))
        seen = self.timeline.state_times(times)
        kept = (np.diff(seen) <= gap) & (times[1:] - seen[1:] <= gap)
        return slice(None) if kept.all() else kept

    def _own_layout(self) -> Layout:
        commands, count = self._commands, len(self._joints)
        fields = tuple(
            Field(name, ARM_FIELD_KINDS[name], (count,)) for name in (POSITION, VELOCITY)
        )
        rate = float(f"{commands.rate if commands else usual_rate(self.timeline.times):.3g}")
        if commands and commands.meaning == "unknown":
            return Layout(fields, commands.values.shape[1], None, rate, self._joints)
        if commands and commands.meaning == "effort":
            return Layout(fields, count, "torque", rate, self._joints)
        return Layout(fields, count, "joint_delta", rate, self._joints)

    def _find_pose(self, name: str) -> Stream:
        assert self._interface
        robot = self._interface.robot
        topic = robot.remap.get(names.pose(name), names.pose(name))
        stream = self._named(POSE, topic) or self._named(POSE, names.pose(name))
        if stream is None:
            raise self._bag.lacks(
                f"poses on {topic}", "Record them, or give --robot with no --task."
            )
        if stream.frame != robot.base_frame:
            frames = f"is in the frame '{stream.frame}', not '{robot.base_frame}'"
            raise InputError(f"{stream.topic} {frames}. Record it in the base frame.")
        return stream

    def _streams(self) -> list[Stream]:
        return [stream for stream in self._bag.streams if stream.topic.startswith(self._within)]

    def _named(self, kind: str, name: str) -> Stream | None:
        streams = self._bag.streams if name.startswith("/") else self._streams()
        return max(
            (s for s in streams if s.kind == kind and s.is_named(name)), key=len, default=None
        )


def _closed(times: Array, last: int, rate: float) -> Array:
    """With the time of the observation after the last command."""
    if not len(times):
        return times
    period = round(1e9 / rate)
    return np.r_[times, last if last - times[-1] < 2 * period else times[-1] + period]


def _unwrapped(changes: Array) -> Array:
    """No joint makes nearly a whole turn in a step: its driver has wrapped it at ±π."""
    for turn in (2 * np.pi, -2 * np.pi):
        changes[(turn - WRAP_WITHIN < changes) & (changes < turn + WRAP_WITHIN)] -= turn
    return changes
