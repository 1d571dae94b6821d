"""A cloning run's report: the losses, and how β was chosen."""

from dataclasses import asdict

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from arm_core.policy.policy_file import BetaChoice
from arm_core.runs.evaluation import Evaluation
from arm_core.runs.folder import RunFolder
from arm_core.support.html_reports import to_png, write_page
from trgail_ros.training.clone_preparation import CloneJob
from trgail_ros.training.history import Row


def write_report(
    run: RunFolder,
    job: CloneJob,
    choice: BetaChoice,
    losses: list[Row],
    tried: dict[float, Evaluation],
) -> None:
    figure = Figure((10, 3.4))
    figure.subplots_adjust(0.07, 0.15, 0.98, 0.9, wspace=0.25)
    fit, *others = figure.subplots(1, 1 + (choice.low < choice.high) + bool(tried), squeeze=False)[
        0
    ]
    for part in ("training", "validation"):
        if part in losses[0]:
            fit.plot(
                [row["steps"] for row in losses], [row[part] for row in losses], ".-", label=part
            )
    fit.set(title="Negative log likelihood", xlabel="updates")
    fit.legend()
    if others:
        others[0].hist(job.betas, 30, color="0.7")
        others[0].set(title="The demos", ylabel="episodes")
    if tried:
        _draw_rollouts(others[1], tried)
    for axes in others:
        axes.axvline(choice.value, color="tab:red", linewidth=1, label="chosen")
        axes.set(xlabel="β")
        axes.legend()
    write_page(
        run.report,
        "trgail_ros",
        "cloning.html",
        name=run.path.absolute().name,
        job=job,
        choice=choice,
        settings=asdict(job.settings) | {"updates": losses[-1]["steps"]},
        curves=to_png(figure),
    )


def _draw_rollouts(axes: Axes, tried: dict[float, Evaluation]) -> None:
    successes = np.array([found.success_rate for found in tried.values()], float)
    if np.nansum(successes):
        axes.plot(list(tried), 100 * successes, "o-")
        axes.set(title="Success in rollouts, %")
    else:
        axes.plot(list(tried), [found.mean_return for found in tried.values()], "o-")
        axes.set(title="Return in rollouts")
