"""`trgail inspect`."""

import json
from dataclasses import asdict
from pathlib import Path

from arm_core.datasets.notes import Notes
from arm_core.datasets.writing import check_new_file
from arm_core.support.errors import naming, printable
from synergy_bc_ros.sli.inspection import EpisodeSummary, Inspection
from trgail_ros.options import Inspect
from trgail_ros.training.demo_loading import load_demos, setup_of


def run(options: Inspect) -> None:
    report = options.out
    if report is None and not options.json:
        report = _free_name(options.demos)
    if report:
        check_new_file(report)
    demos = load_demos(options, setup_of(options))
    demos.print_notes()
    with naming(options.demos):
        inspection = Inspection(demos.episodes, options.sli)
    if report:
        from synergy_bc_ros.sli.inspection_report import write_report  # slow to import

        write_report(report, options.demos.absolute().name, inspection, demos.notes)
    if options.json:
        print(json.dumps(_as_data(inspection, demos.notes), allow_nan=False))
        return
    facts = inspection.facts() | inspection.camera_facts()
    lines = [f"{heading:12} {fact}" for heading, fact in facts.items()]
    lines += ["", inspection.verdict(), *inspection.cautions(), *inspection.camera_cautions()]
    lines.append(f"Report: {report}")
    for line in lines:
        print(printable(line))


def _free_name(demos: Path) -> Path:
    stem = demos.absolute().stem
    path = Path(f"{stem}-report.html")
    number = 1
    while path.exists():
        number += 1
        path = Path(f"{stem}-report-{number}.html")
    return path


def _as_data(inspection: Inspection, notes: Notes) -> dict[str, object]:
    summaries = inspection.summaries()
    tracking = None
    if inspection.tracking:
        tracking = asdict(inspection.tracking) | {"holds": inspection.tracking.holds}
    return {
        "episodes": len(summaries),
        "steps": int(inspection.lengths.sum()),
        "action_dim": inspection.layout.action_dim,
        "fields": inspection.layout.widths,
        "rate": inspection.layout.rate,
        "cameras": [asdict(camera) for camera in inspection.cameras],
        "names": [summary.name for summary in summaries],
        "sli_kind": inspection.kind,
        "sli": [summary.sli for summary in summaries],
        "beta": [summary.beta for summary in summaries],
        "tracking": tracking,
        "cautions": [*inspection.cautions(), *inspection.camera_cautions(), *notes.left_out],
        "used": notes.used,
        "left_out": notes.left_out,
        "per_episode": [_episode_as_data(summary) for summary in summaries],
    }


def _episode_as_data(summary: EpisodeSummary) -> dict[str, object]:
    return {
        "name": summary.name,
        "steps": summary.steps,
        "outcome": summary.outcome,
        "return": summary.episode_return,
        "sli": summary.sli,
        "beta": summary.beta,
        "cautions": summary.cautions,
    }
