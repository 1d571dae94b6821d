"""A study's results as Markdown."""

from collections.abc import Callable
from statistics import mean
from typing import Any

from arm_core.runs.evaluation import wilson_interval
from trgail_ros.sweeps.studies import task_title
from trgail_ros.sweeps.trials import Row

METHOD_NAMES = {"bc": "BC", "gail": "GAIL", "sparse": "sparse RL", "trgail": "TRGAIL"}

Result = dict[str, Any]
Outcomes = dict[tuple[Row, str], list[Result | str]]
"""For each seed, its result, or else 'failed' or 'not run'."""


def finished(seeds: list[Result | str]) -> list[Result]:
    return [result for result in seeds if not isinstance(result, str)]


def label(row: Row) -> str:
    parts = [
        METHOD_NAMES.get(row.method, row.method),
        row.demos and f"{row.demos} demo{'s' * (row.demos > 1)}",
        row.expert_steps is not None and f"expert of {row.expert_steps:,} steps",
        row.variant,
    ]
    return ", ".join(part for part in parts if isinstance(part, str) and part)


def markdown(outcomes: Outcomes) -> str:
    tables = {
        "success %, [95% interval], (worst to best seed)": _success,
        "trajectory score in m": lambda seeds: f"{mean(r['trajectory_score'] for r in seeds):.4f}",
        "million training steps": lambda seeds: f"{mean(r['steps'] for r in seeds) / 1e6:.2f}",
    }
    return "\n\n".join(_table(outcomes, title, figure) for title, figure in tables.items())


def _table(outcomes: Outcomes, title: str, figure: Callable[[list[Result]], str]) -> str:
    rows, tasks = (list(dict.fromkeys(keys)) for keys in zip(*outcomes, strict=True))
    lines = [[title, *map(task_title, tasks)], ["---"] * (len(tasks) + 1)]
    for row in rows:
        cells = [_cell(outcomes[row, task], figure) for task in tasks]
        lines.append([_as_text(label(row)), *cells])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(seeds: list[Result | str], figure: Callable[[list[Result]], str]) -> str:
    notes = [f"{seeds.count(s)} of {len(seeds)} {s}" for s in ("failed", "not run") if s in seeds]
    return "; ".join(([figure(finished(seeds))] if finished(seeds) else []) + notes)


def _success(seeds: list[Result]) -> str:
    """The interval is over all seeds' episodes together, so it leaves out luck in training."""
    rates, episodes = [r["success_rate"] for r in seeds], sum(r["episodes"] for r in seeds)
    low, high = wilson_interval(round(mean(rates) * episodes), episodes)
    percents = [100 * share for share in (mean(rates), low, high, min(rates), max(rates))]
    return "{:.1f} [{:.1f}, {:.1f}] ({:.1f} to {:.1f})".format(*percents)


def _as_text(name: str) -> str:
    return "".join(f"\\{c}" if c in "\\`*[]<>|&" else c for c in " ".join(name.split()))
