"""The guard's rules on a made-up clock. The faults are also tested with real processes."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arm_core.robot.contact import Table
from arm_core.robot.limits import Limiter, Ramp
from arm_core.robot.profile_files import load_robot
from arm_core.spaces.arm_interface import unwrap
from arm_core.support.lookup import HARDWARE_NAMES
from arm_sim_bridge.safety.contact_watch import ContactWatch
from arm_sim_bridge.safety.driver_description import mock_problem
from arm_sim_bridge.safety.guard import Guard, Mode
from arm_sim_bridge.safety.state_watch import Reading

FR3, IIWA, GEN3 = map(load_robot, ("fr3", "iiwa", "gen3"))
TICK = 0.01  # s
PERIOD = 0.05  # s
FIRST_JOINT = np.eye(7)[0]


def truth(angles):
    return angles


def silence(angles):
    return None


def zeros(angles):
    return np.zeros(7)


def off_by(error):
    return lambda angles: angles + error


class Bench:
    """An arm that follows its controller wherever it is sent, and a sensor that can be spoilt."""

    def __init__(self, robot=FR3, offset=0.0, sensor=truth, force=None):
        """`force` gives the N that a contact topic reads at some angles, or None for silence."""
        self.robot = robot
        self.now = 100.0
        self.clock_offset = 0.0
        self.angles = robot.start + offset
        self.ramp = Ramp(self.angles)
        self.obeys = True
        self.sensor = sensor
        self.reading = self.angles
        self.has_page = False
        self.sent = []
        self.largest_step = 0.0  # from where the arm really was
        self.force = force
        self.contact = ContactWatch(robot, "wrench") if force else None
        self.jitters = True
        self.guard = Guard(robot, 1 / PERIOD, "states", self.move, None, self.contact)
        self.run(0.3)

    @property
    def stamp(self):
        return round((self.now + self.clock_offset) * 1e9)

    def move(self, target, seconds):
        self.sent.append(target)
        self.largest_step = max(self.largest_step, np.abs(target - self.angles).max())
        self.ramp.aim(target, self.now, seconds)

    def tick(self):
        self.now += TICK
        if self.obeys:
            self.angles, _ = self.ramp.sample(self.now)
        measured = self.sensor(self.angles)
        if measured is not None:
            self.reading = unwrap(self.robot, measured)
            # The other values of a state jitter, even when its angles are wrong.
            content = b"%f" % self.now if self.jitters else self.reading.tobytes()
            self.guard.take_state(self.now, Reading(self.stamp, self.reading, content))
        if self.force and self.force(self.angles) is not None:
            self.contact.take(self.now, self.stamp, np.r_[self.force(self.angles), np.zeros(5)])
        self.guard.hear_commander(self.now, "policy")
        if self.has_page:
            self.guard.hear_page(self.now)
        self.guard.advance(self.now)

    def run(self, seconds, delta=None):
        """With a `delta`, a policy asks for that much from each reading."""
        for tick in range(round(seconds / TICK)):
            self.tick()
            if delta is not None and tick % round(PERIOD / TICK) == 0:
                self.guard.command(self.now, self.stamp, self.reading + delta, None)
        return self

    def guide(self, change, seconds):
        """By hand."""
        self.ramp.aim(self.angles + change, self.now, seconds)
        return self.run(seconds + TICK)

    def ask_to_arm(self, age=0.0):
        return self.guard.request_arming(self.now, age)

    def armed(self, seconds=0.5):
        assert self.ask_to_arm() is None
        return self.run(seconds)

    def in_mode(self, mode):
        if mode == Mode.HOMING:
            self.guide(0.4 * FIRST_JOINT, 0.5)
        if mode != Mode.DISARMED:
            self.armed()
        if mode == Mode.RUNNING:
            self.run(0.3, delta=0.01 * FIRST_JOINT)
        assert self.guard.mode == mode
        return self


def test_nothing_is_sent_before_arming():
    assert Bench(offset=0.1).run(1, delta=0.05).sent == []


def test_it_goes_slowly_to_the_start_pose_and_takes_no_command_on_the_way():
    bench = Bench(offset=0.3)
    first = bench.angles
    assert bench.armed(0).run(0.5, delta=0.1).guard.mode == Mode.HOMING
    assert bench.run(1).guard.mode == Mode.READY
    assert np.abs(np.diff([first, *bench.sent], axis=0)).max() <= 0.4 * PERIOD + 1e-9
    assert bench.angles == pytest.approx(FR3.start)


def test_a_flood_of_commands_goes_no_faster():
    bench = Bench().armed()
    for _ in range(100):
        bench.guard.command(bench.now, bench.stamp, FR3.start + 1, None)
    assert bench.sent[-1][0] == pytest.approx(0.5 * 2.62 * PERIOD)


def test_a_blocked_arm_stops_it_and_is_no_longer_pushed():
    bench = Bench().armed()
    bench.obeys = False  # As after a collision reflex, while states still flow.
    assert "does not follow" in bench.run(0.7, delta=0.04).guard.reason
    assert bench.sent[-1] == pytest.approx(bench.angles)
    bench.obeys = True
    sent = len(bench.sent)
    assert len(bench.run(1, delta=0.04).sent) == sent


def test_an_arm_that_something_else_moves_stops_it():
    bench = Bench().armed().guide(0.3, 0.3)
    assert "something else moves it" in bench.guard.reason
    assert bench.sent == []


def test_a_command_that_answers_an_old_state_is_not_sent():
    bench = Bench().armed()
    bench.guard.command(bench.now, bench.stamp - 10**9, FR3.start + 0.05, None)
    assert "answers an old state" in bench.guard.reason
    assert bench.sent == []


def test_it_cannot_be_armed_during_a_fault():
    bench = Bench()
    bench.guard.fault(bench.now, "the light curtain is broken")
    assert bench.ask_to_arm() == "the light curtain is broken"
    assert "has stopped" in bench.guard.request_arming(bench.now + 1, 0)


@pytest.mark.parametrize("mode", Mode)
@pytest.mark.parametrize("seconds", [TICK, 2])
@pytest.mark.parametrize("wrong", [zeros, off_by(0.08 * FIRST_JOINT), off_by(-1), off_by(1e30)])
def test_a_wrong_state_moves_nothing_and_the_arm_can_be_armed_after_it(mode, seconds, wrong):
    bench = Bench(IIWA).in_mode(mode)  # Zeros are within this arm's limits.
    sent = len(bench.sent)
    bench.sensor = wrong
    bench.run(seconds, delta=0.01)
    assert "jumped by" in bench.ask_to_arm()
    bench.guard.request_stop(bench.now, 0)
    bench.sensor = truth
    bench.run(0.3, delta=0.01)
    assert bench.guard.mode == Mode.DISARMED
    assert len(bench.sent) == sent
    assert bench.armed(1.5).guard.mode == Mode.READY


def test_silence_does_not_make_a_lasting_wrong_state_right():
    bench = Bench().armed()
    for sensor in (off_by(0.5), silence, off_by(0.5)):
        bench.sensor = sensor
        bench.run(2)
    assert "jumped by 0.5 rad" in bench.ask_to_arm()


@pytest.mark.parametrize("drift", [0.05, 0.15, 0.3, -0.3])
def test_a_stop_does_not_follow_a_reading_that_has_drifted(drift):
    bench = Bench(offset=0.1).armed(1)
    for error in np.linspace(0, drift, 30):
        bench.sensor = off_by(error * FIRST_JOINT)
        bench.tick()
    bench.guard.stop(bench.now, "the guard is shutting down")
    assert bench.run(0.5).angles == pytest.approx(FR3.start)
    bench.sensor = truth
    assert bench.run(0.3).ask_to_arm() is None


def test_a_restarted_driver_may_show_the_arm_elsewhere_but_not_at_zeros():
    bench = Bench(IIWA).armed()
    bench.sensor = silence
    bench.guide(0.8 * FIRST_JOINT, 3)
    bench.clock_offset = -100
    bench.sensor = zeros
    assert "jumped by" in bench.run(1).ask_to_arm()
    bench.sensor = truth
    assert bench.run(0.3).armed(3).guard.mode == Mode.READY
    assert bench.largest_step < 0.05


def test_a_driver_that_begins_with_an_impossible_pose_is_not_believed():
    bench = Bench(sensor=zeros).run(1)
    assert "fr3_joint6 at 0 rad, far outside its limits" in bench.ask_to_arm()
    bench.sensor = truth
    assert bench.run(0.3).ask_to_arm() is None


def test_an_arm_past_a_limit_is_led_back_by_arming_and_never_by_a_stop():
    bench = Bench().guide(2.85 * FIRST_JOINT, 2)
    bench.armed(0).guard.request_stop(bench.now, 0)
    assert bench.run(0.1).sent == []
    assert bench.armed(10).guard.mode == Mode.READY
    assert bench.largest_step < 0.05


def test_an_endless_joint_can_be_guided_through_its_wrap():
    bench = Bench(GEN3).guide(2 * np.pi * FIRST_JOINT, 6)
    assert bench.run(0.3).ask_to_arm() is None


def test_old_requests_lapse_but_an_old_stop_stops():
    bench = Bench()
    assert "5.0 s old and has lapsed" in bench.ask_to_arm(age=5)
    bench.in_mode(Mode.RUNNING)
    assert "has lapsed" in bench.guard.request_homing(bench.now, 5)
    assert bench.guard.mode == Mode.RUNNING
    bench.guard.request_stop(bench.now, 5)
    assert "a stop was asked for after" in bench.run(0.1).ask_to_arm(age=0.2)
    assert bench.guard.mode == Mode.DISARMED


def test_a_guard_that_has_just_woken_is_not_armed_even_by_a_request_of_unknown_age():
    bench = Bench()
    bench.now += 5
    assert "has only just begun" in bench.run(0.1).ask_to_arm(age=0)


def test_a_driver_that_catches_up_after_a_short_gap_is_no_fault():
    bench = Bench().armed()
    bench.now += 0.2
    bench.clock_offset += 0.15
    assert bench.run(0.1).guard.mode == Mode.READY


def test_a_page_that_falls_silent_stops_it_within_the_time_out():
    bench = Bench()
    bench.has_page = True
    bench.in_mode(Mode.RUNNING)
    bench.has_page = False
    assert "page's node is silent" in bench.run(FR3.safety.timeout + TICK, delta=0).guard.reason
    assert "page's node is silent" in bench.ask_to_arm()


def wall(at, side=1, offset=0.0):
    """In the first joint's way, with 1 N for each mrad."""
    return lambda angles: offset + 1000 * max(side * (angles[0] - at), 0)


