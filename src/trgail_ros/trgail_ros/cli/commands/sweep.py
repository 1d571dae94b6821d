"""`trgail sweep`."""

import importlib.util
import sys
from pathlib import Path

from arm_core.runs.folder import DEFAULT_PARENT, RunFolder
from arm_core.support.atomic_files import write_atomically
from arm_core.support.errors import InputError, TrgailError
from arm_core.support.stopping import StopRequest
from trgail_ros.options.commands import Sweep
from trgail_ros.sweeps.local_pool import LocalPool
from trgail_ros.sweeps.results import Results
from trgail_ros.sweeps.scheduler import Pool, missing_work, run_all
from trgail_ros.sweeps.studies import Study, read_studies
from trgail_ros.sweeps.tables import Result, markdown
from trgail_ros.sweeps.trials import Table, Trial, expand


def run(options: Sweep) -> None:
    studies = read_studies(options.file)
    tables = {name: expand(study, options.file) for name, study in studies.items()}
    if options.ray is not None:
        if importlib.util.find_spec("ray") is None:
            raise TrgailError("Ray is not installed. Install trgail with its [ray] extra.")
        from trgail_ros.sweeps.ray_pool import RayPool, connect

        connect(options.ray)
    results = _open(options.out or DEFAULT_PARENT / options.file.stem)
    wanted = {
        (trial, studies[name].episodes): None
        for name, table in tables.items()
        for trials in table.values()
        for trial in trials
    }
    stop = StopRequest.on_signals()
    with RunFolder(results.folder).locked():
        todo = missing_work(results, wanted)
        skipped = len(wanted) - sum(len(work.episodes) for work in todo.values())
        print(f"{len(wanted)} trials, of which {skipped} are finished already.", file=sys.stderr)
        if todo:
            pool: Pool = (
                LocalPool(results, options.workers, len(todo))
                if options.ray is None
                else RayPool(results, options.workers)
            )
            run_all(results, todo, pool, stop)
        sections = [_report(results, name, studies[name], tables[name]) for name in studies]
        write_atomically(results.folder / "results.md", "\n".join(sections))
    print(*sections, f"Tables and plots: {results.folder / 'results.md'}", sep="\n")
    stop.check()
    if failed := [key for key in wanted if _outcome(results, *key) == "failed"]:
        raise TrgailError(
            f"{len(failed)} of {len(wanted)} trials failed. The .error.txt files in "
            f"{results.trials} say why. The same command tries them again."
        )


def _open(folder: Path) -> Results:
    results = Results(folder)
    if folder.is_dir() and not results.trials.is_dir() and any(folder.iterdir()):
        raise InputError(f"{folder}: holds files that are not a sweep's. Choose another --out.")
    try:
        results.trials.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        cause = f"cannot be made a folder ({error.strerror})"
        raise InputError(f"{folder}: {cause}. Choose another --out.") from error
    return results


def _outcome(results: Results, trial: Trial, episodes: int) -> Result | str:
    return results.load(trial, episodes) or (
        "failed" if results.error(trial).exists() else "not run"
    )


def _report(results: Results, name: str, study: Study, table: Table) -> str:
    from arm_core.support.html_reports import to_png  # matplotlib would delay every error
    from trgail_ros.sweeps.plots import plots

    outcomes = {
        cell: [_outcome(results, trial, study.episodes) for trial in trials]
        for cell, trials in table.items()
    }
    seeds = ", ".join(map(str, study.seeds))
    parts = [f"## {name}", f"Seeds {seeds}; {study.episodes:,} fresh episodes each."]
    parts.append(markdown(outcomes))
    for kind, figure in plots(study, outcomes):
        picture = f"{name}-{kind}.png"
        write_atomically(results.folder / picture, to_png(figure))
        parts.append(f"![{kind}](<{picture}>)")
    return "\n\n".join(parts) + "\n"
