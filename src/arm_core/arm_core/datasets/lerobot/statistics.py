"""The content of `meta/stats.json`, by which LeRobot's policies scale their inputs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from arm_core.datasets.episode import Episode
from arm_core.datasets.picture_views import ChosenPictures, JoinedPictures, in_blocks
from arm_core.spaces.fields import Field
from arm_core.support.arrays import Array

QUANTILES = {"q01": 0.01, "q10": 0.10, "q50": 0.50, "q90": 0.90, "q99": 0.99}
SAMPLED_PICTURES = 200
SAMPLED_PIXELS = 4096  # of each


def column_statistics(values: Array) -> dict[str, Any]:
    """Of values (steps, width) or (steps,). Each is a list of that width."""
    statistics: dict[str, list[Any]] = {
        name: [] for name in ("min", "max", "mean", "std", *QUANTILES)
    }
    # One column at a time, so that a large dataset is not copied whole as float64.
    for column in values.reshape(len(values), -1).T:
        column = column.astype(np.float64)
        found = [column.min(), column.max(), column.mean(), column.std()]
        found += np.quantile(column, list(QUANTILES.values())).tolist()
        for name, value in zip(statistics, found, strict=True):
            statistics[name].append(float(value))
    return statistics | {"count": [len(values)]}


def picture_statistics(episodes: Sequence[Episode], field: Field) -> dict[str, Any]:
    """Of a sample, as LeRobot's own are: from 0 to 1, and each of shape (channels, 1, 1)."""
    pictures = JoinedPictures([episode.images[field.name] for episode in episodes])
    sample = ChosenPictures(pictures, slice(None, None, max(len(pictures) // SAMPLED_PICTURES, 1)))
    pixels = []
    for block in in_blocks(sample):
        for picture in block.reshape(len(block), -1, field.shape[2]):
            pixels.append(picture[:: max(len(picture) // SAMPLED_PIXELS, 1)] / 255)
    statistics = {}
    for name, values in column_statistics(np.concatenate(pixels)).items():
        statistics[name] = [[[value]] for value in values]
    return statistics | {"count": [len(pixels)]}
