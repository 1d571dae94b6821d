"""What it is worth that an episode ends by itself.

log D is never positive. If nothing followed an end, failing at once would be the way to escape
it. So an end leads to an absorbing state, which pays for ever: after a success, more than any step
can, and after a failure, less. Neither failing early nor putting off a success is then rewarded.
"""

import torch
from torch import Tensor

from trgail_ros.algorithms.discriminator import trgail_reward


def absorbing_rewards(guidance: Tensor, succeeded: Tensor, alpha: float) -> Tensor:
    """For each step after each arm's end. `guidance` holds log D of the steps that were taken."""
    best = guidance.max().clamp(min=0)
    worst = guidance.min().clamp(max=0)
    return trgail_reward(torch.where(succeeded, best, worst), succeeded, alpha)
