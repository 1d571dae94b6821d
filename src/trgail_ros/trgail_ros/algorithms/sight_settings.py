"""The settings of the encoder through which the replay learner sees. This needs no torch."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from arm_core.support.setting_types import Count, NonNegative, Positive


@dataclass(frozen=True)
class SightSettings:
    """A preset's `sight` section. docs/how-to/simulated-cameras.md explains each."""

    first_updates: Annotated[int, Field(ge=0)] = 800
    learning_rate: Annotated[Positive, Field(alias="rate")] = 0.004
    redrawing: NonNegative = 0.3
    refit_after: Count = 20
    refit_updates: Annotated[int, Field(ge=0)] = 200
    refit_learning_rate: Annotated[Positive, Field(alias="refit_rate")] = 0.0005

    def refits_after(self, episodes: int) -> bool:
        """The gaps double, since each refit encodes every stored picture anew."""
        multiple, remainder = divmod(episodes, self.refit_after)
        return self.refit_updates > 0 and remainder == 0 and (multiple + 1).bit_count() == 1