@pytest.mark.parametrize("offset", [0, 30, -30])
def test_pressing_stops_it_whatever_the_sensors_offset_and_arming_frees_it(offset):
    bench = Bench(IIWA, force=wall(0.1, offset=offset)).armed()
    bench.run(3, delta=0.005 * FIRST_JOINT)
    assert "presses on something: wrench reads 4" in bench.guard.reason
    assert bench.angles[0] == pytest.approx(0.143, abs=0.003)
    assert bench.armed(1).guard.mode == Mode.READY


def test_a_way_home_that_presses_harder_stops_it_however_often_it_is_armed():
    bench = Bench(IIWA, offset=0.5 * FIRST_JOINT, force=wall(0.4, side=-1))
    for _ in range(5):
        bench.ask_to_arm()
        bench.run(1)
    assert "Guide the arm free" in bench.ask_to_arm()
    assert bench.angles[0] > 0.31
    bench.force = wall(9)
    assert bench.run(0.2).armed(2).guard.mode == Mode.READY


def test_an_arm_that_is_pressed_at_its_start_pose_does_not_take_that_for_zero():
    bench = Bench(force=lambda _: 55).armed()
    assert "reads 55.0 N (limit 40) at rest" in bench.guard.reason
    assert bench.run(0.3, delta=0.01).sent == []


