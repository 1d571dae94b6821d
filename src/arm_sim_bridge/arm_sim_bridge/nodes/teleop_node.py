"""Drives one arm by hand, and marks each take.

Parameters: the `layout` as JSON, `task`, the number of the bag's `last_take`, and those of
`node_parameters.connect`.
"""

import json
import time
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_msgs.msg import String

from arm_core.datasets.bags.marks import Take
from arm_core.robot.kinematics import Kinematics
from arm_core.spaces.layout import POSITION
from arm_core.support import topic_names as names
from arm_core.support.arrays import Array
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.ros.node_lifecycle import run_node
from arm_sim_bridge.ros.node_parameters import connect, parameter, read_layout, read_optional_task
from arm_sim_bridge.ros.realtime_env import RealtimeEnv
from arm_sim_bridge.ros.recorder_link import LAST_SAVE_SECONDS, NO_RECORDER, RecorderLink
from arm_sim_bridge.ros.requests import Request, Requests
from arm_sim_bridge.ros.teleop_topics import TeleopTopics
from arm_sim_bridge.safety.terminal import say
from arm_sim_bridge.teleop import hand_input
from arm_sim_bridge.teleop.reports import Phase
from arm_sim_bridge.teleop.steering import Steering

if TYPE_CHECKING:
    from arm_sim_bridge.tasks.task import Task

REPORT_SECONDS = 0.1
SAVE_SECONDS = 10.0  # for the recorder to confirm a take
SETTLE_SECONDS = 1.5  # at most, before a pause
AT_REST = 0.003  # the most that any observed value changes in a step
FEWEST_STEPS = 2
UNDER_WAY = (Phase.RECORDING, Phase.PAUSED, Phase.STOPPED)


@dataclass(frozen=True)
class Ending:
    event: str  # of the mark
    outcome: bool | None = None
    removed: bool = False


ENDINGS = {
    names.KEEP_SUCCESS: Ending("keep", outcome=True),
    names.KEEP_FAILURE: Ending("keep", outcome=False),
    names.KEEP: Ending("keep"),
    names.DISCARD: Ending("discard"),
}
BUTTONS = {hand_input.KEEP: names.KEEP, hand_input.DISCARD: names.DISCARD}


