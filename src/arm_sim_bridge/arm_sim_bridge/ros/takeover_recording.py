"""Mark each episode as a take for the recorder. Those in which a person drove are kept."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from rclpy.node import Node

from arm_core.datasets.bags.marks import Amendment, Take
from arm_sim_bridge.ros.episode_log import Outcome
from arm_sim_bridge.ros.realtime_env import RealtimeEnv
from arm_sim_bridge.ros.recorder_link import LAST_SAVE_SECONDS, RecorderLink
from arm_sim_bridge.safety.terminal import say

OUTCOMES = {Outcome.SUCCESS: True, Outcome.FAILURE: False}


class TakeoverRecording:
    """Each method is called as its event happens, and so takes the arm's latest stamp."""

    def __init__(self, node: Node, env: RealtimeEnv, task_name: str | None, last_take: int) -> None:
        self.recorder = RecorderLink(node)
        self._env = env
        self._take = Take(last_take, 0, 0, None, task_name, env.layout, env.interface.robot)
        self._is_under_way = False
        self._unsaved: int | None = None  # the number of a kept take
        self._failures: dict[int, int] = {}  # the takes that were kept as such, by episode

    def begin(self) -> None:
        stamp = self._env.stamp
        number = self._take.number + 1
        take = self._env.with_cameras(self._take)
        self._take = replace(take, number=number, first=stamp, last=stamp, pauses=(), takeovers=())
        self._is_under_way = True
        self.recorder.mark(self._take.mark("start"))

    def add_step(self, first: int, is_taken: bool) -> None:
        """`first` is the stamp of the state that its action answered."""
        last = self._env.stamp
        takeovers = self._take.takeovers
        if is_taken:
            if takeovers and takeovers[-1][1] == first:
                first = takeovers[-1][0]
                takeovers = takeovers[:-1]
            takeovers = (*takeovers, (first, last))
        self._take = replace(self._take, last=last, takeovers=takeovers)

    @contextmanager
    def paused(self) -> Iterator[None]:
        self.recorder.mark(self._take.mark("pause"))
        yield
        if self._env.stamp > self._take.last:
            pauses = (*self._take.pauses, (self._take.last, self._env.stamp))
            self._take = replace(self._take, pauses=pauses, last=self._env.stamp)
        self.recorder.mark(self._take.mark("resume"))

    def end(self) -> None:
        self._is_under_way = False
        if not self._take.takeovers:
            self.recorder.mark(self._take.mark("discard"))
            return
        log = self._env.log
        outcome = None if log.is_running else OUTCOMES.get(log.last_outcome or Outcome.UNJUDGED)
        self.recorder.mark(replace(self._take, outcome=outcome).mark("keep"))
        self._unsaved = self._take.number
        if outcome is False:
            self._failures[log.episode] = self._take.number

    def tend(self) -> None:
        """Call many times a second."""
        self.recorder.tick(time.monotonic())
        for episode in self._env.log.late_successes & self._failures.keys():
            self.recorder.mark(Amendment(self._failures.pop(episode), outcome=True).mark())
        if self._unsaved is not None and self.recorder.has_saved(self._unsaved):
            say(f"Take {self._unsaved}: kept.")
            self._unsaved = None

    def close(self) -> None:
        """An episode that Ctrl-C has cut short is kept too, since a run may have no other end."""
        if self._is_under_way:
            self.end()
        self._env.linger(self._is_all_saved, LAST_SAVE_SECONDS)
        if self._unsaved is not None:
            say(f"Take {self._unsaved}: may be lost: the recorder has not confirmed it.")

    def _is_all_saved(self) -> bool:
        self.tend()
        return self._unsaved is None
