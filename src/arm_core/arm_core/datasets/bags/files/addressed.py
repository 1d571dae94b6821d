"""A bag's files as stores in which each message has an address, so it can be read again later."""

import io
import sqlite3
import struct
import weakref
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from mcap.records import Channel, Chunk, McapRecord, Message
from mcap.stream_reader import StreamReader, breakup_chunk
from rosbags import rosbag1
from rosbags.rosbag1.reader import Header, RecordType

from arm_core.datasets.bags.files.containers import (
    is_finished_mcap,
    mcap_records,
    open_mcap,
    sqlite_uri,
    unpacked,
)
from arm_core.datasets.bags.files.finding import MCAP, ROS1, SQLITE, magic_of

type Address = tuple[int, int]
"""A chunk, a record or a row of the file, and a place within that."""


class Found(NamedTuple):
    topic: str
    received: int
    raw: bytes
    address: Address


class AddressedFile(ABC):
    """`path` is the user's file. One that had to be unpacked stays so while this object lives."""

    is_ros1 = False

    def __init__(self, path: Path, plain: Path, scratch: ExitStack) -> None:
        self.path = path
        self._plain = plain
        self._scratch = scratch
        weakref.finalize(self, scratch.close)

    @abstractmethod
    def scan(self, topics: Collection[str], since: int) -> Iterator[Found]:
        """Each message of these topics. `since` is as for `read_messages`."""

    @abstractmethod
    def fetch(self, addresses: Iterable[Address]) -> Iterator[bytes]: ...


class McapFile(AddressedFile):
    def scan(self, topics: Collection[str], since: int) -> Iterator[Found]:
        is_finished = is_finished_mcap(self._plain)
        wanted: dict[int, str] = {}
        with open_mcap(self._plain, is_finished) as file:
            start = 0
            for records in mcap_records(file, since, is_finished):
                for place, record in enumerate(records):
                    if type(record) is Message and record.channel_id in wanted:
                        topic = wanted[record.channel_id]
                        yield Found(topic, record.log_time, record.data, (start, place))
                    elif type(record) is Channel and record.topic in topics:
                        wanted[record.id] = record.topic
                start = max(file.tell(), since)

    def fetch(self, addresses: Iterable[Address]) -> Iterator[bytes]:
        loaded = None
        records: list[McapRecord] = []
        with self._plain.open("rb") as file:
            for start, place in addresses:
                if start != loaded:
                    file.seek(start)
                    first = next(StreamReader(file, skip_magic=True, emit_chunks=True).records)
                    records = breakup_chunk(first) if type(first) is Chunk else [first]
                    loaded = start
                record = records[place]
                yield record.data if type(record) is Message else b""


class SqliteFile(AddressedFile):
    @cached_property
    def _uri(self) -> str:
        return sqlite_uri(self._plain, self._scratch)

    def scan(self, topics: Collection[str], since: int) -> Iterator[Found]:
        with closing(sqlite3.connect(self._uri, uri=True)) as database:
            listed = database.execute("SELECT id, name FROM topics").fetchall()
            wanted = {int(key): topic for key, topic in listed if topic in topics}
            keys = ", ".join(map(str, wanted))
            query = f"SELECT id, topic_id, timestamp, data FROM messages WHERE topic_id IN ({keys})"
            for row, key, received, raw in database.execute(query):
                yield Found(wanted[key], received, raw, (row, 0))

    def fetch(self, addresses: Iterable[Address]) -> Iterator[bytes]:
        with closing(sqlite3.connect(self._uri, uri=True)) as database:
            for row, _ in addresses:
                found = database.execute("SELECT data FROM messages WHERE id = ?", (row,))
                yield found.fetchall()[0][0]


class Ros1File(AddressedFile):
    """Opening one reads its whole index, so the places of its chunks are kept from the scan."""

    is_ros1 = True

    def scan(self, topics: Collection[str], since: int) -> Iterator[Found]:
        with rosbag1.Reader(self._plain) as bag:
            self._chunks = dict(bag.chunks)
            entries = sorted(
                ((entry.chunk_pos, entry.offset), entry.time, connection.topic)
                for connection in bag.connections
                if connection.topic in topics
                for entry in bag.indexes[connection.id]
            )
        messages = self.fetch(address for address, _, _ in entries)
        for (address, received, topic), raw in zip(entries, messages, strict=True):
            yield Found(topic, received, raw, address)

    def fetch(self, addresses: Iterable[Address]) -> Iterator[bytes]:
        loaded = None
        content = io.BytesIO()
        with self._plain.open("rb") as file:
            for start, place in addresses:
                if start != loaded:
                    chunk = self._chunks[start]
                    file.seek(chunk.datapos)
                    content = io.BytesIO(chunk.decompressor(file.read(chunk.datasize)))
                    loaded = start
                content.seek(place)
                yield _next_ros1_message(content)


FILE_KINDS: dict[bytes, type[AddressedFile]] = {MCAP: McapFile, SQLITE: SqliteFile, ROS1: Ros1File}


def open_addressed(path: Path) -> AddressedFile | None:
    """None for a file that its recorder had only just begun."""
    path = path.absolute()
    with ExitStack() as scratch:
        plain = unpacked(path, scratch)
        kind = FILE_KINDS.get(magic_of(plain))
        return kind(path, plain, scratch.pop_all()) if kind else None


def _next_ros1_message(chunk: io.BytesIO) -> bytes:
    """A connection's record may come before it."""
    while True:
        kind = Header.read(chunk).get_uint8("op")
        (size,) = struct.unpack("<I", chunk.read(4))
        data = chunk.read(size)
        if kind == RecordType.MSGDATA:
            return data
