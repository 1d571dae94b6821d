"""Near misses, made from pictures of success (N, cameras, side, side, 3).

Good demos never show a push that goes too far, or the arm at its goal without the object. A learner
would find both.
"""

import math

import torch
from torch import Tensor

PATCH_SIDES = (0.25, 0.7)  # of the picture's
DISPLACEMENTS = (0.1, 0.25)  # of the picture's side
CHANGED_PIXEL = 40  # of 255
CHANGED_SHARE = 0.06  # of a picture's pixels


def displace(good: Tensor, generator: torch.Generator) -> Tensor:
    """One camera's picture has slid aside, as if the move had gone astray."""
    count, cameras, side, _, _ = good.shape
    low, high = DISPLACEMENTS
    displaced = good.clone()
    places = torch.arange(side)
    for index, (choice, turn, share) in enumerate(
        torch.rand(count, 3, generator=generator).tolist()
    ):
        camera = int(choice * cameras)
        distance = side * (low + (high - low) * share)
        rows = (places + round(distance * math.sin(math.tau * turn))).clamp(0, side - 1)
        columns = (places + round(distance * math.cos(math.tau * turn))).clamp(0, side - 1)
        displaced[index, camera] = good[index, camera][rows][:, columns]
    return displaced


def patch(good: Tensor, bad: Tensor, generator: torch.Generator) -> Tensor:
    """A square of one camera's picture is from a failure. Those that hardly change are left out.

    So the network must check everything that the takes have changed, and not only the arm.
    """
    count, cameras, side, _, _ = good.shape
    low, high = PATCH_SIDES
    halves = side * (low + (high - low) * torch.rand(count, 1, 1, generator=generator)) / 2
    centres = side * torch.rand(count, 2, 1, generator=generator)
    rows, columns = ((torch.arange(side) - centres).abs() < halves).unbind(1)
    camera = torch.randint(cameras, (count, 1), generator=generator) == torch.arange(cameras)
    inside = camera[:, :, None, None] & rows[:, None, :, None] & columns[:, None, None, :]
    patched = torch.where(inside[..., None], bad, good)
    changed = ((patched.short() - good.short()).abs() > CHANGED_PIXEL).any(-1)
    return patched[changed.sum((1, 2, 3)) > CHANGED_SHARE * side**2]
