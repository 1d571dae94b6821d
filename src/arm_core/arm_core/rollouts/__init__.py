"""The one interface of every environment, and whole episodes from it."""

from arm_core.rollouts.environment import Environment, Step
from arm_core.rollouts.rollout import Act, Rollout, finish_episode, roll_out

__all__ = ["Act", "Environment", "Rollout", "Step", "finish_episode", "roll_out"]
