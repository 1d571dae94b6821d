"""One camera's pictures, on the arm's clock."""

import numpy as np

from arm_core.datasets.bags.arm.states import ArmStates
from arm_core.datasets.bags.files.messages import SECOND
from arm_core.datasets.bags.files.picture_index import BagPictures, PictureIndex
from arm_core.datasets.bags.stretches import Hole, Stretch, gaps_in, median_period
from arm_core.datasets.bags.topic_notes import TopicNotes
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError

SILENT_PERIODS = 2.5  # A slow camera may lose one picture before it counts as silent.
LONGEST_PERIOD = SECOND
FROZEN_TIME = SECOND
MOST_LATENCY = SECOND // 4  # A stamp further from its picture's arrival is of another clock.
MOST_LATENCY_IN_TAKES = 3 * SECOND  # There the guard has checked the stamps.


class CameraTrack:
    """`holes` are where it was silent, and `doubts` where it repeated one picture."""

    def __init__(
        self, name: str, index: PictureIndex, max_delay: float, states: ArmStates, notes: TopicNotes
    ) -> None:
        """`max_delay` is the most seconds by which a picture may be behind its step."""
        self._index = index
        self._states = states
        self._notes = notes
        self.doubts: list[Hole] = []
        topic = index.topic
        whole = states.whole
        if index.faulty:
            notes.leave_out_part(f"{index.faulty:,} pictures", f"on {topic} they are damaged")
        if not len(index):
            if states.is_foreign:
                raise InputError(f"{topic} has no pictures. Leave '{name}' out of --cameras.")
            self.holes = [Hole(whole, f"{topic} is silent")]
            return

        entries = self._of_one_size(index.entries)
        times, rows = self._timed(entries)
        self._entries = entries[rows]
        self._times = times
        period = median_period(times) if times[-1] > times[0] else 0.0
        if period > LONGEST_PERIOD:
            raise InputError(
                f"{topic} comes at {SECOND / period:.2g} Hz, too seldom to learn from. "
                "Record it at its full rate."
            )
        if not states.is_foreign:
            # A take's step is a state, so a picture is of use from the first state after it.
            following = np.searchsorted(states.clock.times, times)
            self._times = np.r_[states.clock.times, whole.last + 1][following]

        longest = max(max_delay * SECOND, SILENT_PERIODS * period)
        gaps = gaps_in(np.r_[self._times, max(self._times[-1], whole.last)], longest)
        self.holes = [Hole(gap, f"{topic} is silent") for gap in gaps]
        if self._times[0] > whole.first:
            wait = Stretch(whole.first, int(self._times[0]))
            self.holes.append(Hole(wait, f"{topic} has not begun"))
        self.doubts = self._frozen()
        notes.use(topic, f"the camera '{name}' ({self._description(times, period)})")

    def pictures(self, times: Array) -> BagPictures:
        """The newest picture at each time, none of which is in a hole. It is never a later one."""
        rows = np.searchsorted(self._times, times, "right") - 1
        return BagPictures(self._index, self._entries, rows.clip(min=0), self._size)

    def _of_one_size(self, entries: Array) -> Array:
        """Those of the commonest size."""
        sizes, counts = np.unique(entries[["height", "width"]], return_counts=True)
        height, width = sizes[counts.argmax()].tolist()
        self._size = (height, width)
        if len(sizes) > 1:
            reason = f"on {self._index.topic} they are not {width}×{height} as the others are"
            self._notes.leave_out_part(f"{len(entries) - counts.max():,} pictures", reason)
        return entries[(entries["height"] == height) & (entries["width"] == width)]

    def _timed(self, entries: Array) -> tuple[Array, Array]:
        """The times of the pictures in order, and their rows in `entries`."""
        arrived = self._states.clock.place(entries["received"])
        stamps, rows = np.unique(entries["stamp"], return_index=True)
        # A stamp that repeats is a stale picture sent again, unless new pictures keep coming.
        stamps_tick = 2 * len(stamps) > len(np.unique(entries["checksum"]))
        stamps_tick &= len(stamps) > 1 or len(entries) == 1
        if stamps_tick and self._share_the_clock(stamps, arrived[rows]):
            return stamps, rows
        if self._states.clock.is_stamped:
            self._notes.notes.use(
                f"The stamps of {self._index.topic} are not on the arm's clock, so each of its "
                "pictures counts from when it arrived."
            )
        if not stamps_tick:
            rows = np.arange(len(entries))
        rows = rows[np.lexsort((rows, arrived[rows]))]
        return arrived[rows], rows

    def _share_the_clock(self, stamps: Array, arrived: Array) -> bool:
        states = self._states
        if not states.clock.is_stamped:
            return False
        # If a script wrote one topic after another, the order of arrival tells nothing.
        came_at_once = np.ptp(arrived) < np.ptp(stamps) / 2
        if came_at_once and states.whole.first <= np.median(stamps) <= states.whole.last:
            return True
        most = MOST_LATENCY if states.is_foreign else MOST_LATENCY_IN_TAKES
        return bool(abs(np.median(arrived - stamps)) <= most + states.clock.period)

    def _frozen(self) -> list[Hole]:
        """A camera's noise makes no two pictures equal. A simulated one may not see the arm."""
        starts = np.flatnonzero(np.r_[True, np.diff(self._entries["checksum"]) != 0])
        first_times = self._times[starts]
        last_times = self._times[np.r_[starts[1:], len(self._times)] - 1]
        is_long = last_times - first_times > FROZEN_TIME
        stretches = map(Stretch, first_times[is_long].tolist(), last_times[is_long].tolist())
        reason = f"{self._index.topic} repeats one picture while the arm moves"
        return [Hole(stretch, reason) for stretch in stretches if self._states.moves_in(stretch)]

    def _description(self, times: Array, period: float) -> str:
        height, width = self._size
        text = f"{width}×{height}"
        if period:
            gaps = np.diff(times)
            text += f" at {SECOND / gaps[gaps <= SILENT_PERIODS * period].mean():.0f} Hz"
        return text
