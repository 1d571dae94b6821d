"""How one arm's episodes have ended, and which of them a press of success belongs to."""

import json
from collections import Counter
from enum import StrEnum

# Nobody achieves a task and presses so soon, so such a press is for the episode before.
REACTION_SECONDS = 1.0


class Outcome(StrEnum):
    SUCCESS = "success"
    FAILURE = "failure"
    STOPPED = "stopped"
    UNJUDGED = "over"


class EpisodeLog:
    """Episodes are numbered from 1. Times are seconds of a monotonic clock."""

    def __init__(self) -> None:
        self.episode = 0  # the one that runs, or that ran last
        self.is_running = False
        self.last_outcome: Outcome | None = None
        self.late_successes: set[int] = set()  # episodes that had ended as failures
        self.verdict: bool | None = None  # by which a person has overruled a learned success
        self._tally: Counter[Outcome] = Counter()
        self._began_at = 0.0
        self._presses = 0
        self._pressed_episode: int | None = None

    def begin(self, now: float) -> None:
        self.episode += 1
        self.is_running = True
        self.verdict = None
        self._began_at = now

    def end(self, outcome: Outcome) -> None:
        self.is_running = False
        self.last_outcome = outcome
        self._tally[outcome] += 1

    def episode_for_press(self, now: float) -> int | None:
        """None before the first episode and after a stop."""
        has_judged_one = self.last_outcome in (Outcome.SUCCESS, Outcome.FAILURE)
        if not self.is_running:
            return self.episode if has_judged_one else None
        if has_judged_one and now - self._began_at < REACTION_SECONDS:
            return self.episode - 1
        return self.episode

    def press(self, now: float) -> bool:
        """Returns whether it is for the episode that runs."""
        episode = self.episode_for_press(now)
        self._presses += 1
        self._pressed_episode = episode
        if self.is_running and episode == self.episode:
            return True
        if episode is not None and self.last_outcome == Outcome.FAILURE:
            self._tally[Outcome.FAILURE] -= 1
            self._tally[Outcome.SUCCESS] += 1
            self.last_outcome = Outcome.SUCCESS
            self.late_successes.add(episode)
        return False

    def overrule(self, is_success: bool) -> bool:
        """For the episode that runs. Returns whether one does."""
        if self.is_running:
            self.verdict = is_success
        return self.is_running

    def to_json(self, now: float, steps: int) -> str:
        """The message on `episode/state`."""
        state = {
            "episode": self.episode,
            "running": self.is_running,
            "steps": steps,
            "last_outcome": self.last_outcome,
            "tally": self._tally,
            "episode_for_press": self.episode_for_press(now),
            "verdict": self.verdict,
            "presses": self._presses,
            "pressed_episode": self._pressed_episode,
        }
        return json.dumps(state)