@pytest.mark.parametrize(
    ("value", "cause"), [(None, "is stale"), (np.nan, "holds NaN"), (1e308, "holds NaN")]
)
def test_a_silent_or_spoilt_contact_topic_is_a_fault_until_it_is_sound(value, cause):
    bench = Bench(force=wall(9)).in_mode(Mode.RUNNING)
    bench.force = lambda _: value
    assert f"wrench {cause}" in bench.run(0.3, delta=0).guard.reason
    assert cause in bench.ask_to_arm()
    bench.force = wall(9)
    assert bench.run(0.1).armed(1).guard.mode == Mode.READY


def test_the_fr3_may_tap_but_neither_press_nor_hammer():
    def knock(bench, seconds):
        for force, duration in ((150, seconds), (0, 0.15)):
            bench.force = lambda _, force=force: force
            bench.run(duration)
        return bench.guard.mode

    bench = Bench(force=wall(9)).armed()
    assert [knock(bench, 0.1), knock(bench, 0.1)] == [Mode.READY, Mode.DISARMED]
    assert knock(Bench(force=wall(9)).armed(), 0.22) == Mode.DISARMED


def test_the_way_home_stays_above_the_table():
    robot = replace(FR3, table=Table(height=0.3))
    limiter = Limiter(robot, PERIOD)
    away = np.array([-1.6, 0.7, 1.8, -2.4, -1.7, 0.7, 0.8]) - FR3.start
    assert limiter.outside(FR3.start + away) == 0
    assert limiter.outside(FR3.start + away / 2) > 0.02
    bench = Bench(robot, offset=away).armed(7)
    assert bench.guard.mode == Mode.READY
    assert limiter.violations(np.array(bench.sent))[:, 1:].max() < 1e-3


