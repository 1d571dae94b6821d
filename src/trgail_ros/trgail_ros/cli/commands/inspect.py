"""`trgail inspect`."""

import json
import math
from dataclasses import asdict
from pathlib import Path

from arm_core.datasets.writing import check_new_file
from arm_core.support.arrays import Array
from arm_core.support.errors import naming, printable
from synergy_bc_ros.sli.inspection import Inspection
from trgail_ros.options import Inspect
from trgail_ros.training.demo_loading import load_demos, setup_of


def run(options: Inspect) -> None:
    if options.out:
        check_new_file(options.out)
    demos = load_demos(options, setup_of(options))
    demos.print_notes()
    episodes = demos.episodes
    with naming(options.demos):
        inspection = Inspection(episodes, options.sli)
    report = options.out or (None if options.json else _free_name(options.demos))
    if report:
        from synergy_bc_ros.sli.inspection_report import write_report

        write_report(report, options.demos.absolute().name, inspection)
    if options.json:
        print(json.dumps(_as_data(inspection), allow_nan=False))
        return
    lines = [f"{key:12} {value}" for key, value in inspection.facts().items()]
    lines += ["", inspection.verdict(), *inspection.cautions(), f"Report: {report}"]
    print(*map(printable, lines), sep="\n")


def _free_name(demos: Path) -> Path:
    stem, number = demos.absolute().stem, 1
    while (path := Path(f"{stem}-report{f'-{number}' * (number > 1)}.html")).exists():
        number += 1
    return path


def _as_data(inspection: Inspection) -> dict[str, object]:
    def listed(values: Array) -> list[float | None]:
        return [None if math.isnan(value) else value for value in values.tolist()]

    tracking = inspection.tracking
    return {
        "episodes": len(inspection.episodes),
        "steps": int(inspection.lengths.sum()),
        "action_dim": inspection.layout.action_dim,
        "fields": inspection.layout.widths,
        "names": [episode.name for episode in inspection.episodes],
        "sli_kind": inspection.kind,
        "sli": listed(inspection.sli),
        "beta": listed(inspection.beta),
        "tracking": tracking and asdict(tracking) | {"holds": tracking.holds},
        "cautions": inspection.cautions(),
    }
