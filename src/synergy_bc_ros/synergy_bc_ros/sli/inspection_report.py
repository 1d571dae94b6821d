"""The HTML report of `trgail inspect`."""

import io
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image

from arm_core.datasets.notes import Notes
from arm_core.support.arrays import Array
from arm_core.support.html_reports import to_png, write_page
from synergy_bc_ros.sli.inspection import Inspection

THUMBNAILS = 5  # for each camera
THUMBNAIL_SIDE = 360  # pixels
MOST_CURVES = 60
MOST_POINTS = 3000
MOST_TRACE_STEPS = 200
MOST_ROWS_SHOWN = 500  # a longer list of episodes starts folded, as browsers are slow to lay it out


def write_report(
    path: Path, source: str, inspection: Inspection, notes: Notes | None = None
) -> None:
    """`source` names the demos, and `notes` are their reader's."""
    ranking = inspection.ranking
    summaries = inspection.summaries()
    # The poor ones are at one end or the other, so the list goes by SLI.
    order = [*ranking, *np.flatnonzero(np.isnan(inspection.sli))]
    write_page(
        path,
        "synergy_bc_ros",
        "inspection.html",
        name=source,
        inspection=inspection,
        notes=notes or Notes(),
        episodes=[summaries[index] for index in order],
        thumbnails=_thumbnails(inspection),
        is_folded=len(order) > MOST_ROWS_SHOWN,
        overview=to_png(_overview(inspection)) if ranking.size else None,
        traces=to_png(_traces(inspection)) if ranking.size else None,
    )


def _thumbnails(inspection: Inspection) -> dict[str, list[tuple[str, bytes]]]:
    """For each camera, a few captions and JPEGs, from early in one episode to late in another."""
    episodes = inspection.episodes
    numbers = np.linspace(0, len(episodes) - 1, THUMBNAILS).round().astype(int)
    thumbnails: dict[str, list[tuple[str, bytes]]] = {}
    for number, progress in zip(numbers, np.linspace(0, 1, THUMBNAILS), strict=True):
        episode = episodes[number]
        step = round(progress * (len(episode) - 1))
        for name, pictures in episode.images.items():
            picture = Image.fromarray(np.broadcast_to(pictures[step], (*pictures.shape[1:3], 3)))
            picture.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
            buffer = io.BytesIO()
            picture.save(buffer, "JPEG", quality=85)
            caption = f"{episode.name or f'episode {number}'}, step {step}"
            thumbnails.setdefault(name, []).append((caption, buffer.getvalue()))
    return thumbnails


def _overview(inspection: Inspection) -> Figure:
    figure = Figure((10, 3.2))
    figure.subplots_adjust(left=0.06, bottom=0.16, right=0.99, top=0.9, wspace=0.3)
    panels = figure.subplots(1, 3 if inspection.tracking else 2)
    _draw_spread(panels[0], inspection)
    _draw_curves(panels[1], inspection)
    if inspection.tracking:
        _draw_tracking(panels[2], inspection, inspection.tracking.measure)
    return figure


def _draw_spread(axes: Axes, inspection: Inspection) -> None:
    sli = inspection.sli[inspection.ranking]
    margin = 0.002  # so that equal values still get a bar of some width
    axes.hist(sli, bins=min(40, 5 + len(sli) // 2), range=(sli[-1] - margin, sli[0] + margin))
    axes.set(title="Spread of SLI", xlabel="SLI", ylabel="episodes")
    axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))


def _draw_curves(axes: Axes, inspection: Inspection) -> None:
    ranking = inspection.ranking
    synergies = np.arange(1, inspection.curves.shape[1] + 1)
    axes.plot(synergies, inspection.curves[_thinned(ranking, MOST_CURVES)].T, color="0.8")
    axes.plot(synergies, inspection.curves[ranking[0]], ".-", label="highest SLI")
    axes.plot(synergies, inspection.curves[ranking[-1]], ".-", label="lowest SLI")
    axes.set(title="R² curves", xlabel="synergies kept", ylabel="variance explained")
    axes.legend(loc="lower right")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))


def _draw_tracking(axes: Axes, inspection: Inspection, measure: str) -> None:
    shown = _thinned(inspection.ranking, MOST_POINTS)
    axes.plot(inspection.beta[shown], inspection.measures[measure][shown], ".", alpha=0.5)
    axes.set(title=f"{measure.capitalize()} against β", xlabel="β")
    if measure == "success":
        axes.set_yticks((0, 1), ("no", "yes"))


def _traces(inspection: Inspection) -> Figure:
    figure = Figure((10, 2.8))
    figure.subplots_adjust(left=0.06, bottom=0.18, right=0.99, top=0.89, wspace=0.05)
    panels = figure.subplots(1, 2, sharey=True)
    ranking = inspection.ranking
    ends = {"highest": ranking[0], "lowest": ranking[-1]}
    for axes, (end, index) in zip(panels, ends.items(), strict=True):
        axes.plot(inspection.episodes[index].actions[:MOST_TRACE_STEPS], linewidth=0.8)
        axes.set(title=f"First actions of the episode with the {end} SLI", xlabel="step")
    return figure


def _thinned(indices: Array, most: int) -> Array:
    """At most so many, evenly spread."""
    places = np.linspace(0, len(indices) - 1, min(most, len(indices)))
    return indices[places.astype(int)]
