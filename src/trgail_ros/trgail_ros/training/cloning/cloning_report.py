"""A cloning run's report: the losses, and how β was chosen."""

import math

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

CLIMB = 2.0  # of the validation loss, above its least
OVERFITTED = 1.25  # times the least error on held-out episodes


def write_cloning_report(
    folder: RunFolder,
    plan: CloningPlan,
    choice: BetaChoice,
    losses: list[Row],
    rollout_scores: dict[float, Evaluation],
) -> None:
    takes_beta = choice.low < choice.high
    figure = Figure((11, 3.4))
    figure.subplots_adjust(0.06, 0.15, 0.98, 0.9, wspace=0.32)
    panels = 2 + int(takes_beta) + int(bool(rollout_scores))
    error_axes, loss_axes, *beta_axes = figure.subplots(1, panels, squeeze=False).ravel()
    _draw_losses(error_axes, losses, "_error")
    error_axes.set(title="Error of the actions", ylim=(0, None))
    _draw_losses(loss_axes, losses)
    loss_axes.set(title="Negative log likelihood")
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
        verdict=describe_fit(losses),
        curves=to_png(figure),
    )


def describe_fit(losses: list[Row]) -> str:
    """What the curves of the held-out episodes mean, or nothing if there are none."""
    last = losses[-1]
    if "validation_error" not in last:
        return ""
    error = last["validation_error"]
    text = (
        f"On held-out episodes the actions are off by {error:.2f} of their standard deviation, "
        f"and on the others by {last['training_error']:.2f}."
    )
    least_loss = min(row["validation"] for row in losses)
    if last["validation"] - least_loss < CLIMB:
        return text
    text += (
        f" The validation loss climbs from {least_loss:.0f} to {last['validation']:.0f}, since the "
        "network narrows its spread to the error on the training episodes. The policy acts "
        "without that spread, so judge it by the error of the actions."
    )
    best = min(losses, key=lambda row: row.get("validation_error", math.inf))
    if error < OVERFITTED * best["validation_error"]:
        return f"{text} That has stayed near its least."
    return (
        f"{text} That was lower, {best['validation_error']:.2f}, after {best['steps']:,} updates, "
        "so the demos are being learned by heart. Record more, or try fewer --steps."
    )


def _draw_losses(axes: Axes, losses: list[Row], suffix: str = "") -> None:
    for part in ("training", "validation"):
        rows = [row for row in losses if part + suffix in row]
        if rows:
            updates = [row["steps"] for row in rows]
            axes.plot(updates, [row[part + suffix] for row in rows], ".-", label=part)
    axes.set(xlabel="updates")
    if axes.lines:
        axes.legend()


def _draw_rollouts(axes: Axes, scores: dict[float, Evaluation]) -> None:
    success_rates = np.array([score.success_rate for score in scores.values()], float)
    if np.nansum(success_rates):
        axes.plot(list(scores), 100 * success_rates, "o-")
        axes.set(title="Success in rollouts, %")
    else:
        axes.plot(list(scores), [score.mean_return for score in scores.values()], "o-")
        axes.set(title="Return in rollouts")