class TeleopNode:
    """A take begins at the start pose, with the first input, so it holds no idle time before."""

    def __init__(self, node: Node, env: RealtimeEnv, task: "Task | None") -> None:
        interface = env.interface
        task_name = task.name if task else None
        self._env = env
        self._interface = interface
        self._kinematics = Kinematics(interface.robot)
        self._steering = Steering(interface, task)
        self._input = hand_input.HandInput(1 / interface.rate)
        self._recorder = RecorderLink(node)
        last_take = parameter(node, "last_take", 0)
        self._take = Take(last_take, 0, 0, None, task_name, interface.layout, interface.robot)
        self._phase = Phase.PREPARING
        self._steps = 0
        self._is_asked_to_start = False
        self._gripper_at_rest = 0.0
        self._pause_asked_at: float | None = None
        self._ending: Ending | None = None
        self._ending_request: Request | None = None  # answered once the take's fate is known

        self._reports = node.create_publisher(String, names.TELEOP_STATE, 1)
        node.create_timer(REPORT_SECONDS, self._report)
        TeleopTopics(node, interface, self._input, self._on_buttons)
        self._requests = Requests(node, [names.START, names.PAUSE, *ENDINGS])
        env.listen(poll=self._poll)

    def serve(self) -> None:
        try:
            while True:
                self._prepare()
                self._env.wait(lambda: self._wants_to_move() or self._cannot_record())
                if not self._cannot_record():
                    self._record()
                    self._finish()
        except KeyboardInterrupt:
            if self._phase in UNDER_WAY:
                self._set_aside()
            raise

    def _prepare(self) -> None:
        self._phase = Phase.PREPARING
        self._env.reset()
        self._env.end()  # The scene may be set until the take begins.
        self._env.wait(self._has_recorder)
        self._input.reset()
        self._steps = 0
        self._is_asked_to_start = False
        self._gripper_at_rest = self._input.gripper
        self._ending = None
        self._phase = Phase.READY

    def _record(self) -> None:
        """Until the take has an ending, or the recorder is gone."""
        env = self._env
        observations = env.begin()
        number = self._take.number + 1
        take = env.with_cameras(self._take)
        self._take = replace(take, number=number, first=env.stamp, pauses=())
        self._drive(observations, "start")
        while not (self._ending or env.stopped or self._cannot_record()):
            self._phase = Phase.PAUSED
            self._recorder.mark(self._take.mark("pause"))
            env.wait(lambda: self._ending or self._wants_to_move() or self._cannot_record())
            if self._wants_to_move() and not (self._ending or self._cannot_record()):
                observations = env.begin()
                pauses = (*self._take.pauses, (self._take.last, env.stamp))
                self._take = replace(self._take, pauses=pauses)
                self._drive(observations, "resume")

        if self._has_recorder() and not self._ending:
            self._phase = Phase.STOPPED
            say(f"Stopped: {env.stopped or env.interruption()}. Keep or discard the take.")
            env.wait(lambda: self._ending or not self._has_recorder())

    def _drive(self, observations: Array, event: str) -> None:
        """Step until something ends that, or the scene has come to rest for a pause."""
        env = self._env
        self._phase = Phase.RECORDING
        self._recorder.mark(self._take.mark(event))
        self._steering.forget()
        self._pause_asked_at = None
        try:
            while self._has_recorder() and not (self._ending or env.stopped):
                before = observations
                observations = env.step(self._action(before[0])[None]).observations
                if not env.stopped:
                    self._steps += 1
                if self._may_pause(np.abs(observations - before).max()):
                    break
        finally:
            self._take = replace(self._take, last=env.stamp)
            env.end()
        self._is_asked_to_start = False
        self._gripper_at_rest = self._input.gripper

    def _may_pause(self, change: float) -> bool:
        """The steps on both sides of a pause are joined, so nothing may move across it."""
        if self._pause_asked_at is None:
            return False
        now = time.monotonic()
        waited = now - self._pause_asked_at
        if not self._input.is_active(now):
            return change < AT_REST or waited > SETTLE_SECONDS
        # An input that was on its way has lapsed by now, so somebody is still driving.
        if waited > 2 * hand_input.LAPSE_SECONDS:
            self._pause_asked_at = None
        return False

    def _finish(self) -> None:
        """Mark the take's end. It is called kept only when the recorder has it on the disk."""
        self._phase = Phase.SAVING
        ending = self._ending
        if ending is None or not self._has_recorder():
            # Should the recorder come back, it has missed a part of the take.
            self._mark_end(ENDINGS[names.DISCARD])
            self._announce(f"lost, because {NO_RECORDER}", has_failed=True)
            self._env.halt(NO_RECORDER)
            return
        self._mark_end(ending)
        if ending.event == "discard":
            self._announce("discarded", has_failed=False)
            return
        try:
            self._env.wait(self._is_saved, SAVE_SECONDS)
        except KeyboardInterrupt:  # A recorder that fails ends the job, and with it this wait.
            self._env.linger(self._is_saved, LAST_SAVE_SECONDS)
            raise
        finally:
            self._announce_if_saved("kept")

    def _set_aside(self) -> None:
        """Nobody has judged the take that Ctrl-C cut short, so it is saved but is no demo."""
        ending = self._ending
        fate = "kept"
        if ending is None and self._steps >= FEWEST_STEPS:
            ending = Ending("keep", removed=True)
            fate = "cut short, and saved as removed. A later teleop on this bag can restore it"
        if ending is None or ending.event == "discard":
            self._mark_end(ENDINGS[names.DISCARD])
            self._announce("discarded", has_failed=False)
            return
        self._mark_end(ending)
        self._env.linger(self._is_saved, LAST_SAVE_SECONDS)
        self._announce_if_saved(fate)

    def _mark_end(self, ending: Ending) -> None:
        take = replace(self._take, outcome=ending.outcome, removed=ending.removed)
        self._recorder.mark(take.mark(ending.event))

    def _is_saved(self) -> bool:
        return self._recorder.has_saved(self._take.number)

    def _announce_if_saved(self, fate: str) -> None:
        if self._is_saved():
            self._announce(fate, has_failed=False)
        else:
            self._announce("may be lost: the recorder has not confirmed it", has_failed=True)

    def _announce(self, fate: str, has_failed: bool) -> None:
        say(f"Take {self._take.number}: {fate}.")
        if self._ending_request:
            self._ending_request.answer(f"take {self._take.number}: {fate}" if has_failed else None)
            self._ending_request = None

    def _has_recorder(self) -> bool:
        return self._recorder.is_recording

    def _cannot_record(self) -> bool:
        return bool(self._env.interruption()) or not self._has_recorder()

    def _wants_to_move(self) -> bool:
        is_steered = self._input.is_active(time.monotonic())
        is_gripping = self._input.gripper != self._gripper_at_rest
        return is_steered or is_gripping or self._is_asked_to_start

    def _action(self, observation: Array) -> Array:
        angles = observation[self._interface.layout.columns[POSITION]]
        place = self._input.aim(time.monotonic(), self._kinematics.hand_pose(angles))
        return self._steering.action(observation, place, self._input.gripper)

    def _poll(self) -> None:
        self._recorder.tick(time.monotonic())
        for request in self._requests.waiting():
            if request.name == names.START:
                request.answer(self._ask_to_start())
                continue
            if request.name == names.PAUSE:
                request.answer(self._ask_to_pause())
                continue
            refusal = self._ask_to_end(request.name)
            if refusal:
                request.answer(refusal)
            else:
                self._ending_request = request

    def _ask_to_start(self) -> str | None:
        if self._phase not in (Phase.READY, Phase.PAUSED):
            return f"it is {self._phase}, not ready"
        self._is_asked_to_start = True
        return None

    def _ask_to_pause(self) -> str | None:
        if self._phase not in UNDER_WAY:
            return "no take is under way"
        self._input.release()
        self._pause_asked_at = time.monotonic()
        return None

    def _ask_to_end(self, service: str) -> str | None:
        if self._phase not in UNDER_WAY or self._ending:
            return "no take is under way"
        if service != names.DISCARD and self._steps < FEWEST_STEPS:
            return "the take is empty"
        self._ending = ENDINGS[service]
        return None

    def _on_buttons(self, pressed: set[int]) -> None:
        for button, service in BUTTONS.items():
            if button in pressed:
                self._ask_to_end(service)

    def _report(self) -> None:
        state = {
            "phase": self._phase,
            "take": self._take.number,
            "steps": self._steps,
            "gripper": self._input.gripper,
            "periods": self._env.periods,
            "missed_periods": self._env.missed_periods,
        }
        self._reports.publish(String(data=json.dumps(state)))


def teleoperate(node: Node, executor: SingleThreadedExecutor, stop: StopRequest) -> None:
    task = read_optional_task(node)
    with closing(connect(node, executor, stop, read_layout(node))) as env:
        TeleopNode(node, env, task).serve()


def main() -> None:
    run_node("teleop", teleoperate)


if __name__ == "__main__":
    main()
