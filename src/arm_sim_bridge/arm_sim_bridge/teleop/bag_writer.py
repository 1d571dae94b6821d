"""Write a rosbag2 MCAP bag that has an index when it is closed, and survives a kill before.

Each flush ends a chunk, and a reader needs no index to go through whole chunks.
"""

import copy
import os
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path

from mcap.data_stream import RecordBuilder
from mcap.records import Channel, Schema
from mcap.writer import CompressionType, Writer
from rosbags.typesys import Stores, get_typestore

from arm_core.support.atomic_files import write_atomically
from arm_core.support.settings_files import to_yaml

METADATA_VERSION = 8
# Reliable and transient local, in the numbers by which that version names them.
LATCHED_QOS = """- history: 1
  depth: 100
  reliability: 1
  durability: 1
  deadline: {sec: 0, nsec: 0}
  lifespan: {sec: 0, nsec: 0}
  liveliness: 1
  liveliness_lease_duration: {sec: 0, nsec: 0}
  avoid_ros_namespace_conventions: false"""


def file_of(folder: Path) -> Path:
    """The MCAP file of the bag in `folder`."""
    return folder / f"{folder.name}_0.mcap"


class BagWriter:
    def __init__(
        self, folder: Path, types: Mapping[str, str], latched: Collection[str] = ()
    ) -> None:
        """`types` gives each topic's type, such as sensor_msgs/msg/JointState.

        `ros2 bag play` offers the `latched` topics to subscribers that come late.
        """
        self._offered_qos = {topic: LATCHED_QOS if topic in latched else "" for topic in types}
        self.counts: Counter[str] = Counter()
        self._types = types
        self._typestore = get_typestore(Stores.ROS2_JAZZY)
        self._first_time = 0
        self._last_time = 0

        self._path = file_of(folder)
        folder.mkdir(parents=True, exist_ok=True)
        self._file = self._path.open("xb")
        self._writer = Writer(self._file, compression=CompressionType.NONE)
        self._writer.start(profile="ros2", library="trgail")
        self._channels = {topic: self._declare(topic, kind) for topic, kind in types.items()}
        self.flush(to_disk=True)

    def write(self, topic: str, received: int, raw: bytes) -> None:
        """`received` is in ns of the wall clock, and `raw` is the serialised message."""
        # A file that was never closed has no index, and its readers need the times in order.
        self._last_time = max(self._last_time, received)
        self._first_time = self._first_time or received
        self._writer.add_message(self._channels[topic], self._last_time, raw, self._last_time)
        self.counts[topic] += 1

    @property
    def size(self) -> int:
        """In bytes. After a flush, the next chunk begins here."""
        return self._file.tell()

    def flush(self, to_disk: bool = False) -> None:
        """What was written then survives a kill, and with `to_disk` also a loss of power."""
        self._writer.flush()
        if to_disk:
            os.fsync(self._file.fileno())

    def close(self) -> None:
        """Write the index, and rosbag2's metadata.yaml."""
        self._writer.finish()
        self.flush(to_disk=True)
        self._file.close()
        write_atomically(self._path.with_name("metadata.yaml"), to_yaml(self._metadata()))

    def _declare(self, topic: str, kind: str) -> int:
        """Returns the topic's channel."""
        definition, _ = self._typestore.generate_msgdef(kind, ros_version=2)
        data = definition.encode()
        metadata = {"offered_qos_profiles": self._offered_qos[topic]}
        schema = self._writer.register_schema(kind, "ros2msg", data)
        channel = self._writer.register_channel(topic, "cdr", schema, metadata)

        # mcap puts these into the first chunk. With a copy ahead of it, reading can begin at any.
        records = RecordBuilder()
        Schema(id=schema, name=kind, encoding="ros2msg", data=data).write(records)
        Channel(
            id=channel, topic=topic, message_encoding="cdr", schema_id=schema, metadata=metadata
        ).write(records)
        self._file.write(records.end())
        return channel

    def _metadata(self) -> dict[str, object]:
        extent = {
            "starting_time": {"nanoseconds_since_epoch": self._first_time},
            "duration": {"nanoseconds": self._last_time - self._first_time},
            "message_count": self.counts.total(),
        }
        topics = [
            {
                "topic_metadata": {
                    "name": topic,
                    "type": kind,
                    "serialization_format": "cdr",
                    "offered_qos_profiles": self._offered_qos[topic],
                    "type_description_hash": self._typestore.hash_rihs01(kind),
                },
                "message_count": self.counts[topic],
            }
            for topic, kind in self._types.items()
        ]
        information = {
            "version": METADATA_VERSION,
            "storage_identifier": "mcap",
            **extent,
            "topics_with_message_count": topics,
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [self._path.name],
            # A copy, since YAML would write the same object as an alias.
            "files": [{"path": self._path.name, **copy.deepcopy(extent)}],
            "custom_data": None,
            "ros_distro": "jazzy",
        }
        return {"rosbag2_bagfile_information": information}
