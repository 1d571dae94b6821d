"""The HTML report of `trgail inspect`."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from arm_core.support.arrays import Array
from arm_core.support.html_reports import to_png, write_page
from synergy_bc_ros.sli.inspection import Inspection

LISTED = 5  # at either end of the ranking
MOST_CURVES, MOST_POINTS, MOST_TRACE_STEPS = 60, 3000, 200


def write_report(path: Path, source: str, inspection: Inspection) -> None:
    ranking = inspection.ranking
    count = min(LISTED, (len(ranking) + 1) // 2)
    ends = {"Highest SLI": ranking[:count], "Lowest SLI": ranking[count:][::-1][:count]}
    write_page(
        path,
        "synergy_bc_ros",
        "inspection.html",
        name=source,
        inspection=inspection,
        ends={title: indices.tolist() for title, indices in ends.items() if indices.size},
        overview=to_png(_overview(inspection)) if ranking.size else None,
        traces=to_png(_traces(inspection)) if ranking.size else None,
    )


def _thinned(indices: Array, most: int) -> Array:
    return indices[np.linspace(0, len(indices) - 1, min(most, len(indices))).astype(int)]


def _overview(inspection: Inspection) -> Figure:
    figure, ranking = Figure((10, 3.2)), inspection.ranking
    figure.subplots_adjust(0.06, 0.16, 0.99, 0.9, wspace=0.3)
    spread, curves, *third = figure.subplots(1, 3 if inspection.tracking else 2)
    sli = inspection.sli[ranking]
    spread.hist(sli, min(40, 5 + len(sli) // 2), range=(sli[-1] - 0.002, sli[0] + 0.002))
    spread.set(title="Spread of SLI", xlabel="SLI", ylabel="episodes")
    synergies = np.arange(1, inspection.curves.shape[1] + 1)
    curves.plot(synergies, inspection.curves[_thinned(ranking, MOST_CURVES)].T, color="0.8")
    for index, label in ((ranking[0], "highest SLI"), (ranking[-1], "lowest SLI")):
        curves.plot(synergies, inspection.curves[index], ".-", label=label)
    curves.set(title="R² curves", xlabel="synergies kept", ylabel="variance explained")
    curves.legend(loc="lower right")
    for axis in (spread.yaxis, curves.xaxis):
        axis.set_major_locator(MaxNLocator(6, integer=True))
    if inspection.tracking:
        _draw_tracking(third[0], inspection, inspection.tracking.measure)
    return figure


def _draw_tracking(axes: Axes, inspection: Inspection, measure: str) -> None:
    shown = _thinned(inspection.ranking, MOST_POINTS)
    axes.plot(inspection.beta[shown], inspection.measures[measure][shown], ".", alpha=0.5)
    axes.set(title=f"{measure.capitalize()} against β", xlabel="β")
    if measure == "success":
        axes.set_yticks((0, 1), ("no", "yes"))


def _traces(inspection: Inspection) -> Figure:
    figure = Figure((10, 2.8))
    figure.subplots_adjust(0.06, 0.18, 0.99, 0.89, wspace=0.05)
    panels = figure.subplots(1, 2, sharey=True)
    for axes, place, end in zip(panels, (0, -1), ("highest", "lowest"), strict=True):
        actions = inspection.episodes[inspection.ranking[place]].actions
        axes.plot(actions[:MOST_TRACE_STEPS], linewidth=0.8)
        axes.set(title=f"First actions of the episode with the {end} SLI", xlabel="step")
    return figure
