"""The learner's side of lock-step: an environment whose arms are behind topics."""

import threading
import time
from functools import partial

import numpy as np
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import JointState

from arm_core.rollouts.environment import Environment, Ready, Step, always_ready
from arm_core.rollouts.variation import Variation
from arm_core.support.arrays import Array
from arm_core.support.errors import TrgailError
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.ros import batch_topics as topics
from arm_sim_bridge.ros.quick_spin import QuickSpinner
from arm_sim_bridge.tasks.task import Task

KEEPALIVE_SECONDS = 0.25


class LockstepEnv(Environment):
    """The reward is the success topic's 0 or 1.

    Only answers with the awaited stamp are taken. The last command is repeated whenever a
    while passes without a new one, which both mends a loss and shows that this side is alive.
    """

    def __init__(
        self,
        node: Node,
        executor: SingleThreadedExecutor,
        stop: StopRequest,
        task: Task,
        arms: int,
        patience: topics.Patience = topics.NEARBY,
        variation: Variation | None = None,
    ) -> None:
        super().__init__(task.layout, arms, task.interface.lowest, task.interface.highest)
        self.task = task
        self._variation = variation
        self._steps = 0
        self._node = node
        self._stop = stop
        self._patience = patience
        self._fingerprint = self.task.fingerprint
        self._period = round(1e9 / self.task.rate)  # ns
        self._stamp = time.time_ns()  # later than any that an earlier learner used
        self._answers: dict[str, Array] = {}
        self._connected = False
        self._command = JointState()
        self._command_lock = threading.Lock()
        self._commands = node.create_publisher(JointState, topics.COMMAND, topics.QOS)
        self._names = {}
        for topic in (topics.STATE, topics.SUCCESS):
            node.create_subscription(JointState, topic, partial(self._take, topic), topics.QOS)
            self._names[topic] = node.resolve_topic_name(topic)
        self._spinner = QuickSpinner(node, executor)
        self._closing = threading.Event()
        self._repeater = threading.Thread(target=self._repeat_while_idle, daemon=True)

    def reset(self, seed: int, ready: Ready = always_ready) -> Array:
        self._steps = 0
        request = topics.reset_request(seed, self.arms, self._variation)
        observations, _ = self._exchange(request, np.empty(0))
        self._refuse_rival_publishers()
        return observations

    def step(self, actions: Array) -> Step:
        observations, success = self._exchange("", actions)
        self._steps += 1
        ended = self._steps >= self.task.horizon
        return Step(observations, success.astype(np.float32), success, ended)

    def close(self) -> None:
        self._closing.set()
        if self._repeater.is_alive():
            self._repeater.join()
        self._send(topics.FINISHED, np.empty(0))

    def _exchange(self, request: str, actions: Array) -> tuple[Array, Array]:
        """Send a command, and return the observations (arms, obs_dim) and success (arms,)."""
        self._send(request, actions)
        if self._repeater.ident is None:
            self._repeater.start()
        self._stamp += self._period
        self._answers = {}
        self._await_answers()
        state = self._answers[topics.STATE]
        success = self._answers[topics.SUCCESS]
        arms = self.arms
        width = self.layout.obs_dim
        if state.size != arms * width or not np.isfinite(state).all():
            raise TrgailError(
                f"{self._names[topics.STATE]} must hold {arms} × {width} finite values. "
                f"Run the sim node with task {self.task.name}."
            )
        achieved = success == 1
        if success.size != arms or np.count_nonzero(success) != np.count_nonzero(achieved):
            raise TrgailError(
                f"{self._names[topics.SUCCESS]} must hold a 0 or a 1 for each of the {arms} arms, "
                "in 'position'. Correct the node that publishes it."
            )
        return state.astype(np.float32).reshape(arms, width), achieved

    def _await_answers(self) -> None:
        allowed = self._patience.silence if self._connected else self._patience.start
        polls = 0
        poll_started = time.monotonic()
        while len(self._answers) < 2:
            self._stop.check()
            self._spinner.spin_once(topics.POLL_SECONDS)
            if time.monotonic() - poll_started >= topics.POLL_SECONDS:
                polls += 1
                poll_started = time.monotonic()
                if polls * topics.POLL_SECONDS >= allowed:
                    raise TrgailError(self._explain_silence(allowed))
                self._repeat()
        self._connected = True

    def _explain_silence(self, seconds: float) -> str:
        if topics.STATE in self._answers:
            topic = topics.SUCCESS
            who = "The node that judges success"
        else:
            topic = topics.STATE
            who = "The sim node"
        if not self._connected:
            return f"{who} did not answer on {self._names[topic]} in {seconds:g} s. Start it."
        return (
            f"{who} has not answered on {self._names[topic]} for {seconds:g} s, "
            "so it has died or lost the network."
        )

    def _refuse_rival_publishers(self) -> None:
        for name in self._names.values():
            if self._node.count_publishers(name) > 1:
                raise TrgailError(
                    f"More than one node publishes {name}. Give each run its own --namespace, "
                    "and your own success node its own --success-topic."
                )

    def _take(self, topic: str, message: JointState) -> None:
        if topics.stamp_of(message) == self._stamp:
            theirs = message.header.frame_id
            if topic == topics.STATE and theirs != self._fingerprint and "trgail" in theirs:
                raise TrgailError(
                    f"The sim node runs {theirs}, and the learner {self._fingerprint}. "
                    "Give both the same."
                )
            self._answers.setdefault(topic, np.frombuffer(message.position))

    def _send(self, request: str, actions: Array) -> None:
        with self._command_lock:
            self._command.header.frame_id = request
            self._commands.publish(topics.write(self._command, self._stamp, "effort", actions))

    def _repeat(self) -> None:
        with self._command_lock:
            self._commands.publish(self._command)

    def _repeat_while_idle(self) -> None:
        last_seen = -1
        while not self._closing.wait(KEEPALIVE_SECONDS):
            if self._stamp == last_seen:
                self._repeat()
            last_seen = self._stamp
