"""One arm in real time: the one loop that reads its state and sends its commands."""

import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from arm_core.rollouts.environment import Environment, Ready, Step, always_ready
from arm_core.spaces.arm_interface import ArmInterface
from arm_core.spaces.layout import POSITION
from arm_core.support import topic_names as names
from arm_core.support.arrays import Array
from arm_core.support.errors import TrgailError
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.ros.command_links import GuardLink, Link, SimLink
from arm_sim_bridge.ros.quick_spin import QuickSpinner
from arm_sim_bridge.ros.sensors import Senses
from arm_sim_bridge.safety.guard import Mode
from arm_sim_bridge.safety.terminal import Terminal, say

POLL_SECONDS = 0.01
SETTLE_SECONDS = 0.15  # after a reset, until its poses have come
PATIENCE_SECONDS = 2.0  # before saying what is being waited for
LATE_PRESS_SECONDS = 1.0
SIM_TIMEOUT = 2.0  # a simulated arm is in no danger, and its machine may be busy


class RealtimeEnv(Environment):
    """The reward is the success topic's 0 or 1."""

    def __init__(
        self,
        node: Node,
        executor: SingleThreadedExecutor,
        stop: StopRequest,
        interface: ArmInterface,
        horizon: int | None,
        guarded: bool,
    ) -> None:
        super().__init__(interface.layout, 1, interface.lowest, interface.highest)
        self._node, self._stop, self.interface, self._horizon = node, stop, interface, horizon
        self.guarded = guarded or not node.get_namespace().startswith("/sim/")
        safety = interface.robot.safety
        if not self.guarded:
            safety = replace(safety, states_jitter=False, timeout=SIM_TIMEOUT)
        self._senses = Senses(node, interface, safety)
        self.link: Link = (GuardLink if self.guarded else SimLink)(node, interface)
        self._resets = node.create_client(Trigger, names.RESET)
        node.create_subscription(Bool, names.SUCCESS, self._on_success, 10)
        self._executor = executor
        self.listen_to_new_topics()
        self._terminal = Terminal()
        self.keys: dict[str, Callable[[], None]] = {"a": lambda: self.link.request(names.ARM)}
        assert interface.layout.rate
        self._period = round(1e9 / interface.layout.rate)
        self._early = min(round(0.5e9 / interface.robot.state_rate), self._period // 2)
        self.success = self._presses = False
        self.problem: str | None = None  # with what is sensed
        self.stopped: str | None = None  # why the last step was cut short
        self.episodes = self.periods = self.missed_periods = 0
        self._steps = self._due = self.stamp = 0
        self._observation = np.zeros(0, np.float32)

    @property
    def has_judge(self) -> bool:
        return self._node.count_publishers(self._node.resolve_topic_name(names.SUCCESS)) > 0

    def reset(self, seed: int = 0, ready: Ready = always_ready) -> Array:
        """Wait for the arm at its start pose and for the scene, for as long as it takes."""
        self.link.rest()
        while not self._prepare(ready):
            pass
        self.success = False
        self.episodes += 1
        return self.begin()

    def begin(self) -> Array:
        """Count the episode's time from now. `reset` does, and so may who has waited after it."""
        self.stopped, self._steps, self._due = None, 0, self._senses.joints.stamp
        return self._observe()

    def listen_to_new_topics(self) -> None:
        """Have the subscriptions that the node has gained answered as promptly as the arm's."""
        self._spinner = QuickSpinner(self._node, self._executor, service_seconds=0.02)

    def step(self, actions: Array) -> Step:
        angles = self._observation[self.interface.layout.columns[POSITION]]
        if np.isfinite(actions).all():
            self.link.send(self.stamp, *self.interface.command(actions[0], angles), angles)
            self._steps += 1
            joints = self._senses.joints
            self.wait(lambda: joints.stamp >= self._due - self._early or self.interruption())
            stopped = self.interruption()
        else:
            stopped = "the policy gave NaN"
        self.stopped = stopped
        if stopped:
            self.halt(stopped)
        observations = self._observation[None] if stopped else self._observe()
        over = bool(stopped) or self._steps == self._horizon
        if self._presses and over and not stopped:
            self.wait(lambda: self.success, LATE_PRESS_SECONDS)
        success = np.array([self.success and not stopped])
        ended = over or (self._presses and self.success)
        return Step(observations, success.astype(np.float32), success, ended, stopped)

    def take_presses(self) -> None:
        """Success is then one press by a person, on the topic or a key, and ends the episode."""
        self._presses, self.keys["s"] = True, lambda: self._on_success(Bool(data=True))

    def halt(self, reason: str) -> None:
        """Have the guard hold the arm, and wait until it does."""
        self.link.rest()
        while isinstance(self.link, GuardLink) and self.link.mode != Mode.DISARMED:
            self.link.complain(reason)
            self.wait(lambda: self.link.mode == Mode.DISARMED, 0.1)

    def ask_outcome(self) -> bool:
        """The arm stays where the episode left it until the person has answered."""
        if not self._terminal.present:
            raise TrgailError(
                f"Nothing publishes {names.SUCCESS}, and there is no terminal at which to ask. "
                "Run this in a terminal, or publish that topic."
            )
        answers, before = list[bool](), self.keys
        self.keys = {"y": lambda: answers.append(True), "n": lambda: answers.append(False)}
        say("Did it succeed? Type y or n, and Enter. The arm then returns to its start pose.")
        self.wait(lambda: answers)
        self.keys = before
        return answers[0]

    def wait(self, done: Callable[[], object], seconds: float = np.inf) -> bool:
        """Keep listening, to the arm and to the person, until `done` or for so long."""
        deadline = time.monotonic() + seconds
        while not done():
            if time.monotonic() > deadline:
                return False
            self._stop.check()
            if not self._spinner.serve():  # first, since a state that has come is in a hurry
                self._spinner.take(POLL_SECONDS)
            now = time.monotonic()
            self.problem = next(iter(self._senses.problems(now)), None)
            self.link.tend(now, self.problem)
            if (line := self._terminal.line()) is not None:
                self.keys.get(line, lambda: self.link.request(names.STOP))()
        return True

    def close(self) -> None:
        self.link.rest()
        if isinstance(self.link, GuardLink):
            self.link.complain("the commander has ended")

    def _prepare(self, ready: Callable[[], bool]) -> bool:
        """One try, which a fault or a stop spoils."""
        if self.link.mode == Mode.RUNNING:
            self._return_home()
            return False
        self.wait(ready)
        self._await_arm()
        offered = self._resets.service_is_ready
        if offered():
            answer = self._resets.call_async(Trigger.Request())
            # DDS can lose the answer to a client that it has only just found.
            seconds = np.inf if self.guarded else SIM_TIMEOUT
            self.wait(lambda: answer.done() or self.interruption() or not offered(), seconds)
            if not answer.done():
                self.halt(f"{names.RESET} did not answer")
                return False
            if not answer.result().success:
                self.halt(f"{names.RESET} failed: {answer.result().message}")
            self.wait(lambda: False, SETTLE_SECONDS)
        return self.link.mode == Mode.READY and not self.problem

    def _return_home(self) -> None:
        self.link.request(names.HOME)
        self.wait(lambda: self.link.mode != Mode.RUNNING, 1)
        self.wait(lambda: self.link.mode != Mode.HOMING)
        if self.link.mode == Mode.READY and not self._resets.service_is_ready():
            self.halt("the episode is over")  # hands go into the scene next

    def _await_arm(self) -> None:
        def obstacle() -> str | None:
            resets = self.guarded or self._resets.service_is_ready()
            unheard = next(iter(self._senses.problems(time.monotonic())), None)
            return unheard or self.link.obstacle or (None if resets else f"no {names.RESET}")

        told = None
        while not self.wait(lambda: not obstacle(), PATIENCE_SECONDS):
            if told != (told := obstacle()):
                say(f"Waiting: {told}.")
        self._stop.check()  # Ctrl-C disarms the guard too, which is no reason to ask for arming
        if self.link.mode == Mode.DISARMED:
            service = self._node.resolve_service_name(names.ARM)
            self._terminal.forget_typed()
            say(f"Disarmed: {self.link.reason}.")
            say(f"Set the scene and stand clear. To arm, type a and Enter, or call {service}.")
            self.wait(lambda: self.link.mode != Mode.DISARMED)
            say("Armed. The arm moves to its start pose. Enter or Ctrl-C stops it.")
        self.wait(lambda: self.link.mode != Mode.HOMING)

    def interruption(self) -> str | None:
        """Why the arm cannot be commanded now."""
        if self.link.mode in (Mode.DISARMED, Mode.HOMING):
            return self.link.reason or "the guard was sent to the start pose"
        return self.problem

    def _observe(self) -> Array:
        self._observation, self.stamp = self._senses.observation(), self._senses.joints.stamp
        missed = max((self.stamp - self._due + self._early) // self._period, 0)
        self._due += (missed + 1) * self._period
        self.periods, self.missed_periods = self.periods + missed + 1, self.missed_periods + missed
        return self._observation[None]

    def _on_success(self, message: Bool) -> None:
        self.success = message.data or (self._presses and self.success)
