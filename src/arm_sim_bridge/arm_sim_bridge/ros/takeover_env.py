"""One arm in real time, which a person can take from the policy with any teleop input."""

import json
import time
from contextlib import nullcontext
from dataclasses import replace

from rclpy.node import Node
from std_msgs.msg import String

from arm_core.rollouts.environment import Ready, Step, Wrapper, always_ready
from arm_core.support import topic_names as names
from arm_core.support.arrays import Array
from arm_sim_bridge.ros.node_parameters import parameter, read_simulated_task
from arm_sim_bridge.ros.realtime_env import RealtimeEnv
from arm_sim_bridge.ros.recorder_link import NO_RECORDER
from arm_sim_bridge.ros.requests import Requests
from arm_sim_bridge.ros.takeover_recording import TakeoverRecording
from arm_sim_bridge.ros.teleop_topics import TeleopTopics
from arm_sim_bridge.safety.guard import REQUEST_SECONDS
from arm_sim_bridge.safety.terminal import say
from arm_sim_bridge.teleop.steering import Steering
from arm_sim_bridge.teleop.takeover import Takeover

REPORT_SECONDS = 0.1
REQUEST_POLL_SECONDS = 0.01


class TakeoverEnv(Wrapper):
    """While a person has the arm, the episode does not run out of time.

    While they leave it standing, no steps pass, so nothing learns to stand still.
    """

    def __init__(self, node: Node, arm: RealtimeEnv, may_turn: bool) -> None:
        """`may_turn` is whether the policy's actions can turn the hand.

        The node's parameters are `record`, and with it `task` and the bag's `last_take`.
        """
        super().__init__(arm, arm.layout, arm.lowest, arm.highest)
        interface = arm.interface
        task = None if interface.robot.takes_positions else read_simulated_task(node, "")
        self._arm = arm
        self._takeover = Takeover(interface, Steering(interface, task), may_turn)
        self._may_turn = may_turn
        self._taken_steps = 0
        self._was_taken = False  # when that was last told
        self._reported_at = 0.0
        self._polled_at = 0.0
        self._recording = None
        if parameter(node, "record", False):
            task_name = parameter(node, "task", "") or None
            last_take = parameter(node, "last_take", 0)
            self._recording = TakeoverRecording(node, arm, task_name, last_take)

        self._release_service = node.resolve_service_name(names.RELEASE)
        self._requests = Requests(node, [names.RELEASE, names.TAKE_OVER])
        self._reports = node.create_publisher(String, names.TAKEOVER_STATE, 1)
        TeleopTopics(node, interface, self._takeover)
        arm.add_key("r", self._release_by_key)
        arm.is_prolonged = lambda: self._takeover.is_taken
        arm.listen(poll=self._poll)

    def reset(self, seed: int = 0, ready: Ready = always_ready) -> Array:
        self._takeover.end_episode()
        self._inner_observations = self._arm.reset(seed, lambda: ready() and self._can_record())
        self._takeover.begin_episode(self._inner_observations[0])
        if self._takeover.is_taken:
            say(f"You still have the arm. {self._how_to_release()}")
            self._rest()
        if self._recording:
            self._recording.begin()
        return self._inner_observations

    def step(self, actions: Array) -> Step:
        if not self._can_record():
            self._arm.halt(NO_RECORDER)
        own = self._takeover.action(time.monotonic(), self._inner_observations[0], actions[0])
        taken_actions = None if own is None else own[None]
        stamp = self._arm.stamp
        step = self._arm.step(actions if taken_actions is None else taken_actions)
        self._inner_observations = step.observations
        self._taken_steps += own is not None
        if self._recording and not step.stopped:
            self._recording.add_step(stamp, is_taken=own is not None)

        if step.ended:
            self._takeover.end_episode()
            if self._recording:
                self._recording.end()
        elif own is not None and self._takeover.is_resting(time.monotonic()):
            with self._recording.paused() if self._recording else nullcontext():
                self._rest()
        return replace(step, observations=self._inner_observations, taken_actions=taken_actions)

    def close(self) -> None:
        self._arm.close()
        if self._recording:
            self._recording.close()

    def _rest(self) -> None:
        """Until the person moves the arm or hands it back, or the episode is over."""
        arm = self._arm
        had_succeeded = arm.success

        def is_over() -> bool:
            is_resting = self._takeover.is_resting(time.monotonic())
            is_pressed = arm.success and not had_succeeded
            return not is_resting or is_pressed or bool(arm.interruption())

        arm.end()
        arm.wait(is_over)
        if not arm.interruption():
            self._inner_observations = arm.resume()

    def _can_record(self) -> bool:
        return self._recording is None or self._recording.recorder.is_recording

    def _poll(self) -> None:
        now = time.monotonic()
        if now - self._polled_at < REQUEST_POLL_SECONDS:
            return
        self._polled_at = now
        for request in self._requests.waiting():
            if request.name == names.TAKE_OVER:
                self._takeover.take(now)
                request.answer(None)
            else:
                request.answer(self._release(request.age))
        if self._recording:
            self._recording.tend()

        is_taken = self._takeover.is_taken
        has_changed = is_taken != self._was_taken
        self._was_taken = is_taken
        if has_changed and is_taken:
            say(f"You have the arm. {self._how_to_release()}")
        elif has_changed:
            say("The policy has the arm.")
        if has_changed or now - self._reported_at > REPORT_SECONDS:
            self._report(now)

    def _release(self, age: float) -> str | None:
        """It sets the arm in motion, so it lapses as a request to arm does."""
        if age > REQUEST_SECONDS:
            return f"the release is {age:.1f} s old and has lapsed. Send it again"
        self._takeover.release()
        return None

    def _release_by_key(self) -> None:
        refusal = self._release(self._arm.key_age)
        if refusal:
            say(f"Not handed back: {refusal}.")

    def _how_to_release(self) -> str:
        return f"To hand it back, type r and Enter, or call {self._release_service}."

    def _report(self, now: float) -> None:
        self._reported_at = now
        state = {
            "driver": "person" if self._takeover.is_taken else "policy",
            "in_episode": self._takeover.is_in_episode,
            "gripper": self._takeover.gripper,
            "may_turn": self._may_turn,
            "seconds": round(self._taken_steps / self._arm.interface.rate, 2),
            "periods": self._arm.periods,
            "missed_periods": self._arm.missed_periods,
        }
        self._reports.publish(String(data=json.dumps(state)))
