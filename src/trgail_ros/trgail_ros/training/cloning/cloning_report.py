"""A cloning run's report: the losses, and how β was chosen."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from arm_core.policy.policy_file import BetaChoice
from arm_core.runs.evaluation import Evaluation
from arm_core.runs.folder import RunFolder
from arm_core.runs.learner import Row
from arm_core.support.html_reports import to_png, write_page
from arm_core.support.settings_files import to_plain
from trgail_ros.training.cloning.plan import CloningPlan


def write_cloning_report(
    folder: RunFolder,
    plan: CloningPlan,
    choice: BetaChoice,
    losses: list[Row],
    rollout_scores: dict[float, Evaluation],
) -> None:
    takes_beta = choice.low < choice.high
    figure = Figure((10, 3.4))
    figure.subplots_adjust(0.07, 0.15, 0.98, 0.9, wspace=0.25)
    panels = 1 + int(takes_beta) + int(bool(rollout_scores))
    loss_axes, *beta_axes = figure.subplots(1, panels, squeeze=False).ravel()
    _draw_losses(loss_axes, losses)
    if takes_beta:
        beta_axes[0].hist(plan.betas, 30, color="0.7")
        beta_axes[0].set(title="The demos", ylabel="episodes")
    if rollout_scores:
        _draw_rollouts(beta_axes[1], rollout_scores)
    for axes in beta_axes:
        axes.axvline(choice.value, color="tab:red", linewidth=1, label="chosen")
        axes.set(xlabel="β")
        axes.legend()
    write_page(
        folder.report,
        "trgail_ros",
        "cloning.html",
        name=folder.path.absolute().name,
        plan=plan,
        choice=choice,
        settings=to_plain(plan.settings) | {"updates": losses[-1]["steps"]},
        curves=to_png(figure),
    )


def _draw_losses(axes: Axes, losses: list[Row]) -> None:
    updates = [row["steps"] for row in losses]
    for part in ("training", "validation"):
        if part in losses[0]:
            axes.plot(updates, [row[part] for row in losses], ".-", label=part)
    axes.set(title="Negative log likelihood", xlabel="updates")
    axes.legend()


def _draw_rollouts(axes: Axes, scores: dict[float, Evaluation]) -> None:
    success_rates = np.array([score.success_rate for score in scores.values()], float)
    if np.nansum(success_rates):
        axes.plot(list(scores), 100 * success_rates, "o-")
        axes.set(title="Success in rollouts, %")
    else:
        axes.plot(list(scores), [score.mean_return for score in scores.values()], "o-")
        axes.set(title="Return in rollouts")
