"""Turn a stretch of a bag into observations and actions, each observation before its action."""

from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto

import numpy as np

from arm_core.datasets.bags.arm.command_choice import CommandChoice
from arm_core.datasets.bags.arm.commands import Meaning
from arm_core.datasets.bags.arm.state_choice import StateChoice
from arm_core.datasets.bags.arm.states import ArmStates
from arm_core.datasets.bags.arm.tracks import unwrapped
from arm_core.datasets.bags.conventions import is_named
from arm_core.datasets.bags.episodes.actions import ActionReader
from arm_core.datasets.bags.episodes.camera_finder import camera_tracks
from arm_core.datasets.bags.episodes.pose_finder import PoseFinder
from arm_core.datasets.bags.episodes.pose_track import PoseTrack
from arm_core.datasets.bags.files.messages import FLAG, SECOND
from arm_core.datasets.bags.files.streams import Bag
from arm_core.datasets.bags.options import BagOptions
from arm_core.datasets.bags.stretches import (
    Stretch,
    evenly_filled,
    keeps_pace,
    places_by_reason,
    within,
    without,
)
from arm_core.datasets.bags.topic_notes import TopicNotes
from arm_core.datasets.cameras import with_pictures
from arm_core.datasets.checks.assembly import as_table
from arm_core.datasets.checks.sizes import check_size
from arm_core.datasets.episode import Episode
from arm_core.spaces.actions.joint_delta import JointDelta
from arm_core.spaces.actions.torque import Torque
from arm_core.spaces.arm_interface import ArmInterface, arm_layout, closure, unwrap
from arm_core.spaces.fields import Field
from arm_core.spaces.layout import ARM_FIELD_KINDS, GRIPPER, POSITION, VELOCITY, Layout
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError
from arm_core.support.topic_names import SUCCESS

SAME_RATE = 0.1
MOST_STEPS_PER_STATE = 5
MOST_UNEVEN = 0.02  # of the steps
SPEED_TIME = SECOND // 50  # over which speeds are taken from angles, where the bag has none
SETTLING_TIME = SECOND // 4  # within which the topics of one recording begin
SHORTEST_PART = SECOND // 2  # of a stretch that holes have cut up
ACTION_KINDS = {Meaning.POSITION: JointDelta.name, Meaning.EFFORT: Torque.name}


class Origin(Enum):
    FOREIGN = auto()
    TAKES = auto()
    FORMAT_1_TAKES = auto()


