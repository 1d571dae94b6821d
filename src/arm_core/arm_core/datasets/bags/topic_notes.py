"""Tell the user which of a bag's topics were used, and which were left out and why."""

from collections.abc import Sequence

from arm_core.datasets.bags.conventions import is_named
from arm_core.datasets.bags.files.streams import Bag
from arm_core.datasets.notes import Notes

CAMERA_TYPES = ("CameraInfo", "PointCloud2", "CompressedVideo")
ROS_OWN_TOPICS = ("rosout", "rosout_agg", "parameter_events", "clock", "events/write_split")
MOST_NAMED = 30


class TopicNotes:
    """Gathers what is decided about each topic, until `finish` accounts for all the others."""

    def __init__(self, bag: Bag, notes: Notes) -> None:
        self.notes = notes
        self._bag = bag
        self._used: set[str] = set()
        self._reasons: dict[str, str] = {}

    def use(self, topic: str, purpose: str) -> None:
        self._used.add(topic)
        self.notes.use(f"{topic} gives {purpose}.")

    def use_together(self, topics: Sequence[str], purpose: str) -> None:
        self._used.update(topics)
        if topics:
            self.notes.use(f"{' with '.join(topics)} gives {purpose}.")

    def leave_out(self, topic: str, reason: str) -> None:
        """The first reason holds. It follows "Left out /topic: "."""
        self._reasons.setdefault(topic, reason)

    def leave_out_part(self, what: str, reason: str) -> None:
        """Something of this one bag, which is therefore named."""
        self.notes.leave_out(f"Left out {what} of {self._bag.name}: {reason}.")

    def finish(self) -> None:
        by_reason: dict[str, list[str]] = {}
        for topic, kind in self._bag.types.items():
            if topic not in self._used:
                reason = self._reasons.get(topic) or _usual_reason(topic, kind)
                by_reason.setdefault(reason, []).append(topic)
        for reason, topics in by_reason.items():
            named = ", ".join(topics[:MOST_NAMED])
            if len(topics) > MOST_NAMED:
                named += f" and {len(topics) - MOST_NAMED} more"
            self.notes.leave_out(f"Left out {named}: {reason}.")


def _usual_reason(topic: str, kind: str) -> str:
    if kind.endswith(CAMERA_TYPES):
        return "only pictures of the types Image and CompressedImage are read"
    if kind.endswith("Image"):
        return "pictures are read only for --cameras"
    if kind.endswith("TFMessage"):
        return "transforms are read only for a --task whose poses need them"
    if kind.endswith("PoseStamped"):
        return "poses are read only for a --task that observes them"
    if any(is_named(topic, name) for name in ROS_OWN_TOPICS):
        return "ROS's own bookkeeping"
    return "no states or commands of this arm in a type that trgail reads"
