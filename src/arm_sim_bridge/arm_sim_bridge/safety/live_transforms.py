"""The last seconds of /tf, and all of /tf_static. `now` is in seconds of the monotonic clock."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from arm_core.support.arrays import Array
from arm_core.transforms.links import LONGEST_HOLD
from arm_core.transforms.log import TransformLog
from arm_core.transforms.tree import TransformTree

FORGET_EVERY = 0.5  # s


class LiveTransforms:
    def __init__(self, base_frame: str) -> None:
        self.clock_offset = 0  # ns by which the arm's stamps are ahead of the monotonic clock
        self._base_frame = base_frame
        self._log = TransformLog(thins=True)
        self._forgot_at = 0.0

    def take(self, now: float, messages: Sequence[bytes], is_static: bool) -> None:
        """Serialised `TFMessage`s that have come since the last call."""
        moment = round(now * 1e9)
        if messages:
            # Each gets a time of its own, by which it is told from those that were used.
            self._log.add(messages, np.arange(moment - len(messages), moment), is_static)
        if now - self._forgot_at > FORGET_EVERY:
            self._log.forget(before=moment - LONGEST_HOLD)
            self._forgot_at = now

    def tree(self) -> TransformTree:
        return TransformTree(
            self._log, self._base_frame, partial(self._log.link, timing=self.times)
        )

    def times(self, received: Array, stamps: Array | None) -> Array:
        """On the arm's clock. What has no stamp is taken to be measured as it arrived."""
        if stamps is None:
            return received + self.clock_offset
        return np.where(stamps == 0, received + self.clock_offset, stamps)
