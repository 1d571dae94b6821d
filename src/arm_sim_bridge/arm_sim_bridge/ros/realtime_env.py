"""One arm in real time: the one loop that reads its state and sends its commands."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_msgs.msg import Bool, String
from std_srvs.srv import Trigger

from arm_core.datasets.bags.marks import Take
from arm_core.rollouts.environment import Environment, Ready, Step, always_ready
from arm_core.spaces.arm_interface import ArmInterface
from arm_core.spaces.fields import Field
from arm_core.spaces.layout import POSITION
from arm_core.support import topic_names as names
from arm_core.support.arrays import Array
from arm_core.support.errors import TrgailError
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.ros.camera_parameters import read_cameras
from arm_sim_bridge.ros.command_links import GuardLink, Link, SimLink
from arm_sim_bridge.ros.episode_log import EpisodeLog, Outcome
from arm_sim_bridge.ros.overruling import OVERRULE_SECONDS, Overruling
from arm_sim_bridge.ros.quick_spin import QuickSpinner
from arm_sim_bridge.ros.sensors import SIM_TIMEOUT, Sensors
from arm_sim_bridge.safety.camera_watch import moment_to_act
from arm_sim_bridge.safety.guard import REQUEST_SECONDS, Mode
from arm_sim_bridge.safety.terminal import Terminal, say

POLL_SECONDS = 0.01
SETTLE_SECONDS = 0.15  # after a reset, before its poses are expected
PATIENCE_SECONDS = 2.0  # before saying what is being waited for
LATE_PRESS_SECONDS = 1.0  # for which the arm stays where an episode has left it
REPORT_SECONDS = 0.2


class RealtimeEnv(Environment):
    """The reward is the success topic's 0 or 1. Stamps are the joint states', in ns."""

    def __init__(
        self,
        node: Node,
        executor: SingleThreadedExecutor,
        stop: StopRequest,
        interface: ArmInterface,
        horizon: int | None,
        guarded: bool,
    ) -> None:
        """An episode has `horizon` steps, or no end if that is None."""
        super().__init__(interface.layout, 1, interface.lowest, interface.highest)
        self.interface = interface
        self.guarded = guarded or not node.get_namespace().startswith("/sim/")
        self.success = False
        self.problem: str | None = None  # with what is sensed
        self.stopped: str | None = None  # why the last step was cut short
        self.stamp = 0  # of the last observation
        self.log = EpisodeLog()
        self.periods = 0
        self.missed_periods = 0
        self.is_prolonged: Callable[[], bool] = lambda: False  # beyond the horizon

        self._node = node
        self._executor = executor
        self._stop = stop
        self._horizon = horizon
        self._period = round(1e9 / interface.rate)
        # The state nearest to the due time is taken, which may be this much before it.
        self._early = min(round(0.5e9 / interface.robot.state_rate), self._period // 2)
        self._due = 0
        self._steps = 0
        self._observation = np.zeros(0, np.float32)
        self._pictures = {
            camera.name: np.zeros((1, *camera.shape), np.uint8) for camera in self.layout.cameras
        }
        self._picture_problem: str | None = None  # with those of the last observation
        self._takes_presses = False
        self._overruling: Overruling | None = None
        self._reported_at = 0.0

        self._sensors = Sensors(node, interface, self.guarded, read_cameras(node, self.layout))
        self._cameras = self._sensors.cameras.watches.values()
        self.link: Link = GuardLink(node, interface) if self.guarded else SimLink(node, interface)
        self._resets = node.create_client(Trigger, names.RESET)
        self._reports = node.create_publisher(String, names.EPISODE_STATE, 1)
        node.create_subscription(Bool, names.SUCCESS, self._on_success, 10)
        self._terminal = Terminal()
        self._keys: dict[str, Callable[[], None]] = {"a": self._arm_by_key}
        self.listen()

    @property
    def episodes(self) -> int:
        """How many have begun."""
        return self.log.episode

    @property
    def has_judge(self) -> bool:
        """Whether anything publishes success."""
        return self._node.count_publishers(self._node.resolve_topic_name(names.SUCCESS)) > 0

    @property
    def key_age(self) -> float:
        """The most seconds since the key that is being handled was typed."""
        return self._terminal.line_age

    def add_key(self, key: str, handle: Callable[[], None]) -> None:
        self._keys[key] = handle

    def listen(self, poll: Callable[[], None] | None = None) -> None:
        """While it waits, answer all of the node's present subscriptions, and call `poll`."""
        self._spinner = QuickSpinner(self._node, self._executor, service_seconds=0.02)
        self._poll = poll

    def reset(self, seed: int = 0, ready: Ready = always_ready) -> Array:
        """Wait for the arm at its start pose and for the scene, for as long as it takes."""
        self.end()
        while not self._prepare(ready):
            pass
        self.success = False
        self.log.begin(time.monotonic())
        self._report()
        return self.begin()

    def begin(self) -> Array:
        """Count the episode's time from now. `reset` does so, and whoever has waited after it."""
        self.stopped = None
        self._steps = 0
        return self.resume()

    def resume(self) -> Array:
        """Go on after `end`. The time in between holds no steps."""
        self._due = self._fall_in_with_cameras() if self._cameras else self._sensors.stamp
        self._sensors.set_in_episode(True)
        return self._observe()

    def end(self) -> None:
        """No steps follow until `begin`, and until then the scene may be rearranged."""
        self.link.rest()
        self._sensors.set_in_episode(False)

    def step(self, actions: Array) -> Step:
        self.stopped = self._act(actions[0])
        if self.stopped:
            self._end_episode(Outcome.STOPPED)
            self.halt(self.stopped)
            no_success = np.zeros(1, bool)
            rewards = np.zeros(1, np.float32)
            step = Step(self._observation[None], rewards, no_success, True, self.stopped)
            return replace(step, is_refuted=self.log.verdict is False)

        observations = self._observe()
        if (self._takes_presses or self._overruling) and self._is_out_of_time():
            self._await_last_word()
            if self.is_prolonged() and not self.interruption():
                observations = self.resume()
        if self.log.verdict is not None:
            self.success = self.log.verdict
        ended = self._is_out_of_time() or (self._takes_presses and self.success)
        if ended:
            self._sensors.set_in_episode(False)
            self._end_episode(self._outcome())
        success = np.array([self.success])
        rewards = success.astype(np.float32)
        return Step(observations, rewards, success, ended, is_refuted=self.log.verdict is False)

    def pictures(self) -> dict[str, Array]:
        return dict(self._pictures)

    def with_cameras(self, take: Take) -> Take:
        """A take of this arm, which says what was recorded. Every camera must have been heard."""
        # Sorted, since a later session may name them in another order.
        cameras = sorted(self._cameras, key=lambda camera: camera.name)
        fields = [Field.image(camera.name, *camera.size) for camera in cameras if camera.size]
        topics = {camera.name: camera.topic for camera in cameras}
        return replace(take, layout=take.layout.with_cameras(fields), camera_topics=topics)

    def close(self) -> None:
        self.end()
        self.link.report_fault("the commander has ended")

    def take_presses(self) -> None:
        """Success is then one press by a person, on the topic or a key, and ends the episode."""
        self._takes_presses = True
        self._keys["s"] = partial(self._on_success, Bool(data=True))

    def take_overrulings(self) -> None:
        """Success then comes from our success node, and a person can overrule it."""
        self._overruling = Overruling(self._node, self.log)
        self._keys["s"] = partial(self._overruling.overrule, True)
        self._keys["f"] = partial(self._overruling.overrule, False)

    def was_pressed_late(self, episode: int, seconds: float = 0.0) -> bool:
        """Whether success was pressed after that episode had ended. Waits `seconds` for it."""
        if seconds:
            self.wait(lambda: episode in self.log.late_successes, seconds)
        return episode in self.log.late_successes

    def halt(self, reason: str) -> None:
        """Have the guard stop the arm, and wait until it has."""
        self.end()
        while self.guarded and self.link.mode != Mode.DISARMED:
            self.link.report_fault(reason)
            self.wait(lambda: self.link.mode == Mode.DISARMED, 0.1)

    def ask_outcome(self) -> bool:
        """The arm stays where the episode left it until the person has answered."""
        if not self._terminal.is_present:
            raise TrgailError(
                f"Nothing publishes {names.SUCCESS}, and there is no terminal at which to ask. "
                "Run this in a terminal, or publish that topic."
            )
        answers: list[bool] = []
        usual_keys = self._keys
        self._keys = {"y": partial(answers.append, True), "n": partial(answers.append, False)}
        say("Did it succeed? Type y or n, and Enter. The arm then returns to its start pose.")
        self.wait(lambda: answers)
        self._keys = usual_keys
        return answers[0]

    def wait(self, done: Callable[[], object], seconds: float = math.inf) -> bool:
        """Keep listening, to the arm and to the person. False if `seconds` pass before `done`."""
        deadline = time.monotonic() + seconds
        while not done():
            if time.monotonic() > deadline:
                return False
            self._stop.check()
            # Chores go first, so that nothing delays the answer to a state that has come.
            if self._poll:
                self._poll()
            if time.monotonic() - self._reported_at > REPORT_SECONDS:
                self._report()
            if not self._spinner.serve():
                self._spinner.take(POLL_SECONDS)
            self.problem = self._sensor_problem()
            self.link.tend(time.monotonic(), self.problem)
            self._read_key()
        return True

    def linger(self, done: Callable[[], object], seconds: float) -> bool:
        """After Ctrl-C, only listen. False if `seconds` pass before `done`."""
        deadline = time.monotonic() + seconds
        while not done() and time.monotonic() < deadline:
            self._spinner.take(POLL_SECONDS)
        return bool(done())

    def interruption(self) -> str | None:
        """Why the arm cannot be commanded now."""
        if self.link.mode in (Mode.DISARMED, Mode.HOMING):
            return self.link.reason or "the guard was sent to the start pose"
        return self.problem

    def _act(self, action: Array) -> str | None:
        """Send a command and wait for the end of its period. Returns why not, if not."""
        if not np.isfinite(action).all():
            return "the policy gave NaN"
        if self._picture_problem:
            return self._picture_problem
        angles = self._observation[self.layout.columns[POSITION]]
        joints, gripper = self.interface.command(action, angles)
        self.link.send(self.stamp, joints, gripper, angles)
        self._steps += 1
        self.wait(lambda: self._is_step_due() or self.interruption())
        return self.interruption()

    def _is_step_due(self) -> bool:
        moment = moment_to_act(self._cameras, self._due - self._early, self._period)
        return self._sensors.stamp >= moment

    def _fall_in_with_cameras(self) -> int:
        """Wait for new pictures, so that later steps fall due as pictures come. Returns when."""
        old_stamps = [(camera, camera.stamp) for camera in self._cameras]

        def arrival() -> int:
            return max(camera.usual_arrival for camera in self._cameras)

        def has_new_pictures() -> bool:
            are_new = all(camera.stamp != stamp for camera, stamp in old_stamps)
            return are_new and self._sensors.stamp >= arrival()

        self.wait(lambda: has_new_pictures() or self.interruption(), 2 * self._period / 1e9)
        now = self._sensors.stamp
        return min(max(arrival(), now - self._period // 4), now)

    def _await_last_word(self) -> None:
        """The arm stays where the episode has left it, for a press or an overruling."""
        if self._takes_presses:
            self.wait(lambda: self.success or self.is_prolonged(), LATE_PRESS_SECONDS)
        elif self.log.verdict is None:
            judged = self.success
            outcome, other_key = ("success", "f") if judged else ("failure", "s")
            say(f"It looks like a {outcome}. To overrule that, type {other_key} and Enter now.")
            self.wait(lambda: self.log.verdict is not None or self.is_prolonged(), OVERRULE_SECONDS)
            self.success = judged

    def _is_out_of_time(self) -> bool:
        has_passed_horizon = self._horizon is not None and self._steps >= self._horizon
        return has_passed_horizon and not self.is_prolonged()

    def _outcome(self) -> Outcome:
        if self.success:
            return Outcome.SUCCESS
        return Outcome.FAILURE if self._takes_presses or self.has_judge else Outcome.UNJUDGED

    def _end_episode(self, outcome: Outcome) -> None:
        self.log.end(outcome)
        self._report()

    def _report(self) -> None:
        self._reported_at = time.monotonic()
        self._reports.publish(String(data=self.log.to_json(self._reported_at, self._steps)))

    def _observe(self) -> Array:
        self._observation = self._sensors.observation()
        self.stamp = self._sensors.stamp
        self._look()
        missed = max((self.stamp - self._due + self._early) // self._period, 0)
        self._due += (missed + 1) * self._period
        self.periods += missed + 1
        self.missed_periods += missed
        return self._observation[None]

    def _look(self) -> None:
        """A damaged picture leaves the one before, and no action on that is sent."""
        self._picture_problem = None
        cameras = self._sensors.cameras
        for camera in self.layout.cameras:
            picture = cameras.picture(camera.name, self.stamp)
            if picture is None:
                self._picture_problem = cameras.watches[camera.name].problem(None)
            else:
                self._pictures[camera.name] = picture[None, ..., : camera.shape[-1]]

    def _prepare(self, ready: Ready) -> bool:
        """One try to get ready for an episode. A fault or a stop spoils it."""
        if self.link.mode == Mode.RUNNING:
            self._return_home()
            return False
        self.wait(ready)
        self._await_arm()
        if self._resets.service_is_ready() and not self._reset_scene():
            return False
        return self.link.mode == Mode.READY and not self.problem

    def _return_home(self) -> None:
        self.link.request(names.HOME)
        self.wait(lambda: self.link.mode != Mode.RUNNING, 1)
        self.wait(lambda: self.link.mode != Mode.HOMING)
        if self.link.mode == Mode.READY and not self._resets.service_is_ready():
            self.halt("the episode is over")  # A person's hands go into the scene next.

    def _await_arm(self) -> None:
        told = None
        while not self.wait(lambda: not self._obstacle(), PATIENCE_SECONDS):
            obstacle = self._obstacle()
            if obstacle and obstacle != told:
                say(f"Waiting: {obstacle}.")
                told = obstacle
        self._stop.check()  # Ctrl-C disarms the guard too, which is no reason to ask for arming.
        if self.link.mode == Mode.DISARMED:
            service = self._node.resolve_service_name(names.ARM)
            self._terminal.forget_typed()
            say(f"Disarmed: {self.link.reason}.")
            say(f"Set the scene and stand clear. To arm, type a and Enter, or call {service}.")
            self.wait(lambda: self.link.mode != Mode.DISARMED)
            say("Armed. The arm moves to its start pose. Enter or Ctrl-C stops it.")
        self.wait(lambda: self.link.mode != Mode.HOMING)

    def _reset_scene(self) -> bool:
        """Call the reset service, and wait until the poses show the new scene."""
        is_offered = self._resets.service_is_ready
        answer = self._resets.call_async(Trigger.Request())
        # DDS can lose the answer to a client that it has only just found.
        seconds = math.inf if self.guarded else SIM_TIMEOUT
        self.wait(lambda: answer.done() or self.interruption() or not is_offered(), seconds)
        if not answer.done():
            self.halt(f"{names.RESET} did not answer")
            return False
        if not answer.result().success:
            self.halt(f"{names.RESET} failed: {answer.result().message}")

        # A slow tracker would otherwise show the reset as a jump within the episode.
        reset_stamp = self._sensors.stamp
        self.wait(lambda: False, SETTLE_SECONDS)
        has_new_poses = partial(self._sensors.has_poses_since, time.monotonic(), reset_stamp)
        self.wait(lambda: has_new_poses() or self.interruption())
        return True

    def _obstacle(self) -> str | None:
        """Why an episode cannot begin, even once the guard is armed."""
        obstacle = self._sensor_problem() or self.link.obstacle
        if obstacle is None and not self.guarded and not self._resets.service_is_ready():
            return f"no {names.RESET}"
        return obstacle

    def _sensor_problem(self) -> str | None:
        problems = self._sensors.problems(time.monotonic())
        if problems:
            return problems[0]
        return self._overruling.problem(time.monotonic()) if self._overruling else None

    def _read_key(self) -> None:
        """Any line that means nothing else is a stop."""
        line = self._terminal.read_line()
        if line in self._keys:
            self._keys[line]()
        elif line is not None:
            self.link.request(names.STOP)

    def _arm_by_key(self) -> None:
        if self.key_age > REQUEST_SECONDS:
            say("Not armed: that was typed while this node was not listening. Type it again.")
        else:
            self.link.request(names.ARM)

    def _on_success(self, message: Bool) -> None:
        if not self._takes_presses:
            self.success = message.data
        elif message.data:
            self._take_press()

    def _take_press(self) -> None:
        late_before = len(self.log.late_successes)
        if self.log.press(time.monotonic()):
            self.success = True
        elif len(self.log.late_successes) > late_before:
            say(f"That press counts for episode {max(self.log.late_successes)}.")
        self._report()
