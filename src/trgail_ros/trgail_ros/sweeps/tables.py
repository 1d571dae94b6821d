"""A study's results as Markdown."""

from collections.abc import Callable
from statistics import mean

from arm_core.runs.evaluation import wilson_interval
from trgail_ros.sweeps.studies import task_title
from trgail_ros.sweeps.sweep_folder import FAILED, NOT_RUN, Result
from trgail_ros.sweeps.trials import Row

METHOD_NAMES = {"bc": "BC", "gail": "GAIL", "sparse": "sparse RL", "trgail": "TRGAIL"}
MARKDOWN_CHARACTERS = "\\`*[]<>|&"

type Outcomes = dict[tuple[Row, str], list[Result | str]]
"""For each row and task, each seed's result, or else FAILED or NOT_RUN."""
type Figure = Callable[[list[Result]], str]


def finished(seeds: list[Result | str]) -> list[Result]:
    return [result for result in seeds if not isinstance(result, str)]


def label(row: Row) -> str:
    parts = [METHOD_NAMES.get(row.method, row.method)]
    if row.demos:
        parts.append("1 demo" if row.demos == 1 else f"{row.demos} demos")
    if row.expert_steps is not None:
        parts.append(f"expert of {row.expert_steps:,} steps")
    if row.variant:
        parts.append(row.variant)
    return ", ".join(parts)


def markdown(outcomes: Outcomes) -> str:
    tables = {
        "success %, [95% interval], (worst to best seed)": _success,
        "trajectory score in m": _trajectory_score,
        "million training steps": _million_steps,
    }
    results = [result for seeds in outcomes.values() for result in finished(seeds)]
    if any(result["trajectory_score"] is None for result in results):  # of a Gymnasium id
        tables["mean return"] = _mean_return
    return "\n\n".join(_table(outcomes, title, figure) for title, figure in tables.items())


def _table(outcomes: Outcomes, title: str, figure: Figure) -> str:
    rows = dict.fromkeys(row for row, _ in outcomes)
    tasks = dict.fromkeys(task for _, task in outcomes)
    lines = [[title, *map(task_title, tasks)], ["---"] * (len(tasks) + 1)]
    for row in rows:
        cells = [_cell(outcomes[row, task], figure) for task in tasks]
        lines.append([_escaped(label(row)), *cells])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(seeds: list[Result | str], figure: Figure) -> str:
    results = finished(seeds)
    parts = [figure(results)] if results else []
    for state in (FAILED, NOT_RUN):
        if state in seeds:
            parts.append(f"{seeds.count(state)} of {len(seeds)} {state}")
    return "; ".join(parts)


def _success(seeds: list[Result]) -> str:
    """The interval is over all seeds' episodes together, so it leaves out luck in training."""
    if all(result["success_rate"] is None for result in seeds):
        return "not judged"
    rates = [result["success_rate"] or 0 for result in seeds]
    episodes = sum(result["episodes"] for result in seeds)
    low, high = wilson_interval(round(mean(rates) * episodes), episodes)
    percents = [100 * share for share in (mean(rates), low, high, min(rates), max(rates))]
    return "{:.1f} [{:.1f}, {:.1f}] ({:.1f} to {:.1f})".format(*percents)


def _trajectory_score(seeds: list[Result]) -> str:
    scores = [result["trajectory_score"] for result in seeds]
    return "none" if None in scores else f"{mean(scores):.4f}"


def _mean_return(seeds: list[Result]) -> str:
    return f"{mean(result['mean_return'] for result in seeds):,.1f}"


def _million_steps(seeds: list[Result]) -> str:
    return f"{mean(result['steps'] for result in seeds) / 1e6:.2f}"


def _escaped(name: str) -> str:
    characters = " ".join(name.split())
    return "".join(f"\\{c}" if c in MARKDOWN_CHARACTERS else c for c in characters)
