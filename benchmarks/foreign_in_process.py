"""The foreign arm behind the guard's and the gripper relay's own classes, on a simulated clock."""

import numpy as np
from foreign_arm import STATE_HZ

from arm_core.rollouts.environment import Environment, Step, always_ready
from arm_core.spaces.layout import POSITION
from arm_sim_bridge.safety.gripper_relay import GripperRelay
from arm_sim_bridge.safety.guard import Guard, Mode
from arm_sim_bridge.safety.state_watch import Reading


class GuardedForeignArm(Environment):
    """Each command comes `delay` seconds late. There are no topics, and so no jitter or loss."""

    def __init__(self, setup, arm, delay):
        interface = setup.interface
        super().__init__(setup.layout, 1, interface.lowest, interface.highest)
        self.stops = []  # the guard's reasons
        self._setup = setup
        self._arm = arm
        self._late_states = round(delay * STATE_HZ)

    def reset(self, seed, ready=always_ready):
        """The arm is put at its start pose, where the guard is armed and lets it settle."""
        setup = self._setup
        arm = self._arm
        arm.restart()
        arm.place_object(np.random.default_rng(seed))
        self._goal = None
        self._relay = GripperRelay(setup.robot.gripper, self._start_goal)
        grip = self._grip if setup.interface.has_gripper else None
        self._guard = Guard(setup.robot, setup.layout.rate, "joint states", arm.move, grip)
        while self._guard.obstacle(arm.now):
            self._advance()
        self._guard.request_arming(arm.now, age=0)
        while self._guard.mode == Mode.HOMING:
            self._advance()
        if self._guard.mode != Mode.READY:
            raise RuntimeError(f"The guard is not ready: {self._guard.reason}.")
        self._steps = 0
        return self._observe()

    def step(self, actions):
        interface = self._setup.interface
        target, gripper = interface.command(actions[0], self._measured[POSITION])
        answered_stamp = self._stamp
        for _ in range(self._late_states):
            self._advance()
        gripper = None if gripper is None else float(gripper)
        self._guard.command(self._arm.now, answered_stamp, target, gripper)
        for _ in range(round(STATE_HZ / interface.rate) - self._late_states):
            self._advance()
        self._steps += 1

        stopped = self._guard.reason if self._guard.mode == Mode.DISARMED else None
        if stopped:
            self.stops.append(stopped)
        success = np.array([not stopped and self._arm.succeeds(self._measured)])
        ended = bool(stopped) or self._steps == self._setup.task.horizon
        return Step(self._observe(), success.astype(np.float32), success, ended, stopped)

    def _observe(self):
        return self._setup.interface.observe(self._measured)[None]

    def _advance(self):
        arm = self._arm
        arm.advance()
        self._measured = arm.measure()
        self._stamp = round(arm.now * 1e9)
        angles = self._measured[POSITION]
        self._guard.take_state(arm.now, Reading(self._stamp, angles, angles.tobytes()))
        self._guard.hear_commander(arm.now, "policy")
        self._guard.advance(arm.now)
        if self._goal and arm.fingers_have_stalled:
            goal = self._goal
            self._goal = None
            self._relay.finish(arm.now, goal, is_done=True)

    def _grip(self, value):
        self._relay.want(self._arm.now, value)

    def _start_goal(self, goal):
        self._goal = goal
        self._relay.accept(goal)
        self._arm.move_fingers(goal.fields["command.position"])
