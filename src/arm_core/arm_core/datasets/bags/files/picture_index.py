"""Where each picture of a camera lies in a bag. None is decoded, and none stays in memory."""

import zlib
from array import array
from collections.abc import Collection, Iterator
from itertools import groupby
from typing import Any

import numpy as np
import zstandard
from rosbags.serde import SerdeError

from arm_core.datasets.bags.files.addressed import AddressedFile, Found, open_addressed
from arm_core.datasets.bags.files.containers import explaining_damage
from arm_core.datasets.bags.files.finding import listed_topics
from arm_core.datasets.bags.files.messages import SECOND
from arm_core.datasets.bags.files.streams import Bag, decompressed
from arm_core.datasets.checks.failures import explaining_failures
from arm_core.datasets.checks.sizes import check_size
from arm_core.datasets.picture_views import LazyPictures
from arm_core.datasets.storage.pictures import CHANGED, fill_in_order
from arm_core.pictures.messages import check_message, decode_message
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError, naming
from arm_core.support.message_decoding import decode

PICTURE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
COLUMNS = ("received", "stamp", "file", "start", "place", "checksum", "height", "width")
ENTRY = np.dtype([(name, np.int64) for name in COLUMNS])
MOST_REFUSED_FIRST = 30  # After so many bad pictures and no good one, the topic is refused.


class PictureIndex:
    """One topic's whole pictures. `faulty` counts the others, and `fault` is the first's."""

    def __init__(self, topic: str, kind: str, files: list[AddressedFile]) -> None:
        self.topic = topic
        self.faulty = 0
        self.fault = ""
        self._kind = kind
        self._files = files
        self._values = array("q")

    def __len__(self) -> int:
        return len(self._values) // len(COLUMNS)

    @property
    def entries(self) -> Array:
        """With the fields of `ENTRY`, in order of receipt."""
        entries = np.frombuffer(self._values, ENTRY)
        return entries[np.argsort(entries["received"], kind="stable")]

    def add(self, found: Found, file_number: int) -> None:
        try:
            message = self._message(found.raw, self._files[file_number])
            height, width = check_message(message)
        except InputError as error:
            self.faulty += 1
            self.fault = self.fault or str(error)
            if self.faulty >= MOST_REFUSED_FIRST:
                self.check_usable()
            return
        stamp = message.header.stamp.sec * SECOND + message.header.stamp.nanosec
        checksum = zlib.crc32(message.data)
        entry = (found.received, stamp, file_number, *found.address, checksum, height, width)
        self._values.extend(entry)

    def check_usable(self) -> None:
        if self.faulty and not len(self):
            raise InputError(f"{self.topic} {self.fault}")

    def decoded(self, entries: Array) -> Iterator[Array]:
        for number, group in groupby(entries, key=lambda entry: entry["file"]):
            file = self._files[number]
            rows = list(group)
            addresses = [(int(row["start"]), int(row["place"])) for row in rows]
            with naming(file.path), explaining_failures(), explaining_damage(file.path):
                for row, raw in zip(rows, file.fetch(addresses), strict=True):
                    message = self._message(raw, file)
                    # A file's size and date say nothing here, as its recorder may be adding to it.
                    if zlib.crc32(message.data) != row["checksum"]:
                        raise InputError(CHANGED)
                    with naming(self.topic):
                        yield decode_message(message)

    def _message(self, raw: bytes, file: AddressedFile) -> Any:
        try:
            return decode(raw if file.is_ros1 else decompressed(raw), self._kind, file.is_ros1)
        except (SerdeError, zstandard.ZstdError, IndexError) as error:
            cause = f"has a message that is no {self._kind}. Copy or record it again."
            raise InputError(cause) from error


class BagPictures(LazyPictures):
    """For each step, the picture of `entries` that `rows` gives."""

    def __init__(
        self, index: PictureIndex, entries: Array, rows: Array, size: tuple[int, int]
    ) -> None:
        super().__init__((len(rows), *size, 3))
        self._index = index
        self._entries = entries
        self._rows = rows

    def _fill(self, steps: Array, pictures: Array) -> None:
        rows = self._rows[steps]
        fill_in_order(rows, self._index.decoded(self._entries[np.unique(rows)]), pictures)


def index_pictures(bag: Bag, topics: Collection[str]) -> dict[str, PictureIndex]:
    """By topic. This reads the bag's files through once more."""
    listed = listed_topics(bag.files)
    check_size(pictures=sum(topic.messages for topic in listed if topic.name in topics))
    files: list[AddressedFile] = []
    indexes = {topic: PictureIndex(topic, bag.types[topic], files) for topic in topics}
    count = 0
    for path in bag.files:
        with explaining_damage(path):
            file = open_addressed(path)
            if file is None:
                continue
            files.append(file)
            for found in file.scan(topics, bag.since):
                indexes[found.topic].add(found, len(files) - 1)
                count += 1
                check_size(pictures=count)
    for index in indexes.values():
        index.check_usable()
    return indexes
