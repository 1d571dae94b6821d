"""The raw messages of a bag's files: MCAP, SQLite or ROS 1, finished or not."""

import io
import shutil
import sqlite3
import struct
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import zstandard
from mcap.exceptions import EndOfFile
from mcap.records import Channel, Message, Schema
from mcap.stream_reader import StreamReader
from rosbags import rosbag1

from arm_core.datasets.bags.finding import MCAP, ROS1, SQLITE, ZSTD, magic_of
from arm_core.datasets.sizes import check_size
from arm_core.support.errors import InputError

Take = Callable[[int, bytes], None]
"""Takes a message's receive time in ns, and its bytes."""
Subscribe = Callable[[str, str, bool], Take | None]
"""From a topic, its type and whether it is of ROS 1, to what takes its messages, if anything."""


def read_messages(path: Path, subscribe: Subscribe, since: int = 0) -> None:
    """`since` is the byte at which to begin, in a file of our own recorder."""
    with ExitStack() as stack:
        if magic_of(path).startswith(ZSTD):
            plain = Path(stack.enter_context(TemporaryDirectory()), "plain")
            with zstandard.open(path) as packed, plain.open("wb") as file:
                shutil.copyfileobj(packed, file)
            path = plain
        if not (magic := magic_of(path)):
            return  # a recorder was killed just as it began this part
        readers: dict[bytes, Callable[[Path, Subscribe], None]] = {
            MCAP: partial(_read_mcap, since=since),
            SQLITE: _read_sqlite,
            ROS1: _read_ros1,
        }
        if magic not in readers:
            raise InputError("is not a rosbag, or is damaged at its start. Copy it again.")
        readers[magic](path, subscribe)


class _WholeRecords(io.BufferedReader):
    """mcap would pass on the stump of the message that a killed recorder was writing."""

    def read(self, size: int | None = -1) -> bytes:
        if len(data := super().read(size)) != size:
            raise EndOfFile
        return data


def _read_mcap(path: Path, subscribe: Subscribe, since: int) -> None:
    types: dict[int, str] = {}
    takers: dict[int, Take | None] = {}
    with path.open("rb") as whole, _WholeRecords(io.FileIO(path)) as unfinished:
        whole.seek(-len(MCAP), io.SEEK_END)
        finished = whole.read() == MCAP
        whole.seek(0)
        if since:
            _read_mcap_since(path, subscribe, since)
            return
        file: IO[bytes] = whole if finished else unfinished
        with suppress(*() if finished else (EndOfFile, struct.error)):
            for record in StreamReader(file).records:
                if type(record) is Message:
                    if take := takers[record.channel_id]:
                        take(record.log_time, record.data)
                elif type(record) is Schema:
                    types[record.id] = record.name
                elif type(record) is Channel:
                    kind, is_ros1 = (
                        types.get(record.schema_id, ""),
                        record.message_encoding == "ros1",
                    )
                    takers[record.id] = subscribe(record.topic, kind, is_ros1)


def _read_mcap_since(path: Path, subscribe: Subscribe, since: int) -> None:
    with path.open("rb") as file, TemporaryDirectory() as folder:
        kept = file.read(len(MCAP))
        while len(head := file.read(9)) == 9 and head[0] in (1, 3, 4):
            kept += head + file.read(int.from_bytes(head[1:], "little"))
        file.seek(max(since, len(kept)))
        Path(folder, "part").write_bytes(kept + file.read())
        _read_mcap(Path(folder, "part"), subscribe, 0)


def _read_sqlite(path: Path, subscribe: Subscribe) -> None:
    with ExitStack() as stack:
        address, log = f"{path.absolute().as_uri()}?immutable=1", Path(f"{path}-wal")
        if log.exists() and log.stat().st_size:
            # An unfinished bag's last messages are in its log, and reading that changes the files.
            copy = Path(stack.enter_context(TemporaryDirectory()), "bag")
            shutil.copyfile(path, copy)
            shutil.copyfile(log, f"{copy}-wal")
            address = copy.as_uri()
        database = stack.enter_context(closing(sqlite3.connect(address, uri=True)))
        topics = database.execute("SELECT id, name, type FROM topics").fetchall()
        takers: dict[int, Any] = {
            int(key): subscribe(name, kind, False) for key, name, kind in topics
        }
        wanted = ", ".join(str(key) for key, take in takers.items() if take)
        query = f"SELECT topic_id, timestamp, data FROM messages WHERE topic_id IN ({wanted})"
        for key, time, data in database.execute(query):
            takers[key](time, data)


def _read_ros1(path: Path, subscribe: Subscribe) -> None:
    try:
        with rosbag1.Reader(path) as bag:
            takers: dict[int, Any] = {
                c.id: subscribe(c.topic, c.msgtype, True) for c in bag.connections
            }
            wanted = [connection for connection in bag.connections if takers[connection.id]]
            check_size(messages=sum(connection.msgcount for connection in wanted))
            messages: Iterator[Any] = bag.messages(wanted) if wanted else iter(())
            for connection, time, data in messages:
                takers[connection.id](time, data)
    except rosbag1.ReaderError as error:
        raise InputError("is an unfinished or damaged ROS 1 bag. Run `rosbag reindex`.") from error
