"""Measure a tracker, and compare it with what a policy was trained for, for `trgail check`."""

from dataclasses import dataclass

import numpy as np

from arm_core.rollouts.variation import NOMINAL, Variation
from arm_core.support.arrays import Array
from arm_sim_bridge.safety.scene_watch import TopicWatch

LEAST_POSES = 3
FIXED_POSE = "goal"  # It stands still, so its rate and its delay do not matter.

# For what a short measurement cannot tell apart, and a policy does not notice.
TOLERANCE = 1.2
LEAST_NOISE = 0.0006  # m
LEAST_DELAY = 0.025  # s


@dataclass(frozen=True)
class TrackerQuality:
    rate: float  # Hz
    delay: float | None  # s behind the joint states. None if its poses have no stamps.
    noise: float  # m, the standard deviation on each axis

    def __str__(self) -> str:
        delay = "no stamps to show its delay"
        if self.delay is not None:
            delay = f"{round(1e3 * self.delay):,} ms late"
        return f"{self.rate:.0f} Hz, {delay}, {1e3 * self.noise:.1f} mm of noise"


class TrackerMeter:
    """Of a pose that stands still. Whatever moves it counts as noise."""

    def __init__(self, watch: TopicWatch) -> None:
        self._watch = watch
        self._arrivals: list[float] = []
        self._stamps: list[int] = []
        self._positions: list[Array] = []

    def sample(self) -> None:
        """Call whenever a pose may have come."""
        watch = self._watch
        if watch.values is not None and self._arrivals[-1:] != [watch.arrived_at]:
            self._arrivals.append(watch.arrived_at)
            self._stamps.append(watch.stamp)
            self._positions.append(watch.values[:3])

    def quality(self, clock_offset: float | None) -> TrackerQuality | None:
        """`clock_offset` is a joint state's stamp less its time of arrival, in s, if any came."""
        if len(self._arrivals) < LEAST_POSES:
            return None
        arrivals = np.array(self._arrivals)
        stamps = np.array(self._stamps) / 1e9
        has_stamps = bool(stamps.all())
        # The median, because this machine may be too busy to take every message.
        gap = float(np.median(np.abs(np.diff(stamps if has_stamps else arrivals))))
        delay = None
        if has_stamps and clock_offset is not None:
            delay = float(np.median(arrivals + clock_offset - stamps))
        noise = float(np.sqrt(np.var(self._positions, axis=0, ddof=1).mean()))
        return TrackerQuality(1 / max(gap, 1e-6), delay, noise)


def describe_training(variation: Variation | None) -> str:
    delay, noise, bias = (_most(variation, name) for name in ("delay", "noise", "bias"))
    if not (delay or noise or bias):
        return "a perfect tracker, or that of its demos: no errors were added in training"
    return (
        f"up to {1e3 * delay:.0f} ms of delay, {1e3 * noise:.1f} mm of noise, "
        f"and {1e3 * bias:.1f} mm of bias, which this cannot measure"
    )


def tracker_mismatches(
    name: str, quality: TrackerQuality, variation: Variation | None, control_hz: float
) -> list[str]:
    """In which ways the tracker of this pose is worse than those of training."""
    found = {}
    noise = _most(variation, "noise")
    if quality.noise > max(TOLERANCE * noise, LEAST_NOISE):
        cause = f"{name} has {1e3 * quality.noise:.1f} mm of noise, or it moved"
        found["pose_noise"] = _compared(cause, noise, f"{1e3 * noise:.1f} mm")
    if name != FIXED_POSE:
        found |= _timing_mismatches(name, quality, variation, control_hz)
    remedy = "Improve the tracker, see what it costs with `trgail eval --vary`, or train with more"
    return [f"{cause}. {remedy} {setting}" for setting, cause in found.items()]


def _timing_mismatches(
    name: str, quality: TrackerQuality, variation: Variation | None, control_hz: float
) -> dict[str, str]:
    found = {}
    delay = _most(variation, "delay")
    if quality.delay is not None and quality.delay > max(TOLERANCE * delay, LEAST_DELAY):
        cause = f"{name} comes {1e3 * quality.delay:.0f} ms late"
        found["pose_delay"] = _compared(cause, delay, f"{1e3 * delay:.0f} ms")
    least_rate = control_hz * (1 - _most(variation, "dropout"))
    if TOLERANCE * quality.rate < least_rate:
        cause = f"{name} comes at {quality.rate:.0f} Hz"
        found["pose_dropout"] = _compared(cause, least_rate, f"{least_rate:.0f} Hz or more")
    return found


def _compared(cause: str, trained_for: float, as_text: str) -> str:
    expected = as_text if trained_for else "a perfect tracker"
    return f"{cause}, and the policy was trained for {expected}"


def _most(variation: Variation | None, error: str) -> float:
    return (variation or NOMINAL).range_of(f"pose_{error}")[1]