@pytest.mark.parametrize("name", HARDWARE_NAMES)
def test_mock_hardware_is_led_to_its_start_pose_and_a_real_driver_is_called_frozen(name):
    mock = load_robot(f"{name}_mock")
    # Only the Frankas' descriptions start mock hardware anywhere but at zeros.
    offset = 0.1 if name in ("fr3", "panda") else -mock.start
    benches = [Bench(robot, offset) for robot in (mock, load_robot(name))]
    for bench in benches:
        bench.jitters = False
        bench.run(0.3)
    assert benches[0].armed(12).guard.mode == Mode.READY
    assert "is frozen" in benches[1].ask_to_arm()


def test_a_mock_profile_is_refused_on_a_real_driver():
    urdf = "<robot><ros2_control><hardware><plugin>{}</plugin></hardware></ros2_control></robot>"
    assert mock_problem(urdf.format("mock_components/GenericSystem")) is None
    assert mock_problem(urdf.format("gz_ros2_control/GazeboSimSystem")) is None
    assert "runs kortex_driver/Kortex" in mock_problem(urdf.format("kortex_driver/Kortex"))


def joint_changes(least, most):
    def change(joint, size, sign):
        return sign * size * np.eye(7)[joint]

    return st.builds(change, st.integers(0, 6), st.floats(least, most), st.sampled_from([-1, 1]))


SECONDS = st.sampled_from([TICK, 0.05, 0.3, 0.6])
EVENTS = st.one_of(
    st.tuples(st.just("arm"), SECONDS, st.sampled_from([0, 0, 0, 3])),
    st.tuples(st.just("command"), SECONDS, joint_changes(0, 2)),
    st.tuples(st.sampled_from(["home", "stop", "block", "freeze", "zeros"]), SECONDS, st.none()),
    st.tuples(st.sampled_from(["clock", "silence"]), SECONDS, st.sampled_from([-50, 50])),
    st.tuples(st.just("guide"), SECONDS, joint_changes(0, 1)),
    st.tuples(st.just("jump"), SECONDS, joint_changes(0.2, 7)),
    st.tuples(st.just("drift"), SECONDS, joint_changes(0, 1)),
)


def play(bench, event, seconds, value):
    guard = bench.guard
    if event == "arm":
        bench.ask_to_arm(age=value)
        bench.run(seconds)
    elif event == "command":
        bench.run(seconds, delta=value)
    elif event == "home":
        guard.request_homing(bench.now, 0)
    elif event == "stop":
        guard.request_stop(bench.now, 0)
    elif event == "block":
        bench.obeys = False
        bench.run(seconds, delta=0.05)
        bench.ramp = Ramp(bench.angles)
        bench.obeys = True
    elif event == "freeze":
        bench.now += seconds
    elif event == "clock":
        bench.clock_offset += value
    elif event == "guide" and guard.mode == Mode.DISARMED:
        bench.guide(value * seconds, seconds)
    elif event == "drift":
        for moment in np.arange(0, seconds, TICK):
            bench.sensor = off_by(value * moment)
            bench.run(TICK)
        guard.request_stop(bench.now, 0)
    elif event in ("jump", "zeros", "silence"):
        # Right after a gap, no guard can tell a wrong pose from a true one.
        bench.run(0.25)
        bench.sensor = {"jump": off_by(value), "zeros": zeros, "silence": silence}[event]
        bench.run(seconds, delta=0.01).ask_to_arm()
        bench.run(0.1, delta=0.01)
    bench.sensor = truth


@settings(max_examples=120)
@given(
    st.sampled_from([FR3, IIWA, GEN3]),
    st.booleans(),
    st.lists(EVENTS, min_size=4, max_size=12),
)
def test_whatever_happens_each_target_is_within_a_step_and_a_stop_leads_nowhere_new(
    robot, jitters, events
):
    robot = replace(robot, state_rate=100, safety=replace(robot.safety, states_jitter=jitters))
    bench = Bench(robot).armed()
    asked = [bench.angles]

    def move(target, seconds):
        if bench.guard.mode == Mode.DISARMED:
            assert (np.min(asked, axis=0) <= target).all()
            assert (target <= np.max(asked, axis=0)).all()
        asked.extend([bench.angles, target])
        bench.move(target, seconds)

    bench.guard._move = move
    for event in events:
        play(bench, *event)
    # A wrong reading that lies within one tick's reach passes for the truth.
    assert bench.largest_step <= robot.safety.max_step + 0.02
