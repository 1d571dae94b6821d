"""Which of a bag's commands moved the arm and its gripper."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from arm_core.datasets.bags import conventions
from arm_core.datasets.bags.arm import following
from arm_core.datasets.bags.arm.commands import Commands, Meaning, read_commands
from arm_core.datasets.bags.arm.state_choice import StateChoice
from arm_core.datasets.bags.arm.states import ArmStates
from arm_core.datasets.bags.conventions import has_word, is_named, prefer, shared_words
from arm_core.datasets.bags.files.messages import ARRAY, JOINT_STATE, NUMBER, SECOND, TRAJECTORY
from arm_core.datasets.bags.files.streams import Stream
from arm_core.datasets.bags.stretches import Hole, Stretch, gaps_in
from arm_core.datasets.bags.topic_notes import TopicNotes
from arm_core.robot.profile import RobotProfile
from arm_core.support.errors import InputError
from arm_core.support.topic_names import GRIPPER_COMMAND

SAME_TARGET = 0.02  # rad
OVERLAP = 0.2  # of one topic's commands. With less, a controller has taken over from another.
LEAST_COVERED = 0.1  # of a recording
MOST_UNEXPLAINED = 0.2  # of a recording, in which the arm moves without its torques or speeds


class CommandChoice:
    """`arm` holds targets, or torques, or arrays that are taken as they are, and never a mix.

    `fingers` holds targets of the gripper's joints, and `closure` is our own gripper's command.
    """

    def __init__(
        self,
        streams: Sequence[Stream],
        choice: StateChoice,
        states: ArmStates,
        notes: TopicNotes,
        robot: RobotProfile | None,
        topics: Sequence[str],
    ) -> None:
        self._choice = choice
        self._states = states
        self._notes = notes
        self._robot = robot
        self._are_named = bool(topics)
        self._fewest = min(conventions.FEWEST_ARM_JOINTS, len(states.arm_joints))
        self.closure: Commands | None = None
        self.fingers: list[Commands] = []
        self.holes: list[Hole] = []

        for_arm = self._sort(list(self._read(streams, topics)))
        self.arm = self._choose([commands for commands in for_arm if self._is_stream(commands)])

        for commands in self.arm:
            notes.use(commands.topic, "the arm's actions")
            has_fingers = not set(commands.joints).isdisjoint(states.gripper_joints)
            if commands.meaning == Meaning.POSITION and has_fingers:
                self.fingers.append(commands)
        used = [commands.topic for commands in (*self.arm, *self.fingers, self.closure) if commands]
        for name in topics:
            if not any(is_named(topic, name) for topic in used):
                raise InputError(
                    f"{name} holds no steady commands that this arm follows. "
                    "Leave it out of --command-topics."
                )

    @property
    def meaning(self) -> Meaning:
        """Of the arm's actions. Without commands they are the motion, which is a position."""
        if not self.arm:
            return Meaning.POSITION
        return self.arm[0].meaning if self.arm[0].joints else Meaning.UNKNOWN

    @property
    def pacemaker(self) -> Commands | None:
        """The commands whose times are those of the steps."""
        return max(self.arm, key=len, default=None)

    def _read(self, streams: Sequence[Stream], topics: Sequence[str]) -> Iterator[Commands]:
        groups: dict[tuple[str, frozenset[str]], list[Stream]] = {}
        for stream in streams:
            is_asked_for = any(is_named(stream.topic, name) for name in topics)
            if is_asked_for or (not topics and self._may_be_commands(stream)):
                groups.setdefault((stream.topic, frozenset(stream.joints)), []).append(stream)
            elif self._may_be_commands(stream):
                self._notes.leave_out(stream.topic, "not among --command-topics")
        for name in topics:
            if not any(is_named(topic, name) for topic, _ in groups):
                choices = dict.fromkeys(s.topic for s in streams if self._may_be_commands(s))
                listed = ", ".join(choices) or "none"
                raise InputError(
                    f"has no commands on {name}. For --command-topics it has: {listed}."
                )
        for (topic, _), group in groups.items():
            commands = read_commands(group, self._states.clock)
            if commands:
                yield commands
            else:
                self._notes.leave_out(topic, "long plans, or commands without positions")

    def _may_be_commands(self, stream: Stream) -> bool:
        other_arm = self._choice.other_arm_near(stream.topic)
        # A leader arm publishes its follower's targets in its own namespace.
        if other_arm and not (stream.joints and has_word(other_arm, conventions.LEADER_WORDS)):
            return False
        if stream.kind == JOINT_STATE:
            is_state = stream.topic == self._choice.topic
            return not is_state and self._choice.says(stream.topic, conventions.COMMAND_WORDS)
        if stream.kind == NUMBER:
            return self._choice.says(stream.topic, conventions.COMMAND_WORDS)
        return stream.kind in (TRAJECTORY, ARRAY)

    def _sort(self, found: list[Commands]) -> list[Commands]:
        """Keep the gripper's commands, and return those that may be the arm's."""
        states = self._states
        for_arm = []
        doubtful = []
        for commands in found:
            is_wide = commands.width >= self._fewest
            is_input = conventions.is_controllers_input(commands.topic)
            if commands.joints:
                is_position = commands.meaning == Meaning.POSITION
                if set(commands.joints) & set(states.arm_joints):
                    for_arm.append(commands)
                elif is_position and set(commands.joints) & set(states.joints):
                    self.fingers.append(commands)
            elif self._is_for_gripper(commands.topic):
                self._add_gripper_array(commands)
            elif is_wide and (is_input or self._are_named):
                for_arm.append(commands)
            elif is_wide:
                doubtful.append(commands)
            elif is_input and has_word(commands.topic, {"controller"}):
                for_arm += self._as_targets(commands)  # of a rail, or of a single joint
            elif self._are_named:
                self._add_gripper_array(commands)
            else:
                self._notes.leave_out(commands.topic, "by the name, for no arm and no gripper")

        # An array of another name may be a pose, or what a node relays to the controller.
        has_others = any(commands.is_stream for commands in for_arm)
        for commands in doubtful:
            if has_others:
                self._notes.leave_out(commands.topic, "a controller's own commands come first")
            else:
                for_arm += self._as_targets(commands)
        return for_arm

    def _as_targets(self, array: Commands) -> list[Commands]:
        """As the targets of the joints that follow it, or nothing."""
        named = following.named_by_values(array, self._states)
        if named:
            return [named]
        if self._are_named:
            self._add_gripper_array(array)
        self._notes.leave_out(array.topic, "no targets that this arm follows")
        return []

    def _is_for_gripper(self, topic: str) -> bool:
        return self._choice.says(topic, conventions.GRIPPER_WORDS)

    def _add_gripper_array(self, commands: Commands) -> None:
        is_ours = is_named(commands.topic, GRIPPER_COMMAND)
        is_closure = ((commands.values >= 0) & (commands.values <= 1)).all()
        if is_ours and is_closure and self._robot and self._states.gripper_joints:
            self.closure = commands
            return
        taken = {name for other in self.fingers for name in other.joints}
        fingers = [name for name in self._states.gripper_joints if name not in taken]
        most = max((shared_words(commands.topic, name) for name in fingers), default=0)
        fingers = [name for name in fingers if shared_words(commands.topic, name) == most]
        named = following.named_by_finger(commands, self._states, fingers)
        if named:
            self.fingers.append(named)
        else:
            self._notes.leave_out(commands.topic, "no finger follows these values")

    def _is_stream(self, commands: Commands) -> bool:
        if not commands.is_stream:
            reason = "goals or plans, which come too seldom to be the actions of each step"
            self._notes.leave_out(commands.topic, reason)
        return commands.is_stream

    def _choose(self, found: list[Commands]) -> list[Commands]:
        arrays = [commands for commands in found if not commands.joints]
        named = [commands for commands in found if commands.joints]
        if self._robot and not self._robot.takes_positions:
            return self._torques(named, arrays)

        targets = [commands for commands in named if commands.meaning == Meaning.POSITION]
        if targets or self._robot or self._are_partial_targets(arrays):
            targets += [following.named_by_values(array, self._states) or array for array in arrays]
        targets = self._followed(targets)
        if targets or self._robot:
            for commands in found:
                self._notes.leave_out(commands.topic, "no targets that this arm follows")
            return self._without_rivals(targets)
        chosen = self._torques(named, []) or self._plain_arrays(self._in_use(arrays))
        return chosen if self._explain_the_motion(chosen) else []

    def _are_partial_targets(self, arrays: list[Commands]) -> bool:
        """Whether arrays are targets that leave some of the motion out, which must fill in."""
        states = self._states
        named = [following.named_by_values(array, states) for array in arrays]
        targets = [commands for commands in named if commands]
        if self._are_named or not targets:
            return False
        commanded = {name for commands in targets for name in commands.joints}
        if len(targets) == len(arrays) and not commanded >= set(states.moving_joints()):
            return True
        fresh = [following.without_stale_targets(commands, states) for commands in targets]
        return any(c.is_stream and not self._covers_the_motion(c) for c in fresh)

    def _in_use(self, arrays: list[Commands]) -> list[Commands]:
        """The arrays, without what an idle node went on sending."""
        used = []
        for array in arrays:
            # A narrower one may be for a second arm, which rests while the first moves.
            if array.width < len(self._states.arm_joints) or self._are_named:
                used.append(array)
                continue
            active = following.without_idle_rows(array, self._states)
            if active.is_stream:
                used.append(active)
            else:
                self._notes.leave_out(array.topic, "the same values throughout, as the arm moves")
        return used

    def _followed(self, targets: list[Commands]) -> list[Commands]:
        ours = [commands for commands in targets if commands.is_ours]
        if ours:
            for commands in targets:
                self._notes.leave_out(commands.topic, f"the actions are on {ours[0].topic}")
            return ours
        followed = []
        for commands in targets:
            if commands.joints:
                fresh = following.without_stale_targets(commands, self._states)
                if self._is_stream(fresh) and (self._are_named or self._drive_the_arm(fresh)):
                    followed.append(fresh)
        return followed

    def _drive_the_arm(self, targets: Commands) -> bool:
        """A short burst, such as a move to the start pose, must not set the rate of the rest."""
        if len(targets) * targets.period < LEAST_COVERED * self._states.usable_time:
            pauses = [p.stretch for p in self._pauses(targets) if p.stretch.length > 2 * SECOND]
            if self._states.moving_time(pauses):
                self._notes.leave_out(targets.topic, "commands for only a small part of the motion")
                return False
        return following.is_followed(targets, self._states)

    def _without_rivals(self, found: list[Commands]) -> list[Commands]:
        """Of topics that command the same joints at the same time, one is kept."""
        kept = sorted(found, key=len, reverse=True)
        for first, second in combinations(kept, 2):
            if first not in kept or second not in kept or not self._are_rivals(first, second):
                continue
            own = self._robot.command_topic if self._robot else ""
            best = prefer([first, second], lambda commands: is_named(commands.topic, own))  # noqa: B023
            if len(best) > 1 and not _agree(first, second):
                raise _several_topics([first, second])
            loser = second if best[0] is first else first
            self._notes.leave_out(loser.topic, f"the same joints are commanded on {best[0].topic}")
            kept.remove(loser)
        return kept

    def _are_rivals(self, first: Commands, second: Commands) -> bool:
        if not set(first.joints) & set(second.joints) & set(self._states.arm_joints):
            return False
        rows = np.searchsorted(first.times, second.times, "right") - 1
        return bool(first.in_force(rows, second.times).mean() > OVERLAP)

    def _torques(self, named: list[Commands], arrays: list[Commands]) -> list[Commands]:
        joints = self._states.arm_joints
        found = [commands for commands in named if set(commands.joints) >= set(joints)]
        for array in arrays:
            # It names no joints, so they are in the profile's order.
            if array.width == len(joints):
                found.append(replace(array, joints=joints))
        found = [commands for commands in found if commands.meaning == Meaning.EFFORT]
        own = self._robot.command_topic if self._robot else ""
        found = prefer(found, lambda c: c.is_ours, lambda c: is_named(c.topic, own))
        if len(found) > 1:
            raise _several_topics(found)
        if self._robot:
            self.holes += [hole for commands in found for hole in self._pauses(commands)]
        return found

    def _plain_arrays(self, arrays: list[Commands]) -> list[Commands]:
        """Several are taken side by side if the user names them, or each has its own joints."""
        if len(arrays) < 2 or self._are_named:
            return arrays
        named = [following.named_by_values(array, self._states) for array in arrays]
        joints = [name for commands in named if commands for name in commands.joints]
        if not all(named) or len(set(joints)) < len(joints):
            raise _several_topics(arrays)
        return sorted(arrays, key=lambda array: array.topic)

    def _explain_the_motion(self, chosen: list[Commands]) -> bool:
        """The motion cannot stand in for speeds or torques, so they must cover most of it."""
        if not (self._are_named or all(map(self._covers_the_motion, chosen))):
            for commands in chosen:
                self._notes.leave_out(commands.topic, "commands for only a part of the motion")
            return False
        self.holes += [hole for commands in chosen for hole in self._pauses(commands)]
        return True

    def _covers_the_motion(self, commands: Commands) -> bool:
        unexplained = self._states.moving_time([hole.stretch for hole in self._pauses(commands)])
        return unexplained <= max(SECOND, MOST_UNEXPLAINED * self._states.usable_time)

    def _pauses(self, commands: Commands) -> list[Hole]:
        """A controller holds its last command, so a pause in which the arm rests is no hole."""
        whole = self._states.whole
        period = round(commands.period)
        pauses = [Stretch(whole.first - 1, int(commands.times[0]))]
        for gap in gaps_in(commands.times, commands.longest_gap):
            if self._states.moves_in(gap):
                pauses.append(Stretch(gap.first + period, gap.last))
        if whole.last - commands.times[-1] >= 2 * period:
            pauses.append(Stretch(int(commands.times[-1]) + period, whole.last))
        return [Hole(pause, f"{commands.topic} has no commands") for pause in pauses]


def _agree(first: Commands, second: Commands) -> bool:
    """Whether the second only repeats the first's targets, as a relay does."""
    if not set(second.joints) <= set(first.joints):
        return False
    rows = (np.searchsorted(first.times, second.times, "right") - 1).clip(min=0)
    differences = np.abs(first.columns(second.joints)[rows] - second.values).max(axis=1)
    return bool(np.median(differences) < SAME_TARGET)


def _several_topics(found: Sequence[Commands]) -> InputError:
    listed = ", ".join(sorted(commands.topic for commands in found))
    return InputError(f"has commands on several topics: {listed}. Choose with --command-topics.")
