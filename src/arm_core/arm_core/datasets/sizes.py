"""How large demos may be. Readers ask as soon as a file says how much it holds."""

from collections.abc import Iterable

from arm_core.datasets.episode import Episode
from arm_core.support.errors import InputError

MAX_EPISODES = 500_000
MAX_VALUES = 2_000_000_000  # 8 GB as float32
MAX_MESSAGES = 50_000_000  # of a bag's joints, poses and commands: 14 hours at 1 kHz


def check_size(episodes: int = 0, values: int = 0, messages: int = 0) -> None:
    for count, most, what in (
        (episodes, MAX_EPISODES, "episodes"),
        (values, MAX_VALUES, "values"),
        (messages, MAX_MESSAGES, "messages of joints, poses and commands"),
    ):
        if count > most:
            raise InputError(f"holds more than {most:,} {what}. Give a part of it.")


def within_limits(episodes: Iterable[Episode]) -> list[Episode]:
    """Those that have steps."""
    kept, values = list[Episode](), 0
    for episode in filter(len, episodes):
        kept.append(episode)
        values += episode.observations.size + episode.actions.size
        check_size(len(kept), values)
    return kept
