"""Write a rosbag2 MCAP bag that has an index when it is closed, and survives a kill before.

Each flush ends a chunk, and a reader needs no index to go through whole chunks.
"""

import errno
import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from mcap.data_stream import RecordBuilder
from mcap.records import Channel, Schema
from mcap.writer import CompressionType, Writer
from rosbags.typesys import Stores, get_typestore

from arm_core.datasets.bags.sessions import LIBRARY
from arm_core.support.errors import naming
from arm_sim_bridge.teleop.bag_folder import BagFolder
from arm_sim_bridge.teleop.bag_metadata import write_metadata

# Reliable and transient local, in the numbers by which rosbag2 names them.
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
    """The first MCAP file of a new bag in `folder`."""
    return folder / f"{folder.name}_0.mcap"


class BagWriter:
    def __init__(
        self, folder: Path, types: Mapping[str, str], latched: Collection[str] = (), file: str = ""
    ) -> None:
        """`types` gives each topic's type, such as sensor_msgs/msg/JointState.

        `ros2 bag play` offers the `latched` topics to subscribers that come late. `file` is
        the name of the file, if it is not the bag's first.
        """
        self._offered_qos = {topic: LATCHED_QOS if topic in latched else "" for topic in types}
        self._typestore = get_typestore(Stores.ROS2_JAZZY)
        self._is_empty = True
        self._last_time = 0

        self._name = file or file_of(folder).name
        self._has_made_folder = not folder.exists()
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = BagFolder(folder)
        with naming(str(folder)):
            self._folder.lock()
        self._file = (folder / self._name).open("xb")
        self._writer = Writer(self._file, compression=CompressionType.NONE)
        self._writer.start(profile="ros2", library=LIBRARY)
        self._channels = {topic: self._declare(topic, kind) for topic, kind in types.items()}
        self.flush(to_disk=True)

    def write(self, topic: str, received: int, raw: bytes) -> None:
        """`received` is in ns of the wall clock, and `raw` is the serialised message."""
        # A file that was never closed has no index, and its readers need the times in order.
        self._last_time = max(self._last_time, received)
        self._writer.add_message(self._channels[topic], self._last_time, raw, self._last_time)
        self._is_empty = False

    @property
    def size(self) -> int:
        """In bytes. After a flush, the next chunk begins here."""
        return self._file.tell()

    def flush(self, to_disk: bool = False) -> None:
        """What was written then survives a kill, and with `to_disk` also a loss of power."""
        self._writer.flush()
        if to_disk:
            os.fsync(self._file.fileno())
            if os.fstat(self._file.fileno()).st_nlink == 0:
                raise OSError(errno.ENOENT, "it was deleted, or moved to another disk")

    def close(self) -> None:
        """Write the index, and rosbag2's metadata.yaml. A session with no take leaves nothing."""
        self._writer.finish()
        self.flush(to_disk=True)
        self._file.close()
        folder = self._folder.path
        if self._is_empty:
            (folder / self._name).unlink()
            if self._has_made_folder:
                with suppress(OSError):  # The user has put something into it.
                    folder.rmdir()
        else:
            write_metadata(folder)
        self._folder.close()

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
