import numpy as np

from arm_core.spaces.gripping import is_gripping, is_gripping_in_demo


def stroke(stop):
    """Fingers that rest, close until `stop`, hold, and open again, at 20 Hz."""
    closing = np.minimum(0.06 * np.arange(20), stop)
    return np.r_[np.zeros(3), closing, closing[::-1]]


def test_fingers_grip_once_they_have_stopped_short_of_shut():
    gripping = is_gripping(stroke(0.36), rate=20)
    assert np.flatnonzero(gripping).tolist() == list(range(11, 37))
    assert not is_gripping(stroke(1.0), rate=20).any()


def test_a_report_that_is_repeated_once_is_no_grip():
    at_15_hz = 0.08 * np.floor(np.arange(14) * 15 / 20)
    assert not is_gripping(at_15_hz, rate=20).any()


def test_in_a_demo_the_grip_begins_just_before_the_fingers_stop():
    gripping = is_gripping_in_demo(stroke(0.36), rate=20)
    assert np.flatnonzero(gripping).tolist() == list(range(8, 37))
