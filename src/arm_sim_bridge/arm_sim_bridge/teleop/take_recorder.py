"""Choose what goes into a bag: each take, with a moment before and after it, and nothing else."""

import json
from collections import deque
from collections.abc import Collection, Hashable
from dataclasses import dataclass

from arm_sim_bridge.teleop.bag_writer import BagWriter

# In ns. Messages of different topics overtake each other, so a take's own lie around its marks.
LEAD_IN = 1_000_000_000
LEAD_OUT = 100_000_000
FLUSH_EVERY = 1_000_000_000  # so that a full disk shows early in a take


@dataclass(frozen=True, slots=True)
class Message:
    topic: str
    received: int  # ns of the wall clock
    raw: bytes
    subject: Hashable = None  # It replaces the earlier message of its topic that has the same.


class TakeRecorder:
    def __init__(self, bag: BagWriter, held_topics: Collection[str]) -> None:
        """On `held_topics` a value holds until the next, so each take gets the last one before."""
        self.saved_take = 0  # the number of the last take that is on the disk, with its ending
        self.saved_marks = 0
        self.saved_size = 0  # bytes, up to the end of that take or of a later amendment
        self._bag = bag
        self._held_topics = held_topics
        self._held: dict[tuple[str, Hashable], Message] = {}  # from before the lead-in
        self._lead_in: deque[Message] = deque()
        self._running_take: int | None = None
        self._ended_take: int | None = None  # one that waits for its lead-out
        self._ended_at = 0
        self._paused_at: int | None = None  # while the running take waits for its lead-out
        self._is_take_open = False  # begun and not yet ended, whether it runs or not
        self._flushed_at = 0
        self._marks = 0

    @property
    def is_busy(self) -> bool:
        """Whether a take has begun that is not yet on the disk with its ending."""
        return self._is_take_open or self._ended_take is not None

    def take(self, message: Message) -> None:
        """Any message but a mark, in the order of receipt."""
        if self._running_take is not None or self._ended_take is not None:
            self._write(message)
            return
        self._lead_in.append(message)
        while abs(message.received - self._lead_in[0].received) > LEAD_IN:
            self._hold(self._lead_in.popleft())

    def take_mark(self, message: Message, text: str) -> None:
        """`text` is the mark's JSON. One that is no mark of ours is left out."""
        try:
            mark = json.loads(text)
            event = mark["event"]
            number = int(mark["number"])
        except (ValueError, TypeError, KeyError):
            return
        if event == "amend":
            self._amend(message)
            return
        self._is_take_open = event in ("start", "pause", "resume")
        self._paused_at = message.received if event == "pause" else None
        if event in ("start", "resume"):
            self._begin(message.received)
            self._running_take = number
        elif event != "pause":
            self._running_take = None
            self._ended_take = number
            self._ended_at = message.received
        while self._lead_in:
            self._write(self._lead_in.popleft())
        self._write(message)
        self._marks += 1

    def pause(self, take: int) -> None:
        """This take was stopped. It may be long until a person keeps or discards it."""
        if self._running_take == take:
            self._running_take = None

    def tend(self, now: int) -> None:
        """Call once all that came before `now`, in ns, is taken."""
        if self._ended_take is not None and abs(now - self._ended_at) > LEAD_OUT:
            self._save()
        if self._paused_at is not None and abs(now - self._paused_at) > LEAD_OUT:
            self._running_take = None
        if self._running_take is not None and abs(now - self._flushed_at) > FLUSH_EVERY:
            self._bag.flush()
            self._flushed_at = now

    def close(self) -> None:
        self._save()
        self._bag.close()

    def _amend(self, mark: Message) -> None:
        # It is dated before the lead-in, which may be written after it.
        received = self._lead_in[0].received if self._lead_in else mark.received
        self._bag.write(mark.topic, received, mark.raw)
        self._marks += 1
        self._bag.flush(to_disk=True)
        if not self.is_busy:
            self.saved_marks = self._marks
            self.saved_size = self._bag.size

    def _begin(self, now: int) -> None:
        self._save()
        if self._running_take is not None:
            return  # The pause was too short to leave anything out.
        for message in sorted(self._held.values(), key=lambda message: message.received):
            self._write(message)
        self._flushed_at = now

    def _save(self) -> None:
        if self._ended_take is None:
            return
        self._bag.flush(to_disk=True)
        self.saved_take = self._ended_take
        self.saved_marks = self._marks
        self.saved_size = self._bag.size
        self._ended_take = None

    def _write(self, message: Message) -> None:
        self._bag.write(message.topic, message.received, message.raw)
        self._hold(message)

    def _hold(self, message: Message) -> None:
        if message.topic in self._held_topics:
            self._held[message.topic, message.subject] = message
