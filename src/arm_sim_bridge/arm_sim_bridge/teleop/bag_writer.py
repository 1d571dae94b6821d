"""Write a rosbag2 MCAP bag that survives a kill: unchunked, and flushed as it goes."""

import copy
import os
import time
from collections import Counter
from pathlib import Path

from mcap.writer import Writer
from rosbags.typesys import Stores, get_typestore

from arm_core.support.atomic_files import write_atomically
from arm_core.support.settings_files import to_yaml

METADATA_VERSION = 8


def file_of(folder: Path) -> Path:
    return folder / f"{folder.name}_0.mcap"


class BagWriter:
    def __init__(self, folder: Path) -> None:
        self._path = file_of(folder)
        folder.mkdir(parents=True, exist_ok=True)
        self._file = self._path.open("xb")
        self._writer = Writer(self._file, use_chunking=False)
        self._writer.start(profile="ros2", library="trgail")
        self._types = get_typestore(Stores.ROS2_JAZZY)
        self._topics: dict[str, tuple[int, str]] = {}
        self.counts = Counter[str]()
        self._first = self._last = time.time_ns()

    def add_topic(self, topic: str, kind: str) -> None:
        definition, _ = self._types.generate_msgdef(kind, ros_version=2)
        schema = self._writer.register_schema(kind, "ros2msg", definition.encode())
        channel = self._writer.register_channel(topic, "cdr", schema, {"offered_qos_profiles": ""})
        self._topics[topic] = channel, kind

    def write(self, topic: str, received: int, raw: bytes) -> None:
        # Readers of an unindexed file need its times in order.
        self._last = max(self._last, received)
        self._writer.add_message(self._topics[topic][0], self._last, raw, self._last)
        self.counts[topic] += 1

    @property
    def size(self) -> int:
        return self._file.tell()

    def flush(self, to_disk: bool = False) -> None:
        self._file.flush()
        if to_disk:
            os.fsync(self._file.fileno())

    def close(self) -> None:
        self._writer.finish()
        self.flush(to_disk=True)
        self._file.close()
        write_atomically(self._path.with_name("metadata.yaml"), to_yaml(self._metadata()))

    def _metadata(self) -> dict[str, object]:
        extent = {
            "starting_time": {"nanoseconds_since_epoch": self._first},
            "duration": {"nanoseconds": self._last - self._first},
            "message_count": self.counts.total(),
        }
        topics = [
            {
                "topic_metadata": {
                    "name": topic,
                    "type": kind,
                    "serialization_format": "cdr",
                    "offered_qos_profiles": "",
                    "type_description_hash": self._types.hash_rihs01(kind),
                },
                "message_count": self.counts[topic],
            }
            for topic, (_, kind) in self._topics.items()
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
