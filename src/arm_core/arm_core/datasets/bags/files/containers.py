"""The raw messages of a bag's files: MCAP, SQLite or ROS 1, finished or not."""

import io
import shutil
import sqlite3
import struct
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any
from urllib.parse import quote

import zstandard
from mcap.exceptions import EndOfFile, McapError
from mcap.records import Channel, Chunk, McapRecord, Message, Schema
from mcap.stream_reader import StreamReader, breakup_chunk
from rosbags import rosbag1

from arm_core.datasets.bags.files.finding import MCAP, ROS1, SQLITE, ZSTD, magic_of
from arm_core.datasets.checks.sizes import check_size
from arm_core.support.errors import InputError

type Receiver = Callable[[int, bytes], None]
"""Takes a message's time of receipt in ns, and its bytes."""
type Subscribe = Callable[[str, str, str], Receiver | None]
"""From a topic, its type and its encoding, to what receives its messages, if anything."""


class DamagedFileError(InputError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path.name} is cut short or damaged. Copy or record it again.")


def read_messages(path: Path, subscribe: Subscribe, since: int = 0) -> bool:
    """Pass on the messages of one file, and return whether its recorder had finished it.

    `since` is the byte of the record at which to begin, in a file of our own recorder.
    """
    with ExitStack() as stack, explaining_damage(path):
        plain = unpacked(path, stack)
        magic = magic_of(plain)
        if magic == MCAP:
            return _read_mcap(plain, subscribe, since)
        if magic == SQLITE:
            _read_sqlite(plain, subscribe)
            return True
        if magic == ROS1:
            _read_ros1(plain, subscribe)
            return True
    if MCAP.startswith(magic):
        return False  # A recorder was killed just as it began this file.
    raise InputError(f"{path.name} is not a rosbag, or is damaged at its start. Copy it again.")


@contextmanager
def explaining_damage(path: Path) -> Iterator[None]:
    """For a block that reads this file of a bag."""
    try:
        yield
    except InputError:
        raise
    except rosbag1.ReaderError as error:
        raise InputError(
            f"{path.name} is an unfinished or damaged ROS 1 bag. Run `rosbag reindex`."
        ) from error
    except (
        McapError,
        sqlite3.DatabaseError,
        struct.error,
        zstandard.ZstdError,
        AssertionError,  # from rosbags, for a damaged index
        KeyError,  # a message of a channel that was never declared
        RuntimeError,  # from lz4
        ValueError,  # a wrong checksum, or a name that is not UTF-8
    ) as error:
        raise DamagedFileError(path) from error


def unpacked(path: Path, scratch: ExitStack) -> Path:
    """The file itself, or if it is compressed as a whole, a copy that lasts as `scratch` does."""
    if not magic_of(path).startswith(ZSTD):
        return path
    plain = Path(scratch.enter_context(TemporaryDirectory()), "plain")
    with zstandard.open(path) as packed, plain.open("wb") as file:
        shutil.copyfileobj(packed, file)
    return plain


class _UnfinishedFile(io.BufferedReader):
    """mcap would pass on the stump of the message that a killed recorder was writing."""

    def read(self, size: int | None = -1) -> bytes:
        data = super().read(size)
        if len(data) != size:
            raise EndOfFile
        return data


def is_finished_mcap(path: Path) -> bool:
    with path.open("rb") as file:
        size = file.seek(-len(MCAP), io.SEEK_END) + len(MCAP)
        return size > len(MCAP) and file.read() == MCAP


def open_mcap(path: Path, is_finished: bool) -> IO[bytes]:
    return path.open("rb") if is_finished else _UnfinishedFile(io.FileIO(path))


def _read_mcap(path: Path, subscribe: Subscribe, since: int) -> bool:
    is_finished = is_finished_mcap(path)
    types: dict[int, str] = {}
    receivers: dict[int, Receiver | None] = {}
    with open_mcap(path, is_finished) as file:
        for records in mcap_records(file, since, is_finished):
            for record in records:
                if type(record) is Message:
                    receiver = receivers[record.channel_id]
                    if receiver:
                        receiver(record.log_time, record.data)
                elif type(record) is Schema:
                    types[record.id] = record.name
                elif type(record) is Channel:
                    kind = types.get(record.schema_id, "")
                    receivers[record.id] = subscribe(record.topic, kind, record.message_encoding)
    return is_finished


def mcap_records(file: IO[bytes], since: int, is_finished: bool) -> Iterator[Iterable[McapRecord]]:
    """The records of each chunk, and each record that stands outside the chunks."""
    ends = () if is_finished else (EndOfFile, struct.error)
    with suppress(*ends):
        for record in StreamReader(file, emit_chunks=True).records:
            if since and type(record) in (Message, Chunk) and file.tell() <= since:
                # Every topic was declared before the first message, perhaps within its chunk.
                if type(record) is Chunk:
                    yield [inner for inner in breakup_chunk(record) if type(inner) is not Message]
                file.seek(since)
            elif type(record) is Chunk:
                yield breakup_chunk(record, validate_crc=True)
            else:
                yield (record,)


def sqlite_uri(path: Path, scratch: ExitStack) -> str:
    """By which the bag can be opened without being changed, as long as `scratch` lasts."""
    log = Path(f"{path}-wal")
    if not (log.exists() and log.stat().st_size):
        return f"{_uri(path)}?immutable=1"
    # An unfinished bag's last messages are in its log, and reading that changes the files.
    copy = Path(scratch.enter_context(TemporaryDirectory()), "bag")
    shutil.copyfile(path, copy)
    shutil.copyfile(log, f"{copy}-wal")
    return _uri(copy)


def _read_sqlite(path: Path, subscribe: Subscribe) -> None:
    with ExitStack() as stack:
        database = stack.enter_context(closing(sqlite3.connect(sqlite_uri(path, stack), uri=True)))
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        if not tables >= {"topics", "messages"}:
            raise InputError("is an SQLite database, but not a rosbag. Give a bag.")

        receivers: dict[int, Any] = {}
        topics = database.execute("SELECT id, name, type, serialization_format FROM topics")
        for key, topic, kind, encoding in topics.fetchall():
            receivers[int(key)] = subscribe(topic, kind, encoding)
        wanted = ", ".join(str(key) for key, receiver in receivers.items() if receiver)
        query = f"SELECT topic_id, timestamp, data FROM messages WHERE topic_id IN ({wanted})"
        for key, time, data in database.execute(query):
            receivers[key](time, data)


def _uri(path: Path) -> str:
    # Path.as_uri imports an HTTP client, which takes a tenth of the time of a short bag.
    return f"file://{quote(bytes(path.absolute()))}"


def _read_ros1(path: Path, subscribe: Subscribe) -> None:
    with rosbag1.Reader(path) as bag:
        receivers: dict[int, Any] = {}
        for connection in bag.connections:
            receivers[connection.id] = subscribe(connection.topic, connection.msgtype, "ros1")
        wanted = [connection for connection in bag.connections if receivers[connection.id]]
        check_size(messages=sum(connection.msgcount for connection in wanted))
        if wanted:  # With no connections, rosbags would give every message.
            for connection, time, data in bag.messages(wanted):
                receivers[connection.id](time, data)
