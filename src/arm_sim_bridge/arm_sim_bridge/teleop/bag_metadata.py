"""rosbag2's metadata.yaml, from the indexes of a bag's files."""

import io
from collections import Counter
from pathlib import Path

from mcap.reader import SeekingReader
from mcap.summary import Summary
from rosbags.typesys import Stores, get_typestore

from arm_core.datasets.bags.files.finding import MCAP
from arm_core.datasets.bags.sessions import sessions_in
from arm_core.support.atomic_files import write_atomically
from arm_core.support.settings_files import to_yaml

METADATA_VERSION = 8


def write_metadata(folder: Path) -> None:
    """It leaves out a file whose recorder was killed, which other tools cannot open."""
    files = []
    counts: Counter[tuple[str, str, str]] = Counter()  # by topic, type and offered QoS
    times: list[int] = []
    for file in sessions_in(folder):
        summary = _summary_of(file)
        if summary is None or summary.statistics is None:
            continue
        statistics = summary.statistics
        span = (statistics.message_start_time, statistics.message_end_time)
        times += span
        files.append({"path": file.name, **_extent(*span, statistics.message_count)})
        for channel in summary.channels.values():
            kind = summary.schemas[channel.schema_id].name
            key = (channel.topic, kind, channel.metadata.get("offered_qos_profiles", ""))
            counts[key] += statistics.channel_message_counts.get(channel.id, 0)

    typestore = get_typestore(Stores.ROS2_JAZZY)
    topics = [
        {
            "topic_metadata": {
                "name": topic,
                "type": kind,
                "serialization_format": "cdr",
                "offered_qos_profiles": qos,
                "type_description_hash": typestore.hash_rihs01(kind),
            },
            "message_count": count,
        }
        for (topic, kind, qos), count in counts.items()
    ]
    information = {
        "version": METADATA_VERSION,
        "storage_identifier": "mcap",
        **_extent(min(times), max(times), counts.total()),
        "topics_with_message_count": topics,
        "compression_format": "",
        "compression_mode": "",
        "relative_file_paths": [file["path"] for file in files],
        "files": files,
        "custom_data": None,
        "ros_distro": "jazzy",
    }
    content = to_yaml({"rosbag2_bagfile_information": information})
    write_atomically(folder / "metadata.yaml", content)


def _summary_of(file: Path) -> Summary | None:
    with file.open("rb") as stream:
        stream.seek(-len(MCAP), io.SEEK_END)
        if stream.read() != MCAP:
            return None
        stream.seek(0)
        return SeekingReader(stream).get_summary()


def _extent(first: int, last: int, messages: int) -> dict[str, object]:
    return {
        "starting_time": {"nanoseconds_since_epoch": first},
        "duration": {"nanoseconds": last - first},
        "message_count": messages,
    }
