"""Turn a stretch of a bag into observations and actions, each observation before its action."""

from dataclasses import dataclass

import numpy as np

from arm_core import topic_names as names
from arm_core.arrays import Array
from arm_core.contract import GRIPPER, POSITION, VELOCITY, Contract, closure, unwrap
from arm_core.datasets.assembly import as_table
from arm_core.datasets.bags.streams import FLAG, JOINTS, NUMBER, POSE, ROW, Bag, Stream
from arm_core.datasets.bags.timeline import Timeline
from arm_core.episode import Episode
from arm_core.errors import InputError
from arm_core.layout import Layout

MEANINGS = ("position", "effort")
SAME_RATE = 0.1
LONGEST_GAP, GAP_PERIODS = 0.5e9, 3  # ns, and control periods: a step across both is left out
SPEED_SECONDS = 0.02  # over which speeds are taken from angles, where the bag has none
CLOSING = 0.1  # of the gripper's stroke, from which it counts as told to close


@dataclass(frozen=True)
class Commands:
    stream: Stream
    times: Array  # of the state that each answers
    column: str  # position (targets), effort, or data (of no known meaning)
    joints: tuple[str, ...]

    @property
    def rate(self) -> float:
        return _rate(self.times)


class Stepper:
    """With a contract, in its layout. Without, the chosen joints at the bag's own rate."""

    def __init__(
        self, bag: Bag, joints: tuple[str, ...], contract: Contract | None, within: str = ""
    ) -> None:
        self._bag, self._contract, self._within = bag, contract, within
        self.timeline = Timeline(bag, contract.layout.joints if contract else joints, within)
        self._joints = self.timeline.joints
        self._commands = self._find_commands()
        self._poses = (
            {name: self._find_pose(name) for name in contract.measured_poses} if contract else {}
        )
        self._finger = contract.robot.gripper if contract and contract.has_gripper else None
        if self._finger and not self.timeline.source_of(self._finger.joint):
            raise bag.lacks(
                f"state of {self._finger.joint}", "Record the gripper's joint states too."
            )
        self.layout = contract.layout if contract else self._own_layout()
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
        join = self._contract.observe if self._contract else self.layout.join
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
                times = np.unique(
                    commands.times[(first <= commands.times) & (commands.times < last)]
                )
                return _closed(times, last, rate)
        if self._contract or commands:
            return first + (np.arange((last - first) * rate // 1e9 + 1) * 1e9 / rate).astype(
                np.int64
            )
        if first <= states[0] and states[-1] <= last:
            return states
        return states[(first <= states) & (states <= last)]

    def _measure(self, times: Array) -> dict[str, Array]:
        line, robot = self.timeline, self._contract and self._contract.robot
        angles = line.values(self._joints, "position", times)
        speeds = line.values(self._joints, "velocity", times)
        if np.isnan(speeds).any():
            earlier = (times - round(SPEED_SECONDS * 1e9)).clip(min=self.first)
            change = angles - line.values(self._joints, "position", earlier)
            seconds = (self._state_times(times) - self._state_times(earlier))[:, None] / 1e9
            change = (change + np.pi) % (2 * np.pi) - np.pi if robot else change
            np.copyto(
                speeds, change / seconds.clip(min=1e-9).astype(np.float32), where=np.isnan(speeds)
            )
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
            if commands.column != "position":
                chosen = np.minimum(np.searchsorted(commands.times, times[:-1]), chosen)
            values = commands.stream.columns[
                "data" if commands.stream.kind == ROW else commands.column
            ]
            if commands.column == "data":
                return values[chosen]
            joints = joints.copy()
            for name, column in zip(commands.joints, values[chosen].T, strict=True):
                if name in self._joints:
                    joints[:, self._joints.index(name)] = column
                elif name == GRIPPER:
                    gripper = column
        if not self._contract:
            return joints if self.layout.action_kind == "torque" else joints - angles[:-1]
        if self._finger and gripper is None:
            gripper = self._gripper_commands(times, measured[GRIPPER][:, 0])
        robot = self._contract.robot
        return self._contract.action(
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

    def _state_times(self, times: Array) -> Array:
        states = self.timeline.times
        return times if times is states else states[np.searchsorted(states, times, "right") - 1]

    def _unbroken(self, times: Array) -> Array | slice:
        gap = max(LONGEST_GAP, GAP_PERIODS * 1e9 / (self.layout.rate or 1))
        seen = self._state_times(times)
        kept = (np.diff(seen) <= gap) & (times[1:] - seen[1:] <= gap)
        return slice(None) if kept.all() else kept

    def _own_layout(self) -> Layout:
        commands, count = self._commands, len(self._joints)
        fields = (POSITION, count), (VELOCITY, count)
        rate = float(f"{commands.rate if commands else _rate(self.timeline.times):.3g}")
        if commands and commands.column == "data":
            return Layout(
                fields, commands.stream.columns["data"].shape[1], None, rate, self._joints
            )
        if commands and commands.column == "effort":
            return Layout(fields, count, "torque", rate, self._joints)
        return Layout(fields, count, "joint_delta", rate, self._joints)

    def _find_commands(self) -> Commands | None:
        """Ours, which say what state they answer; or else the busiest topic that can be used."""
        found = [
            c for stream in self._streams() if len(stream) > 1 and (c := self._as_commands(stream))
        ]
        best = max(
            found, key=lambda c: (c.stream.is_named(names.COMMAND), len(c.stream)), default=None
        )
        if best is None and self._contract and not self._contract.robot.takes_positions:
            raise self._bag.lacks("torque commands", "This arm takes torques, so record them too.")
        return best

    def _as_commands(self, stream: Stream) -> Commands | None:
        joints, ours = stream.names, stream.is_named(names.COMMAND)
        column: str | None = next((c for c in MEANINGS if c in stream.columns), None)
        if stream.kind == ROW:
            width = stream.columns["data"].shape[1]
            if not self._contract:
                column = "data" if width >= min(3, len(self._joints)) else None
            elif width == len(self._joints):
                # It names no joints, so its topic must say what it holds, in the profile's order.
                joints = self._joints
                column = next((c for c in MEANINGS if c in stream.topic), None)
        elif (stream.kind == JOINTS and "command" not in stream.topic) or len(
            set(joints) & set(self._joints)
        ) < min(3, len(self._joints)):
            return None
        if self._contract and column != ("position" if self._contract.robot.tool else "effort"):
            return None
        if column is None or (column == "effort" and not set(joints) >= set(self._joints)):
            return None
        times = self._state_times(
            self.timeline.times_of(stream, stamped=ours).clip(self.timeline.times[0])
        )
        return Commands(stream, times, column, joints) if times[-1] > times[0] else None

    def _find_pose(self, name: str) -> Stream:
        assert self._contract
        robot = self._contract.robot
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


def _rate(times: Array) -> float:
    gaps = np.diff(times[:100_000])
    return 1e9 / float(np.median(gaps[gaps > 0]))


def _closed(times: Array, last: int, rate: float) -> Array:
    """With the time of the observation after the last command."""
    period = round(1e9 / rate)
    return (
        np.r_[times, last if last - times[-1] < 2 * period else times[-1] + period]
        if len(times)
        else times
    )
