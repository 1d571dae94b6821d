import numpy as np
import pytest

from arm_sim_bridge.safety.camera_check import camera_mismatches, describe_camera
from arm_sim_bridge.safety.camera_watch import CameraWatch, Frame, moment_to_act

MS = 1_000_000
PERIOD = 50 * MS
SIZE = (48, 64)


def watch_of(stamps=(), size=None, delay=0):
    watch = CameraWatch("front", "/front/image_raw", 0.3, size)
    for stamp in stamps:
        watch.take(Frame(stamp * MS, stamp), SIZE, (stamp + delay) * MS)
    return watch


def test_a_camera_that_is_silent_late_frozen_or_ahead_is_named():
    assert watch_of().problem(0) == "the camera front (/front/image_raw) is silent"
    watch = watch_of([1000])
    assert watch.problem(1299 * MS) is None
    assert "ahead of the joint states" in watch.problem(699 * MS)
    watch.take(Frame(1000 * MS, "again"), SIZE, 1301 * MS)
    assert "front (/front/image_raw) is late" in watch.problem(1301 * MS)
    watch.take(Frame(1290 * MS, None), SIZE, 1301 * MS)
    assert watch.problem(1301 * MS) is None
    watch.take(Frame(5 * MS, None), SIZE, 1302 * MS)
    assert "is late" in watch.problem(1302 * MS)
    assert "has no stamps" in watch_of([0]).problem(None)


def test_a_picture_must_have_the_size_of_the_policy_or_else_of_the_first():
    assert "gives 64×48 pixels, not 96×96" in watch_of([10], size=(96, 96)).problem(None)
    watch = watch_of([10])
    watch.take(Frame(20 * MS, None), (24, 32), 20 * MS)
    assert "gives 32×24 pixels, not 64×48" in watch.problem(20 * MS)
    assert watch.frame_at(20 * MS).message == 10


def test_a_state_gets_the_newest_picture_that_was_taken_by_then():
    watch = watch_of([100, 150, 200])
    assert [watch.frame_at(ms * MS).message for ms in (90, 149, 150, 260)] == [100, 100, 150, 200]


@pytest.mark.parametrize("delay", [2, 35, 120])
@pytest.mark.parametrize("hertz", [10, 15, 20, 25, 30, 60])
def test_steps_keep_their_rate_and_answer_at_once_a_camera_that_is_in_step(hertz, delay):
    rng = np.random.default_rng(hertz)
    stamps = 1000 + np.arange(6 * hertz) * 1000 // hertz
    arrivals = dict(zip(stamps + delay + rng.integers(0, 4, len(stamps)), stamps, strict=True))
    watch = watch_of()
    due = None
    steps = []
    for now in range(1000, 6000):
        if now in arrivals:
            watch.take(Frame(arrivals[now] * MS, now), SIZE, now * MS)
            if due is None and now > 2000:
                due = watch.usual_arrival + PERIOD
        if due and now * MS >= moment_to_act([watch], due, PERIOD):
            steps.append((now, now - watch.frame_at(now * MS).message))
            due += PERIOD
    moments, waits = np.array(steps).T
    assert np.abs(np.diff(moments) - 50).max() <= 12
    assert abs(np.diff(moments).mean() - 50) < 0.2
    if hertz % 20 == 0:
        assert waits.max() == 0


def test_check_describes_a_camera_and_finds_one_that_is_slow_or_doubled():
    watch = watch_of(range(100, 1000, 100), delay=35)
    assert describe_camera(watch) == "64×48 at 10 Hz, 35 ms late"
    assert camera_mismatches(watch, 10, publishers=1) == []
    slow, doubled = camera_mismatches(watch, 20, publishers=2)
    assert "10 Hz, and a policy acts at 20 Hz" in slow
    assert "2 publishers" in doubled
