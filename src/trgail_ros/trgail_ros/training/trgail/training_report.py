"""A run's report: learning curves and an animation of the policy that was kept."""

import io
from contextlib import ExitStack, closing

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter
from PIL import Image, ImageDraw

from arm_core.policy.policy_file import Policy
from arm_core.runs.folder import RunFolder
from arm_core.runs.learner import Row
from arm_core.support.html_reports import to_png, write_page
from arm_core.support.settings_files import to_plain
from arm_sim_bridge.setups.setup import ArmSetup, Setup
from arm_sim_bridge.sim.drawing import Drawing, scene_of
from arm_sim_bridge.sim.renderer import NoGlError
from trgail_ros.training.evaluating.sensitivity import (
    OF_THE_TRACKER,
    Sensitivity,
    measure_sensitivity,
)
from trgail_ros.training.evaluating.sensitivity_plot import plot_sensitivity
from trgail_ros.training.trgail.history import History
from trgail_ros.training.trgail.run_config import RunConfig

STEPS_PER_FRAME = 2
FEWEST_STEPS_FOR_SENSITIVITY = 100_000  # A shorter run would take longer to report than to train.
SHARED_CURVES = {
    "reward": "Reward per step",
    "discriminator_loss": "Discriminator's loss (0.69: cannot tell)",
}
# The replay learner has no use for these settings.
ONLY_PPO = (
    "arms",
    "stop_at",
    "keep",
    "averaging",
    "cloned_spread",
    "fresh_spread",
    "critic_warmup",
    "gae_lambda",
    "clip",
    "entropy",
    "max_kl",
    "kl_tightening",
    "minibatch",
    "policy_epochs",
    "critic_epochs",
    "policy_rate",
    "critic_rate",
)


def write_training_report(
    folder: RunFolder,
    config: RunConfig,
    setup: Setup,
    history: History,
    summary: str,
    is_finished: bool,
) -> None:
    settings = to_plain(config.settings) | {"arms": config.arms}
    if config.replay:
        settings = {key: value for key, value in settings.items() if key not in ONLY_PPO}
        settings |= to_plain(config.replay)
    animation = None
    no_animation = ""
    with ExitStack() as cleanup:
        drawing = None
        if isinstance(setup, ArmSetup):  # The renderer starts while the curves are plotted.
            drawing = cleanup.enter_context(closing(Drawing(scene_of(setup.task, setup.interface))))
        curves = to_png(_curves(history, replays=config.replay is not None))
        if drawing and history.best_observations is not None:
            try:
                animation = _animation(drawing, history)
            except NoGlError as error:
                no_animation = str(error)
    sensitivity = _sensitivity(config, setup, history) if is_finished else None
    write_page(
        folder.report,
        "trgail_ros",
        "run.html",
        name=folder.path.absolute().name,
        config=config,
        settings=settings,
        history=history,
        summary=summary,
        curves=curves,
        animation=animation,
        no_animation=no_animation,
        sensitivity=sensitivity,
        sensitivity_plot=to_png(plot_sensitivity(sensitivity)) if sensitivity else None,
    )


def _sensitivity(config: RunConfig, setup: Setup, history: History) -> Sensitivity | None:
    """To the tracker's errors, for a policy that was trained in simulation to meet them."""
    if not isinstance(setup, ArmSetup):
        return None
    is_for_a_lab = config.settings.vary and not config.replay and setup.interface.measured_poses
    # The simulator judges by the task's own test, which another success topic may not share.
    if not is_for_a_lab or config.success_topic or history.steps < FEWEST_STEPS_FOR_SENSITIVITY:
        return None
    start_episode = Policy(history.best_policy).start_episode
    return measure_sensitivity(setup, start_episode, config.arms, config.seed, OF_THE_TRACKER)


def _curves(history: History, replays: bool) -> Figure:
    figure = Figure((9, 5.6))
    figure.subplots_adjust(0.08, 0.09, 0.98, 0.94, wspace=0.2, hspace=0.35)
    success, *other_axes = figure.subplots(2, 2).ravel()
    if replays:
        success.plot(*_series(history.validations[1:], "success"), label="of recent episodes")
        titles = SHARED_CURVES | {"critic_loss": "Critic's loss"}
    else:
        success.plot(*_series(history.iterations, "success"), color="0.65", label="while exploring")
        success.plot(*_series(history.validations, "success"), "o-", label="validation")
        titles = SHARED_CURVES | {"kl": "KL divergence per update"}
    success.plot(*_series([history.best], "success"), "*", markersize=14, label="kept")
    success.set(title="Success", ylim=(-0.03, 1.05))
    success.yaxis.set_major_formatter(PercentFormatter(1))
    success.legend(loc="lower right")

    for axes, (name, title) in zip(other_axes, titles.items(), strict=True):
        axes.plot(*_series(history.iterations, name), marker=".", markersize=3)
        axes.set(title=title)
    if "return" in history.best and not history.best["success"]:
        success.clear()
        success.plot(*_series(history.validations, "return"), "o-")
        success.set(title="Mean return in validation (no success was reported)")
    for axes in figure.axes:
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(alpha=0.3)
    figure.supxlabel("training steps", fontsize="medium")
    return figure


def _series(rows: list[Row], name: str) -> tuple[list[float], list[float]]:
    rows = [row for row in rows if name in row]
    return [row["steps"] for row in rows], [row[name] for row in rows]


def _animation(drawing: Drawing, history: History) -> bytes:
    """The stored episodes, one after another in real time, as a GIF."""
    success_by_step = np.asarray(history.best_success_by_step)
    # Counted back from the last step, by which an episode is judged.
    shown = slice((len(success_by_step) - 1) % STEPS_PER_FRAME, None, STEPS_PER_FRAME)
    episodes = np.asarray(history.best_observations)[1:][shown].swapaxes(0, 1)

    frames: list[Image.Image] = []
    for index, observations in enumerate(episodes):
        pictures = map(drawing.overview, observations)
        for picture, is_achieved in zip(pictures, success_by_step[shown, index], strict=True):
            label = f"episode {index + 1}: success" if is_achieved else f"episode {index + 1}"
            colour = "green" if is_achieved else "gray"
            ImageDraw.Draw(picture).text((8, 6), label, colour, font_size=15)
            frames.append(picture.quantize(64, Image.Quantize.FASTOCTREE))
    buffer = io.BytesIO()
    milliseconds = 1000 * STEPS_PER_FRAME / drawing.task.rate
    frames[0].save(buffer, "GIF", append_images=frames[1:], duration=milliseconds, loop=0)
    return buffer.getvalue()