class Stepper:
    """With a robot, in its layout. Without, the chosen joints at the bag's own rate.

    `namespace` is that of the job whose takes are read.
    """

    def __init__(
        self,
        bag: Bag,
        options: BagOptions,
        notes: TopicNotes,
        origin: Origin = Origin.FOREIGN,
        namespace: str = "",
    ) -> None:
        self._notes = notes
        self._is_foreign = origin == Origin.FOREIGN
        robot = options.robot
        joints = robot.joint_names if robot else options.joints
        choice = StateChoice(bag, notes, joints, robot, options.state_topic, namespace)
        self._interface = _interface(bag, options, choice)
        self.states = ArmStates(
            choice, notes, self._is_foreign, fill_holes=origin != Origin.FORMAT_1_TAKES
        )

        streams = [stream for stream in bag.streams if stream.topic.startswith(namespace)]
        self.commands = CommandChoice(
            streams, choice, self.states, notes, robot, options.command_topics
        )
        if robot and not (robot.takes_positions or self.commands.arm):
            raise bag.lacks("torque commands", "This arm takes torques, so record them too.")
        if not joints:
            self.states.drop_mimics()
        # A task must be done in time and with precision, for which the plain motion will not do.
        infers_targets = self._is_foreign and options.layout is not None
        self._actions = ActionReader(
            self.states,
            self.commands,
            self._interface,
            notes,
            infers_targets,
            commands_expire=origin != Origin.FORMAT_1_TAKES,
        )
        self.layout = self._interface.layout if self._interface else self._own_layout()
        assert self.layout.rate
        self.rate = self.layout.rate
        if self.states.clock.period * self.rate > MOST_STEPS_PER_STATE * SECOND:
            raise InputError(
                f"{choice.topic} comes at {SECOND / self.states.clock.period:.2g} Hz, too seldom "
                f"for steps at {self.rate:g} Hz. Record it at its full rate."
            )

        streams = [stream for stream in streams if not choice.other_arm_near(stream.topic)]
        self._poses: dict[str, PoseTrack] = {}
        if self._interface:
            finder = PoseFinder(bag, streams, self._interface.robot, self.states, notes)
            for name in self._interface.measured_poses:
                self._poses[name] = finder.track(self.layout.field(name))
        judges = [s for s in streams if s.kind == FLAG and is_named(s.topic, SUCCESS)]
        self._judge = max(judges, key=len, default=None)
        if self._judge:
            notes.use(self._judge.topic, "success")

        self._cameras = camera_tracks(bag, options, self.states, notes)
        self._doubts = list(self.states.doubts)
        self._doubts += [doubt for camera in self._cameras.values() for doubt in camera.doubts]
        self.holes = self.states.holes + self.commands.holes
        self.holes += [hole for pose in self._poses.values() for hole in pose.holes]
        self.holes += [hole for camera in self._cameras.values() for hole in camera.holes]

    @property
    def steps_at_commands(self) -> bool:
        """Whether the commands come at the layout's rate, so that each makes one step."""
        pacemaker = self.commands.pacemaker
        return pacemaker is not None and abs(SECOND / pacemaker.period / self.rate - 1) < SAME_RATE

    def episodes(
        self, stretch: Stretch, name: str | None = None, takeovers: Sequence[Stretch] = ()
    ) -> list[Episode]:
        """One for each part that the holes leave of a stretch. By default, named by time.

        The steps within `takeovers` are marked as a person's.
        """
        start = self.states.whole.first
        stretch = Stretch(max(stretch.first, start), min(stretch.last, self.states.whole.last))
        holes = within(stretch, self.holes)
        parts = without(stretch, holes)
        if len(parts) > 1:
            parts = [part for part in parts if part.length >= SHORTEST_PART]
        # The topics of a recording never begin or end quite together.
        holes = [hole for hole in holes if hole.stretch.length > SETTLING_TIME or len(parts) > 1]
        holes = [hole for hole in holes if hole.stretch.last > stretch.first + SETTLING_TIME]
        for reason, places in places_by_reason(holes, start).items():
            self._notes.leave_out_part(places, reason)

        episodes = []
        for number, part in enumerate(parts, start=1):
            times = self.step_times(self._without_idle_ends(part))
            if len(times) < 2:
                continue
            if name is None:
                part_name = part.name(start)
            else:
                part_name = name if len(parts) == 1 else f"{name}, part {number}"
            episode = self.episode(part_name, times, earliest=part.first)
            if takeovers:
                middles = times[:-1] + np.diff(times) // 2
                is_within = [(first <= middles) & (middles < last) for first, last in takeovers]
                episode = replace(episode, intervened=np.any(is_within, axis=0))
            borders = [
                hole for hole in holes if part.first in hole.stretch or part.last in hole.stretch
            ]
            cautions = [
                f"It is cut at {places}, where {reason}."
                for reason, places in places_by_reason(borders, start).items()
            ]
            # How a part ends is not how the demo ended.
            is_end = stretch.last - part.last <= SETTLING_TIME
            outcome = episode.outcome if is_end else None
            episodes.append(
                replace(episode, outcome=outcome, cautions=(*episode.cautions, *cautions))
            )
        return episodes

    def episode(self, name: str, times: Array, earliest: int) -> Episode:
        """With an observation at each of these times. No state before `earliest` is looked at."""
        measured = self._measure(times, earliest)
        cautions: list[str] = []
        actions = self._actions.actions(times, measured[POSITION], cautions)
        join = self._interface.observe if self._interface else self.layout.join
        observations = as_table(f"{name}/observations", join(measured))
        del measured  # An hour at 1 kHz is large.

        doubts = within(Stretch(int(times[0]), int(times[-1])), self._doubts)
        for reason, places in places_by_reason(doubts, self.states.whole.first).items():
            cautions.append(f"At {places}, {reason}.")
        success = self._success(times[1:])
        episode = Episode(
            self.layout,
            observations[:-1],
            as_table(f"{name}/actions", actions),
            final_observation=observations[-1].copy(),
            success=success,
            outcome=None if success is None else bool(success[-1]),
            name=name,
            teleoperated=True,
            cautions=tuple(cautions),
        )
        images = {name: camera.pictures(times[:-1]) for name, camera in self._cameras.items()}
        return with_pictures(episode, images)

    def step_times(self, stretch: Stretch, fill_gaps: bool = True) -> Array:
        """The time of each observation, the final one included."""
        first, last = stretch
        pacemaker = self.commands.pacemaker
        period = SECOND / self.rate
        if self._interface is None and pacemaker is None:
            times = self.states.clock.times
            if first > times[0] or last < times[-1]:
                times = times[np.searchsorted(times, first) : np.searchsorted(times, last, "right")]
            times = times if np.diff(times).all() else np.unique(times)
            if keeps_pace(times, period):
                return times
            self._notes.notes.use("The states change their rate, and are resampled to one.")
        check_size(values=round(stretch.length / period) * self.layout.obs_dim)
        if pacemaker is None or not self.steps_at_commands:
            return self._even_times(stretch)

        sent = np.unique(pacemaker.times[(first <= pacemaker.times) & (pacemaker.times < last)])
        if not fill_gaps:
            if len(sent) and last - sent[-1] >= 2 * round(period):
                last = sent[-1] + round(period)
            return np.r_[sent, last]
        if not len(sent) or sent[0] - first > period:
            sent = np.r_[first, sent]
        times = evenly_filled(np.r_[sent, last], period, self.states.clock.period)
        # Commands that arrive unevenly would make some steps twice as long as others.
        slack = max(period / 4, 0.9 * self.states.clock.period)
        is_uneven = np.abs(np.diff(times[:-1]) - period) > slack
        if (
            self._is_foreign
            and not pacemaker.is_ours
            and is_uneven.sum() > MOST_UNEVEN * len(times)
        ):
            return self._even_times(stretch)
        return times

    def _even_times(self, stretch: Stretch) -> Array:
        first = stretch.first
        if self._is_foreign:  # Steps that fall on states need no interpolation.
            states = self.states.clock.times
            first = int(states[np.searchsorted(states, first)])
        steps = np.arange((stretch.last - first) * self.rate // 1e9 + 1)
        return first + (steps * 1e9 / self.rate).astype(np.int64)

    def _without_idle_ends(self, stretch: Stretch) -> Stretch:
        """Before the first command and after the last, only an arm that moves is of interest."""
        first, last = stretch
        for commands in self.commands.arm:
            sent = commands.times[np.searchsorted(commands.times, stretch.first) :]
            if len(sent) and sent[0] < last:
                wait = Stretch(stretch.first, int(sent[0]))
                if self._drops(wait, "before the first command"):
                    first = max(first, wait.last)
        if self.steps_at_commands:
            ends = []
            for commands in self.commands.arm:
                row = int(np.searchsorted(commands.times, last)) - 1
                ends.append(int(commands.times[max(row, 0)]))
            period = round(SECOND / self.rate)
            rest = Stretch(max(ends) + period, last)
            has_rest = first < rest.first and rest.length >= period
            if has_rest and self._drops(rest, "after the last command"):
                last = rest.first
        return Stretch(first, last)

    def _drops(self, stretch: Stretch, when: str) -> bool:
        """Whether a stretch without commands is too short or too still to be kept."""
        if stretch.length <= SETTLING_TIME:
            return True
        if self.states.moves_in(stretch):
            return False
        self._notes.leave_out_part(stretch.name(self.states.whole.first), f"the arm rests {when}")
        return True

    def _measure(self, times: Array, earliest: int) -> dict[str, Array]:
        # In a take, the observations are the very states that the operator's commands answered.
        interpolate = self._is_foreign
        states = self.states
        joints = self.layout.joints
        angles = states.angles(joints, times, interpolate)
        speeds = states.speeds(joints, times)
        unknown = ~np.isfinite(speeds)
        if unknown.any():
            earlier = (times - SPEED_TIME).clip(min=earliest)
            change = unwrapped(angles - states.angles(joints, earlier, interpolate))
            if interpolate:
                passed = times - earlier
            else:
                passed = states.clock.state_times(times) - states.clock.state_times(earlier)
            change /= passed.clip(min=1)[:, None] / 1e9
            np.copyto(speeds, change, where=unknown)

        measured = {POSITION: angles, VELOCITY: speeds}
        if self._interface:
            robot = self._interface.robot
            measured[POSITION] = unwrap(robot, angles)
            if robot.gripper and self._interface.has_gripper:
                finger = states.angles([robot.gripper.joint], times, interpolate=False)
                measured[GRIPPER] = closure(robot, finger)
        return measured | {name: pose.latest(times) for name, pose in self._poses.items()}

    def _success(self, times: Array) -> Array | None:
        if self._judge is None:
            return None
        judged = self.states.clock.place(self._judge.columns["received"])
        rows = np.searchsorted(judged, times, "right") - 1
        return self._judge.columns["data"][rows, 0] & (rows >= 0)

    def _own_layout(self) -> Layout:
        joints = self.states.joints
        fields = [
            Field(name, ARM_FIELD_KINDS[name], (len(joints),)) for name in (POSITION, VELOCITY)
        ]
        period = (self.commands.pacemaker or self.states.clock).period
        rate = float(f"{SECOND / period:.3g}")
        kind = ACTION_KINDS.get(self.commands.meaning)
        return Layout(tuple(fields), self._actions.width, kind, rate, joints)


def _interface(bag: Bag, options: BagOptions, choice: StateChoice) -> ArmInterface | None:
    """Also adds the gripper's joint to the choice, if the layout has a gripper."""
    robot = options.robot
    if robot is None:
        return None
    layout = options.layout
    if layout is None:
        has_gripper = robot.gripper is not None and choice.add_finger(robot.gripper.joint)
        layout = arm_layout(robot, gripper=has_gripper)
    elif GRIPPER in layout.columns:
        if robot.gripper is None:
            raise InputError(
                "is read for a task with a gripper, and the profile has none. Give another --robot."
            )
        if not choice.add_finger(robot.gripper.joint):
            remedy = "Record the gripper's joint states too."
            raise bag.lacks(f"state of {robot.gripper.joint}", remedy)
    return ArmInterface(layout.with_cameras(()), robot)
