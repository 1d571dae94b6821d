"""Which topics of a bag are the cameras that were asked for."""

from collections import Counter

from arm_core.datasets.bags.arm.states import ArmStates
from arm_core.datasets.bags.conventions import is_named, words_of
from arm_core.datasets.bags.episodes.camera_track import CameraTrack
from arm_core.datasets.bags.files.picture_index import PICTURE_TYPES, index_pictures
from arm_core.datasets.bags.files.streams import Bag
from arm_core.datasets.bags.options import BagOptions
from arm_core.datasets.bags.topic_notes import TopicNotes
from arm_core.datasets.cameras import choose_cameras, how_to_ask
from arm_core.robot.cameras import Camera
from arm_core.robot.profile import RobotProfile

# Drivers put these in every camera's topic, so they tell none from another.
USUAL_WORDS = {"image", "images", "raw", "rect", "color", "rgb", "compressed", "camera"}


def camera_tracks(
    bag: Bag, options: BagOptions, states: ArmStates, notes: TopicNotes
) -> dict[str, CameraTrack]:
    """By the name of each one's field."""
    topics = camera_topics(bag, options.robot)
    chosen = choose_cameras(options.cameras or (), topics)
    others = {name: topic for name, topic in topics.items() if topic not in chosen.values()}
    for topic in others.values():
        notes.leave_out(topic, how_to_ask(others))
    if not chosen:
        return {}

    names = {topic: name for name, topic in topics.items()}
    indexes = index_pictures(bag, list(chosen.values()))
    tracks = {}
    for name, topic in chosen.items():
        camera = options.robot.camera(names[topic]) if options.robot else Camera(topic)
        tracks[name] = CameraTrack(name, indexes[topic], camera.max_delay, states, notes)
    return tracks


def camera_topics(bag: Bag, robot: RobotProfile | None) -> dict[str, str]:
    """Each topic of pictures, by the name that the profile gives it or else by a short one."""
    topics = sorted(topic for topic, kind in bag.types.items() if kind in PICTURE_TYPES)
    named = {}
    for name, camera in robot.cameras.items() if robot else ():
        matches = [topic for topic in topics if is_named(topic, camera.topic)]
        if matches:
            named[name] = min(matches, key=len)
            topics.remove(named[name])

    short_names = {topic: _short_name(topic, topics) for topic in topics}
    uses = Counter([*named, *short_names.values()])
    for topic, name in short_names.items():
        if uses[name] > 1:
            name = "_".join(words_of(topic))
        while name in named:
            name += "_"
        named[name] = topic
    return named


def _short_name(topic: str, topics: list[str]) -> str:
    """`/wrist_camera/color/image_raw` is `wrist`."""
    words = [word for word in words_of(topic) if word not in USUAL_WORDS]
    if not words or not words[0][0].isalpha():
        words.insert(0, "camera")
    if topic.endswith("/compressed") and topic.removesuffix("/compressed") in topics:
        words.append("compressed")
    return "_".join(dict.fromkeys(words))
