"""A study's success, against whatever it varies about the demos."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from statistics import mean

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from trgail_ros.sweeps.studies import Study, task_title
from trgail_ros.sweeps.sweep_folder import Result
from trgail_ros.sweeps.tables import Outcomes, finished, label
from trgail_ros.sweeps.trials import Row

type Placement = Callable[[Row, Result], tuple[Row, float]]
"""The line on which a result lies, and where along the x axis."""


def plots(study: Study, outcomes: Outcomes) -> Iterator[tuple[str, Figure]]:
    """Lines are means over runs, and bands reach from the worst run to the best."""
    if len(study.demos) > 1:
        figure = _lines(study, outcomes, _by_count, "number of demos")
        for axes in figure.axes:
            axes.set_xscale("log")
            axes.set_xticks(study.demos, map(str, study.demos))
            axes.xaxis.set_minor_locator(NullLocator())
        yield "demos", figure
    if len(study.expert_steps) > 1:
        figure = _lines(study, outcomes, _by_quality, "demos that succeed, %")
        for axes in figure.axes:
            axes.plot((0, 100), (0, 100), ":", color="gray")
        yield "quality", figure
    if len(study.demos) == len(study.expert_steps) == 1:
        yield "success", _bars(study, outcomes)


def _by_count(row: Row, _: Result) -> tuple[Row, float]:
    return Row(row.method, None, row.expert_steps, row.variant), row.demos or 0


def _by_quality(row: Row, result: Result) -> tuple[Row, float]:
    """Each seed has its own expert, so runs are grouped by how good their demos turned out."""
    percent = 100 * (result["demo_success"] or 0)
    return Row(row.method, row.demos, None, row.variant), round(percent, -1)


def _spread(seeds: list[Result]) -> tuple[float, float, float]:
    rates = [100 * (result["success_rate"] or 0) for result in seeds]
    return mean(rates), min(rates), max(rates)


def _lines(study: Study, outcomes: Outcomes, place: Placement, x_label: str) -> Figure:
    figure = Figure((1 + 3.4 * len(study.tasks), 3.4), layout="constrained")
    panels = figure.subplots(1, len(study.tasks), sharey=True, squeeze=False)[0]
    for axes, task in zip(panels, study.tasks, strict=True):
        lines: dict[str, dict[float, list[Result]]] = defaultdict(lambda: defaultdict(list))
        for (row, row_task), seeds in outcomes.items():
            if row_task != task or not row.demos:
                continue
            for result in finished(seeds):
                line, x = place(row, result)
                lines[label(line)][x].append(result)
        for name, points in lines.items():
            xs, means, lows, highs = np.transpose(
                [(x, *_spread(points[x])) for x in sorted(points)]
            )
            axes.plot(xs, means, "o-", label=_plain(name))
            axes.fill_between(xs, lows, highs, alpha=0.2)
        axes.set(title=task_title(task), xlabel=x_label, ylim=(-3, 103))
        axes.grid(alpha=0.3)
    panels[0].set(ylabel="success, %")
    if panels[0].lines:
        panels[0].legend(loc="lower right")
    return figure


def _bars(study: Study, outcomes: Outcomes) -> Figure:
    rows = list(dict.fromkeys(row for row, _ in outcomes))
    figure = Figure((4 + 2.4 * len(study.tasks), 1.2 + 0.3 * len(rows)), layout="constrained")
    panels = figure.subplots(1, len(study.tasks), sharey=True, squeeze=False)[0]
    for axes, task in zip(panels, study.tasks, strict=True):
        for place, row in enumerate(rows):
            results = finished(outcomes[row, task])
            if results:
                middle, low, high = _spread(results)
                axes.barh(place, middle, xerr=[[middle - low], [high - middle]], color="C0")
        axes.set(title=task_title(task), xlabel="success, %", xlim=(0, 100))
    panels[0].set_yticks(range(len(rows)), [_plain(label(row)) for row in rows])
    panels[0].invert_yaxis()
    return figure


def _plain(text: str) -> str:
    return text.replace("$", r"\$")  # matplotlib would read it as mathematics
