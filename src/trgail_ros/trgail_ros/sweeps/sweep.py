"""Run what is missing of a sweep, and write its tables and plots."""

import importlib.util
import sys

from arm_core.runs.folder import DEFAULT_PARENT, RunFolder
from arm_core.support.atomic_files import write_atomically
from arm_core.support.errors import TrgailError
from arm_core.support.stopping import catching_signals
from trgail_ros.options import Sweep
from trgail_ros.sweeps.local_pool import LocalPool
from trgail_ros.sweeps.scheduler import Pool, missing_work, run_all
from trgail_ros.sweeps.studies import Study, read_studies
from trgail_ros.sweeps.sweep_folder import FAILED, SweepFolder
from trgail_ros.sweeps.tables import markdown
from trgail_ros.sweeps.trials import Table, Trial, expand


def run_sweep(options: Sweep) -> None:
    studies = read_studies(options.file)
    tables = {name: expand(study, options.file) for name, study in studies.items()}
    wanted = _evaluations(studies, tables)
    if options.ray is not None:
        if importlib.util.find_spec("ray") is None:
            raise TrgailError("Ray is not installed. Install trgail with its [ray] extra.")
        from trgail_ros.sweeps.ray_pool import RayPool, connect

        connect(options.ray)
    folder = SweepFolder.open(options.out or DEFAULT_PARENT / options.file.stem)

    with catching_signals() as stop, RunFolder(folder.path).locked():
        todo = missing_work(folder, wanted)
        finished = len(wanted) - sum(len(work.episodes) for work in todo.values())
        print(f"{len(wanted)} trials, of which {finished} are finished already.", file=sys.stderr)
        if todo:
            pool: Pool
            if options.ray is None:
                pool = LocalPool(folder, options.workers, len(todo))
            else:
                pool = RayPool(folder, options.workers)
            run_all(folder, todo, pool, stop)
        text = "\n".join(_section(folder, name, studies[name], tables[name]) for name in studies)
        write_atomically(folder.tables, text)
    print(text)
    print(f"Tables and plots: {folder.tables}")

    stop.check()
    failures = sum(folder.outcome(trial, episodes) == FAILED for trial, episodes in wanted)
    if failures:
        raise TrgailError(
            f"{failures} of {len(wanted)} trials failed. The .error.txt files in "
            f"{folder.trials} say why. The same command tries them again."
        )


def _evaluations(studies: dict[str, Study], tables: dict[str, Table]) -> list[tuple[Trial, int]]:
    """Each trial with its number of episodes, once, however many studies ask for it."""
    evaluations = [
        (trial, studies[name].episodes)
        for name, table in tables.items()
        for trials in table.values()
        for trial in trials
    ]
    return list(dict.fromkeys(evaluations))


def _section(folder: SweepFolder, name: str, study: Study, table: Table) -> str:
    """One study's part of results.md. This also writes its plots."""
    # matplotlib would delay every error.
    from arm_core.support.html_reports import to_png
    from trgail_ros.sweeps.plots import plots

    outcomes = {
        cell: [folder.outcome(trial, study.episodes) for trial in trials]
        for cell, trials in table.items()
    }
    seeds = ", ".join(map(str, study.seeds))
    parts = [f"## {name}", f"Seeds {seeds}; {study.episodes:,} fresh episodes each."]
    parts.append(markdown(outcomes))
    for kind, figure in plots(study, outcomes):
        picture = f"{name}-{kind}.png"
        write_atomically(folder.path / picture, to_png(figure))
        parts.append(f"![{kind}](<{picture}>)")
    return "\n\n".join(parts) + "\n"
