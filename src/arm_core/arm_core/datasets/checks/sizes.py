"""How large demos may be. Readers ask as soon as a file says how much it holds."""

from collections.abc import Iterable

from arm_core.datasets.episode import Episode
from arm_core.datasets.notes import Notes
from arm_core.pictures.limits import check_picture_size
from arm_core.support.errors import InputError

MAX_EPISODES = 500_000
MAX_VALUES = 2_000_000_000  # 8 GB as float32
MAX_MESSAGES = 50_000_000  # of a bag's joints, poses and commands: 14 hours at 1 kHz
MAX_CAMERAS = 16
MAX_PICTURES = 20_000_000  # of all cameras: 46 hours of four at 30 Hz


def check_size(
    episodes: int = 0, values: int = 0, messages: int = 0, cameras: int = 0, pictures: int = 0
) -> None:
    for count, limit, what in (
        (episodes, MAX_EPISODES, "episodes"),
        (values, MAX_VALUES, "values"),
        (messages, MAX_MESSAGES, "messages of joints, poses and commands"),
        (cameras, MAX_CAMERAS, "cameras"),
        (pictures, MAX_PICTURES, "pictures"),
    ):
        if count > limit:
            raise InputError(f"holds more than {limit:,} {what}. Give a part of it.")


def within_limits(episodes: Iterable[Episode], notes: Notes) -> list[Episode]:
    """The episodes that have steps. Reading stops as soon as they are past a limit."""
    kept = []
    empty = []
    values = 0
    pictures = 0
    for episode in episodes:
        if len(episode) == 0:
            empty.append(episode.name)
            continue
        kept.append(episode)
        values += episode.observations.size + episode.actions.size
        pictures += len(episode) * len(episode.images)
        check_size(len(kept), values, cameras=len(episode.images), pictures=pictures)
        for camera in episode.images.values():
            check_picture_size(*camera.shape[1:3])
    notes.leave_out_each(empty, "an episode needs at least one step")
    return kept
