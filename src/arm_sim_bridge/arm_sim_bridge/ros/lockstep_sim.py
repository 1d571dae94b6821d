"""The simulator's side of lock-step: one step of every arm for each new command."""

import numpy as np
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import JointState

from arm_core.rollouts.variation import Variation
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError, TrgailError
from arm_core.support.stopping import StopRequest
from arm_sim_bridge.ros import batch_topics as topics
from arm_sim_bridge.ros.quick_spin import QuickSpinner
from arm_sim_bridge.sim.simulator import Simulator
from arm_sim_bridge.tasks.task import Task


class LockstepSim:
    def __init__(self, node: Node, task: Task, patience: topics.Patience) -> None:
        self._node = node
        self._task = task
        self._silence = patience.silence
        self._period = round(1e9 / task.rate)  # ns
        self._simulator: Simulator | None = None
        self._variation: Variation | None = None
        self._stamp = -1  # of the present state
        self._state = JointState()
        self._success = JointState()
        self._state.header.frame_id = task.fingerprint
        self._silent_polls = 0
        self._finished = False
        self._states = node.create_publisher(JointState, topics.STATE, topics.QOS)
        self._successes = node.create_publisher(JointState, topics.SUCCESS, topics.QOS)
        node.create_subscription(JointState, topics.COMMAND, self._on_command, topics.QOS)

    def serve(self, executor: SingleThreadedExecutor, stop: StopRequest) -> None:
        """Answer commands until the learner finishes, or falls silent once it has begun."""
        spinner = QuickSpinner(self._node, executor)
        while not (self._finished or stop.requested):
            if self._simulator is not None:
                self._silent_polls += 1
            spinner.spin_once(topics.POLL_SECONDS)
            if self._silent_polls * topics.POLL_SECONDS > self._silence:
                raise TrgailError(
                    f"The learner has sent nothing on {topics.COMMAND} for {self._silence:g} s, "
                    "so it has died or lost the network. Stopping."
                )

    def _on_command(self, command: JointState) -> None:
        self._silent_polls = 0
        stamp = topics.stamp_of(command)
        request = command.header.frame_id
        try:
            reset = topics.parse_reset(request) if request else None
            if request == topics.FINISHED:
                self._finished = True
            elif stamp + self._period == self._stamp:
                self._publish()  # A repeat: the answer was lost, or is on its way.
            elif stamp >= self._stamp and reset:
                self._advance(stamp, self._reset(*reset))
            elif stamp == self._stamp and self._simulator:
                self._advance(stamp, self._step(self._simulator, np.frombuffer(command.effort)))
        except InputError as error:
            self._node.get_logger().error(f"Command ignored. {error}", throttle_duration_sec=1)

    def _reset(self, seed: int, arms: int, variation: Variation | None) -> Array:
        if self._simulator is None or (self._simulator.arms, self._variation) != (arms, variation):
            self._simulator = Simulator(self._task, arms, variation=variation)
            self._variation = variation
        return self._simulator.reset(np.random.default_rng(seed))

    def _step(self, simulator: Simulator, actions: Array) -> Array:
        if actions.size % simulator.arms == 0:
            actions = actions.reshape(simulator.arms, -1)
        return simulator.step(actions)  # It refuses any other shape.

    def _advance(self, command_stamp: int, observations: Array) -> None:
        self._stamp = command_stamp + self._period
        success = self._task.success(self._task.layout.split(observations))
        topics.write(self._state, self._stamp, "position", observations)
        topics.write(self._success, self._stamp, "position", success)
        self._publish()

    def _publish(self) -> None:
        self._states.publish(self._state)
        self._successes.publish(self._success)
