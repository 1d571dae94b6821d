"""The guard's rules on a made-up clock. The faults are also tested with real processes."""

import numpy as np
import pytest

from arm_core.robot.profile_files import load_robot
from arm_sim_bridge.safety.gripper_relay import GripperRelay
from arm_sim_bridge.safety.guard import Guard, Mode
from arm_sim_bridge.safety.state_watch import StateWatch

FR3 = load_robot("fr3")


class Bench:
    """An arm that is at once wherever it is sent."""

    def __init__(self, offset=0.0):
        self.now, self.angles, self.obeys, self.sent = 100.0, FR3.start + offset, True, []
        self.watch = StateWatch(FR3.safety, "states")
        self.guard = Guard(FR3, 20, self.watch, self.move, None)
        self.run(0.1)

    def move(self, target, seconds):
        self.sent.append((target, seconds))
        self.angles = target if self.obeys else self.angles

    def run(self, seconds, delta=None):
        for tick in range(round(seconds * 100)):
            self.now += 0.01
            self.watch.take(self.now, self.now, self.now)
            self.guard.angles = self.angles
            self.guard.hear(self.now, "policy")
            self.guard.advance(self.now)
            if delta is not None and tick % 5 == 0:
                self.guard.command(self.now, self.now, self.angles + delta, None)
        return self

    def armed(self):
        assert self.guard.arm(self.now) is None
        return self.run(0.5)


def test_nothing_is_sent_before_arming():
    assert Bench(offset=0.1).run(1, delta=0.05).sent == []


def test_it_goes_slowly_to_the_start_pose_and_takes_no_command_on_the_way():
    bench = Bench(offset=0.3)
    path = [bench.angles]
    bench.guard.arm(bench.now)
    assert bench.run(0.5, delta=0.1).guard.mode == Mode.HOMING
    assert bench.run(1).guard.mode == Mode.READY
    path += [target for target, _ in bench.sent]
    assert np.abs(np.diff(path, axis=0)).max() <= 0.4 * 0.05 + 1e-9
    assert bench.angles == pytest.approx(FR3.start)


def test_a_flood_of_commands_goes_no_faster():
    bench = Bench().armed()
    for _ in range(100):
        bench.guard.command(bench.now, bench.now, FR3.start + 1, None)
    assert bench.sent[-1][0][0] == pytest.approx(0.5 * 2.62 * 0.05)


def test_an_arm_that_does_not_follow_stops_it():
    bench = Bench().armed()
    bench.obeys = False  # as after a collision reflex, while states still flow
    assert "does not follow" in bench.run(0.7, delta=0.04).guard.reason
    bench.obeys, sent = True, len(bench.sent)
    assert len(bench.run(1, delta=0.04).sent) == sent


def test_an_arm_that_something_else_moves_stops_it():
    bench = Bench().armed()
    bench.angles = bench.angles + 0.3
    assert "something else moves it" in bench.run(0.02).guard.reason


def test_a_command_that_answers_an_old_state_is_not_sent():
    bench = Bench().armed()
    bench.guard.command(bench.now, bench.now - 1, FR3.start + 0.05, None)
    assert bench.guard.mode == Mode.DISARMED
    assert bench.angles == pytest.approx(FR3.start)


def test_it_cannot_be_armed_during_a_fault():
    bench = Bench()
    bench.guard.fault(bench.now, "the light curtain is broken")
    assert bench.guard.arm(bench.now) == "the light curtain is broken"
    assert "has stopped" in bench.guard.arm(bench.now + 1)


def test_the_relay_sends_one_goal_at_a_time_and_none_that_is_stale():
    goals = []
    relay = GripperRelay(FR3.gripper, goals.append)
    for now, value in enumerate([0.9, 1, float("nan"), 0.2]):
        relay.want(now, value)
    assert goals == [0]
    relay.finish(3.1, accepted=True)
    assert goals == [0, 0.039]
    relay.want(4, 1)
    relay.finish(5, accepted=True)  # by now the guard has stopped sending
    relay.want(6, 0)
    assert goals == [0, 0.039]
    relay.want(7, 1)
    relay.finish(7, accepted=False)
    relay.want(8, 1)
    assert goals == [0, 0.039, 0, 0]
