"""A run's report: learning curves and an animation of the policy that was kept."""

import io
from dataclasses import asdict

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter
from PIL import Image, ImageDraw

from arm_core.runs.folder import RunFolder
from arm_core.support.html_reports import to_png, write_page
from arm_sim_bridge.setups.task_loading import load_task
from arm_sim_bridge.sim.drawing import draw_frames
from arm_sim_bridge.tasks.bare_arm import pictured
from trgail_ros.training.history import History, Row
from trgail_ros.training.run_config import RunConfig

STEPS_PER_FRAME = 2
CURVES = {
    "reward": "Reward per step",
    "discriminator_loss": "Discriminator's loss (0.69: cannot tell)",
}


def write_report(run: RunFolder, config: RunConfig, history: History, summary: str) -> None:
    write_page(
        run.report,
        "trgail_ros",
        "run.html",
        name=run.path.absolute().name,
        config=config,
        settings=asdict(config.settings) | (asdict(config.replay) if config.replay else {}),
        history=history,
        summary=summary,
        curves=to_png(_curves(history, bool(config.replay))),
        animation=None if history.best_observations is None else _animation(config, history),
    )


def _curves(history: History, replays: bool) -> Figure:
    figure = Figure((9, 5.6))
    figure.subplots_adjust(0.08, 0.09, 0.98, 0.94, wspace=0.2, hspace=0.35)
    success, *others = figure.subplots(2, 2).ravel()
    if replays:
        success.plot(*_series(history.validations[1:], "success"), label="of recent episodes")
    else:
        success.plot(*_series(history.iterations, "success"), color="0.65", label="while exploring")
        success.plot(*_series(history.validations, "success"), "o-", label="validation")
    success.plot(*_series([history.best], "success"), "*", markersize=14, label="kept")
    success.set(title="Success", ylim=(-0.03, 1.05))
    success.yaxis.set_major_formatter(PercentFormatter(1))
    success.legend(loc="lower right")
    last = {"critic_loss": "Critic's loss"} if replays else {"kl": "KL divergence per update"}
    for axes, (name, title) in zip(others, (CURVES | last).items(), strict=True):
        axes.plot(*_series(history.iterations, name))
        axes.set(title=title)
    for axes in figure.axes:
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(alpha=0.3)
    figure.supxlabel("training steps", fontsize="medium")
    return figure


def _series(rows: list[Row], name: str) -> tuple[list[float], list[float]]:
    rows = [row for row in rows if name in row]
    return [row["steps"] for row in rows], [row[name] for row in rows]


def _animation(config: RunConfig, history: History) -> bytes:
    """The first validation episodes, one after another in real time, as a GIF."""
    task, frames = pictured(load_task(config.task), config.interface()), list[Image.Image]()
    shown = slice(
        (len(np.asarray(history.best_success_by_step)) - 1) % STEPS_PER_FRAME, None, STEPS_PER_FRAME
    )
    observations = np.asarray(history.best_observations)[1:][shown].swapaxes(0, 1)
    successes = np.asarray(history.best_success_by_step)[shown].T
    for number, (episode, success) in enumerate(zip(observations, successes, strict=True), 1):
        for frame, achieved in zip(draw_frames(task, episode), success, strict=True):
            label = f"episode {number}{': success' if achieved else ''}"
            ImageDraw.Draw(frame).text((8, 6), label, "green" if achieved else "gray", font_size=15)
            frames.append(frame.quantize(64, Image.Quantize.FASTOCTREE))
    buffer = io.BytesIO()
    milliseconds = 1000 * STEPS_PER_FRAME / task.rate
    frames[0].save(buffer, "GIF", append_images=frames[1:], duration=milliseconds, loop=0)
    return buffer.getvalue()
