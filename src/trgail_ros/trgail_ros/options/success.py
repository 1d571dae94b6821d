"""The options of `trgail success`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from trgail_ros.options.demos import DemoOptions
from trgail_ros.options.rules import SEED, Between


@dataclass
class Success(DemoOptions):
    """Learn to tell success from the pictures and the outcomes of takes."""

    out: Path | None = None
    """A new file for the classifier. By default, <name>-success.onnx."""
    steps: Annotated[int, Between(1, 1_000_000)] = 400
    """How many updates each of its three networks gets."""
    seed: Annotated[int, SEED] = 0
    """The same seed gives the same classifier."""
