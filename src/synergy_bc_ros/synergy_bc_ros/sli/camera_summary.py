"""What `trgail inspect` tells of a camera. It is measured on the pictures, whatever their file."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from arm_core.datasets.episode import Episode, Pictures
from arm_core.datasets.picture_views import ChosenPictures, in_blocks
from arm_core.spaces.fields import Field
from arm_core.support.arrays import Array

MOST_BYTES = 2**30  # of one camera's pictures are looked at
LONG_UNCHANGED = 1.0  # s
LONG_UNCHANGED_STEPS = 30  # where the rate is unknown


@dataclass(frozen=True)
class CameraSummary:
    name: str
    width: int
    height: int
    pictures: int
    looked_at: int  # of the pictures. What follows is of those.
    rate: float | None  # new pictures a second
    new_share: float  # of the steps, whose picture differs from the one before
    longest_unchanged: int  # steps
    longest_unchanged_in: str  # the episode's name

    def fact(self) -> str:
        text = f"{self.width}×{self.height}, {self.pictures:,} pictures; "
        if self.looked_at < self.pictures:
            text += f"among {self.looked_at:,} of them, "
        if self.rate is None:
            text += f"a new one in {self.new_share:.0%} of the steps"
        else:
            text += f"new ones at {self.rate:.3g} Hz"
        if self.longest_unchanged:
            text += f", and none for up to {_steps(self.longest_unchanged)}"
        return text

    def cautions(self, step_rate: float | None) -> list[str]:
        most = LONG_UNCHANGED * step_rate if step_rate else LONG_UNCHANGED_STEPS
        if self.longest_unchanged <= most:
            return []
        return [
            f"The picture of '{self.name}' stays the same for {_steps(self.longest_unchanged)} of "
            f"'{self.longest_unchanged_in}'. Unless nothing moved in its view, the camera froze."
        ]


def summarise_camera(episodes: Sequence[Episode], camera: Field) -> CameraSummary:
    """Of a large dataset, only some episodes are decoded, evenly spread."""
    total = sum(map(len, episodes))
    budget = max(MOST_BYTES // math.prod(camera.shape), 2)
    looked_at = 0
    changes = []
    longest = 0
    longest_in = ""
    for episode in episodes[:: math.ceil(total / budget)]:
        pictures = ChosenPictures(episode.images[camera.name], slice(budget - looked_at))
        looked_at += len(pictures)
        is_new = _changes(pictures)
        changes.append(is_new)
        unchanged = int(np.diff(np.flatnonzero(np.r_[True, is_new, True])).max()) - 1
        if unchanged > longest:
            longest = unchanged
            longest_in = episode.name
    is_new = np.concatenate(changes)
    new_share = float(is_new.mean()) if len(is_new) else 1.0
    step_rate = episodes[0].layout.rate
    return CameraSummary(
        camera.name,
        width=camera.shape[1],
        height=camera.shape[0],
        pictures=total,
        looked_at=looked_at,
        rate=step_rate * new_share if step_rate else None,
        new_share=new_share,
        longest_unchanged=longest,
        longest_unchanged_in=longest_in,
    )


def _changes(pictures: Pictures) -> Array:
    """Whether each picture but the first differs from the one before."""
    changes = []
    previous = None
    for block in in_blocks(pictures):
        for picture in block:
            if previous is not None:
                changes.append(not np.array_equal(picture, previous))
            previous = picture
    return np.array(changes, bool)


def _steps(count: int) -> str:
    return "1 step" if count == 1 else f"{count:,} steps"
