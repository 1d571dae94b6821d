"""What the stand-in draws, what its tracker reports, and what `check` makes of such a tracker."""

import numpy as np
import pytest

from arm_core.rollouts.variation import NOMINAL, Variation
from arm_core.support.errors import InputError
from arm_sim_bridge.safety.scene_watch import TrackerWatch
from arm_sim_bridge.safety.tracker_check import (
    TrackerMeter,
    TrackerQuality,
    describe_training,
    tracker_mismatches,
)
from arm_sim_bridge.setups.standin_variation import WORST_TRACKER, standin_variation
from arm_sim_bridge.setups.task_loading import load_task
from arm_sim_bridge.sim.simulator import Simulator
from arm_sim_bridge.sim.standin_tracker import StandinTracker

RATE = 50  # Hz
EPOCH = 100  # s


class Tracked:
    """An object that moves along x, the stand-in's tracker, and those that listen to it."""

    def __init__(self, task_name, variation):
        task = load_task(task_name)
        rng = np.random.default_rng(0)
        self.layout = task.layout
        self.first = Simulator(task, 1).reset(rng)[0]
        self.tracker = StandinTracker(task.interface, variation, rng, RATE)
        self.watch = TrackerWatch("object", timeout=0.5)
        self.meter = TrackerMeter(self.watch)
        self.now = EPOCH

    def run(self, seconds, speed=0.0):
        """Returns the stamps in s, and how far the object seemed to have moved."""
        self.tracker.reset()
        self.watch.set_in_episode(False)
        began = self.now
        stamps = []
        travels = []
        for _ in range(seconds * RATE):
            self.now += 1 / RATE
            true = self.first.copy()
            true[self.layout.columns["object"].start] += speed * (self.now - began)
            sighting = self.tracker.look(round(self.now * 1e9), true)
            if sighting:
                stamp, seen = sighting
                self.watch.take(self.now, stamp, seen["object"])
                self.meter.sample()
                assert self.watch.problem(self.now) is None
                assert self.watch.clock_problem(round(self.now * 1e9), self.now) is None
                self.watch.set_in_episode(True)
                stamps.append(stamp / 1e9)
                travels.append(seen["object"][0] - self.layout.split(self.first)["object"][0])
            assert not (stamps and self.watch.is_overdue(self.now))
        return np.array(stamps), np.array(travels)


def test_by_default_it_stays_within_what_the_task_allows_and_leaves_the_goal():
    can = standin_variation(load_task("franka_can"), None)
    assert can.object_scale == (0.8, 1.2)
    assert all(can.varies(name) for name in ("object_mass", "joint_friction", "pose_delay"))
    assert not can.varies("goal_offset")

    peg_task = load_task("franka_peg")
    peg = standin_variation(peg_task, None)
    assert not peg.varies("object_scale")
    assert not peg.varies("goal_offset")
    assert peg.range_of("pose_bias")[1] <= np.max(peg_task.varied["pose_bias"])


def test_a_file_replaces_the_defaults_unless_the_task_or_the_guard_would_not_take_it(tmp_path):
    file = tmp_path / "lab.yaml"
    task = load_task("franka_peg")
    for text in ("", "\ufeff# pose_delay: 0.1\r\n\r\n", "{}"):
        file.write_text(text)
        assert standin_variation(task, file) == NOMINAL
    file.write_text("pose_delay: 0.1")
    assert standin_variation(task, file) == Variation(pose_delay=0.1)
    for text, cause in (("pose_delay: 1.5", "guard would stop"), ("object_scale: 2", "may vary")):
        file.write_text(text)
        with pytest.raises(InputError, match=f"lab.yaml.*{cause}"):
            standin_variation(task, file)


def test_a_late_pose_bears_the_stamp_of_the_moment_that_it_shows():
    tracked = Tracked("franka_push", Variation(pose_delay=0.13))
    stamps, travels = tracked.run(1, speed=0.2)
    assert stamps[-1] == pytest.approx(tracked.now - 0.13)
    assert travels[10:] == pytest.approx(0.2 * (stamps[10:] - EPOCH), abs=1e-5)


def test_the_worst_tracker_does_not_trip_the_scene_watch_and_its_stamps_only_grow():
    worst = Variation(pose_bias=0.2, **WORST_TRACKER | {"pose_delay": (0, 0.8)})
    tracked = Tracked("franka_peg", worst)
    stamps = np.concatenate([tracked.run(2)[0] for _ in range(8)])
    assert (np.diff(stamps) > 0).all()
    assert len(stamps) == pytest.approx(0.5 * 16 * RATE, rel=0.15)


def test_check_measures_a_tracker_and_names_each_way_in_which_it_is_worse_than_in_training():
    tracked = Tracked("franka_push", Variation(pose_delay=0.1, pose_noise=0.003, pose_bias=0.01))
    tracked.run(2)
    quality = tracked.meter.quality(clock_offset=0)
    assert (quality.rate, quality.delay) == pytest.approx((RATE, 0.1), rel=1e-3)
    assert quality.noise == pytest.approx(0.003, rel=0.15)

    trained = Variation(pose_delay=(0, 0.15), pose_noise=(0, 0.005), pose_dropout=(0, 0.2))
    assert tracker_mismatches("object", quality, trained, 20) == []
    poor = TrackerQuality(rate=8, delay=0.3, noise=0.01)
    noise, delay, rate = tracker_mismatches("object", poor, trained, 20)
    assert "10.0 mm of noise" in noise
    assert "300 ms late, and the policy was trained for 150 ms" in delay
    assert "8 Hz, and the policy was trained for 16 Hz or more" in rate
    assert len(tracker_mismatches("goal", poor, trained, 20)) == 1

    unvaried = tracker_mismatches("object", quality, None, 20)
    assert len(unvaried) == 2
    assert all("a perfect tracker" in text for text in (*unvaried, describe_training(None)))
