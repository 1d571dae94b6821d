"""What goes into a bag, on a made-up clock."""

import io
import json

import pytest
from mcap.reader import SeekingReader
from mcap.records import Channel, Chunk, Message
from mcap.stream_reader import StreamReader
from rosbags.rosbag2 import Reader

from arm_sim_bridge.teleop import take_recorder
from arm_sim_bridge.teleop.bag_writer import BagWriter, file_of

TOPICS = ["/states", "/success", "/marks"]
SECOND = 10**9


class Session:
    """Each state holds its own time in hundredths of a second."""

    def __init__(self, folder):
        self.file = file_of(folder)
        self.bag = BagWriter(folder, dict.fromkeys(TOPICS, "std_msgs/msg/String"))
        self.recorder = take_recorder.TakeRecorder(self.bag, held_topics=["/success"])
        self.ticks = 0

    def message(self, topic, text):
        return take_recorder.Message(topic, SECOND + self.ticks * SECOND // 100, text.encode())

    def run(self, seconds):
        for _ in range(round(100 * seconds)):
            self.ticks += 1
            state = self.message("/states", str(self.ticks))
            self.recorder.take(state)
            self.recorder.tend(state.received)

    def mark(self, event, number):
        text = json.dumps({"event": event, "number": number})
        self.recorder.take_mark(self.message("/marks", event), text)

    def take(self, number):
        self.mark("start", number)
        self.run(2)
        self.mark("keep", number)
        self.run(0.2)


@pytest.fixture
def session(tmp_path):
    session = Session(tmp_path / "bag")
    yield session
    if not (tmp_path / "bag/metadata.yaml").exists():
        session.bag.close()


def test_a_bag_holds_each_take_with_what_came_just_before_and_has_an_index(session):
    session.recorder.take(session.message("/success", "level"))
    for number in (1, 2):
        size = session.file.stat().st_size
        session.run(60)
        assert session.file.stat().st_size == size
        session.take(number)
    session.bag.close()

    with session.file.open("rb") as file:
        reader = SeekingReader(file, validate_crcs=True)
        assert all(chunk.message_index_offsets for chunk in reader.get_summary().chunk_indexes)
        states = [int(message.data) for *_, message in reader.iter_messages(["/states"])]
        others = [message.data for *_, message in reader.iter_messages(["/success", "/marks"])]
    assert states == [*range(5900, 6212), *range(12120, 12432)]
    assert others == [b"level", b"start", b"keep"] * 2
    with Reader(session.file.parent) as bag:
        assert len(list(bag.messages())) == bag.message_count == len(states) + len(others)


def test_a_take_counts_as_saved_only_once_a_killed_recorder_would_leave_it(session):
    session.mark("start", 1)
    session.run(0.5)
    session.mark("keep", 1)
    assert session.recorder.saved_take == 0
    session.run(0.2)
    assert session.recorder.saved_take == 1
    left = session.file.read_bytes()
    assert len(left) == session.recorder.saved_size

    def read_until(kind, is_last, **options):
        records = []
        for record in StreamReader(io.BytesIO(left), **options).records:
            records.append(record)
            if isinstance(record, kind) and is_last(record):
                return records

    assert read_until(Message, lambda message: message.data == b"keep")
    ahead_of_chunks = read_until(Chunk, lambda _: True, emit_chunks=True)
    assert [record.topic for record in ahead_of_chunks if isinstance(record, Channel)] == TOPICS


def test_a_stopped_take_does_not_grow_while_it_waits_and_its_states_stay_in_order(session):
    session.mark("start", 1)
    session.run(1)
    session.recorder.pause(1)
    session.run(60)
    session.mark("keep", 1)
    session.run(0.2)
    session.take(2)
    session.bag.close()
    with Reader(session.file.parent) as bag:
        states = [int(raw) for topic, _, raw in bag.messages() if topic.topic == "/states"]
    assert len(states) < 500
    assert states == sorted(set(states))
