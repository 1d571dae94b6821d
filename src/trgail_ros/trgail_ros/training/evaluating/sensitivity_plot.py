"""A panel for each difference that was measured."""

import math

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from arm_core.rollouts.variation import NOMINAL
from trgail_ros.training.evaluating.sensitivity import DIFFERENCES, Sensitivity

COLUMNS = 3


def plot_sensitivity(sensitivity: Sensitivity) -> Figure:
    rows = math.ceil(len(sensitivity.success) / COLUMNS)
    figure = Figure((9, 2.6 * rows), layout="constrained")
    for index, (name, points) in enumerate(sensitivity.success.items(), start=1):
        difference = DIFFERENCES[name]
        amounts, rates = zip(
            *sorted([(getattr(NOMINAL, name), sensitivity.nominal), *points]), strict=True
        )
        axes = figure.add_subplot(rows, COLUMNS, index)
        axes.plot([amount * difference.per_unit for amount in amounts], rates, "o-")
        axes.set(xlabel=f"{difference.title}, {difference.unit}", ylim=(-0.03, 1.05))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(alpha=0.3)
    figure.supylabel("success", fontsize="medium")
    return figure
