"""Turn `bc`'s options into a run. Whatever is wrong shows before anything is written."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from arm_core.datasets.loading import digest
from arm_core.policy.policy_file import NO_BETA, BetaChoice
from arm_core.runs.folder import RunFolder
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError, naming
from arm_core.support.settings_files import parse, read_yaml
from arm_sim_bridge.gymnasium_tasks.task import AnyTask
from synergy_bc_ros.cloning.beta_choice import Supported
from synergy_bc_ros.cloning.clone_settings import CloneSettings
from synergy_bc_ros.cloning.splitting import split
from synergy_bc_ros.sli.inspection import Inspection
from trgail_ros.options.commands import Bc
from trgail_ros.training.demo_loading import load_demos

STEM = "bc"


@dataclass(frozen=True)
class CloneJob:
    options: Bc
    settings: CloneSettings
    task: AnyTask | None
    inspection: Inspection
    betas: Array  # on which each episode is conditioned
    settled_beta: BetaChoice  # unless rollouts are to choose

    @property
    def rolls_out(self) -> bool:
        return self.task is not None and self.settled_beta.basis not in ("none", "given")

    def config(self) -> dict[str, Any]:
        """Everything that decides the result, but for the place of the demos."""
        options, episodes = self.options, self.inspection.episodes
        return {
            "method": "bc" if options.no_beta else "sli-bc",
            "task": options.task,
            "seed": options.seed,
            "beta": options.beta,
            "sli": self.inspection.kind,
            "demos": digest(episodes),
            **asdict(self.settings),
            "layers": list(self.settings.layers),
        }


def prepare_job(options: Bc) -> CloneJob:
    settings = _settings(options)
    episodes, task = load_demos(options)
    with naming(options.demos):
        inspection = Inspection(episodes, options.sli)
        if np.isnan(inspection.sli).all():
            raise InputError("no action changes within any episode. Give demos that move.")
    # An episode without an SLI never moved, which is no reason to rank it either way.
    betas = np.nan_to_num(inspection.beta) * (not options.no_beta)
    trained, _ = split(len(episodes), settings.validation_share, options.seed)
    supported = Supported(betas[trained])
    if options.beta is not None:
        choice = supported.given(options.beta)
    elif np.ptp(supported.betas) == 0:
        choice, betas = NO_BETA, 0 * betas
    else:
        choice = supported.by_records(*inspection.records(trained))
    return CloneJob(options, settings, task, inspection, betas, choice)


def open_run(job: CloneJob) -> RunFolder:
    options, config = job.options, job.config()
    if not options.resume:
        return RunFolder.create(options.out, STEM, config | {"from": str(options.demos.absolute())})
    run = RunFolder(options.out) if options.out else RunFolder.newest(STEM)
    stored = run.read_config()
    for name, value in config.items():
        if value != stored.get(name):
            was = "other demos" if name == "demos" else f"{name} {stored.get(name)}, not {value}"
            remedy = "Resume it as it was, or start a new run."
            raise InputError(f"{run.path}: was started with {was}. {remedy}")
    return run


def _settings(options: Bc) -> CloneSettings:
    values = read_yaml(options.preset) if options.preset else {}
    parse(CloneSettings, values, options.preset)
    if options.steps == 0:
        raise InputError("--steps is 0, which would clone nothing. Use 1 or more.")
    given = {"network": options.network, "head": options.head, "updates": options.steps}
    values |= {name: value for name, value in given.items() if value is not None}
    return parse(CloneSettings, values, "bc")
