"""Turn `bc`'s options into a plan. Whatever is wrong shows before anything is written."""

import sys
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from arm_core.datasets.loading import digest
from arm_core.policy.policy_file import NO_BETA, BetaChoice
from arm_core.runs.folder import RunFolder
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError, naming, printable
from arm_core.support.settings_files import parse, read_yaml, to_plain
from arm_core.support.trust import is_trusted
from arm_sim_bridge.setups.setup import ArmSetup, Setup
from synergy_bc_ros.cloning.beta_choice import UNCHECKED, DemoBetas
from synergy_bc_ros.cloning.clone_settings import CloneSettings
from synergy_bc_ros.cloning.splitting import split
from synergy_bc_ros.sli.inspection import Inspection
from trgail_ros.options import Bc
from trgail_ros.training.demo_loading import LoadedDemos, load_demos, setup_of
from trgail_ros.training.resuming import refuse_changes, refuse_edited_task


@dataclass(frozen=True)
class CloningPlan:
    options: Bc
    settings: CloneSettings
    setup: Setup | None
    demos: LoadedDemos
    inspection: Inspection
    betas: Array  # on which each episode is conditioned
    trained_betas: DemoBetas  # of the episodes that are not kept for validation
    beta: BetaChoice  # unless rollouts are to choose

    @property
    def chooses_by_rollouts(self) -> bool:
        can_simulate = self.setup is not None and self.setup.can_simulate
        return can_simulate and self.beta.basis not in ("none", "given")

    @property
    def needs_plain_cloning_too(self) -> bool:
        return self.beta.basis == UNCHECKED and not self.chooses_by_rollouts

    @property
    def task_name(self) -> str | None:
        """What the policy stores. The demos' own task is passed on only if it may be run."""
        name = self.demos.episodes[0].task
        return name if name and is_trusted(name) else None

    @cached_property
    def identity(self) -> dict[str, Any]:
        """All that must stay the same for a checkpoint to belong to this run."""
        options = self.options
        return {
            "method": "bc" if options.no_beta else "sli-bc",
            "task": options.task,
            "seed": options.seed,
            "beta": options.beta,
            "sli": self.inspection.kind,
            "demos": digest(self.demos.episodes),
            **to_plain(self.settings),
        }

    def open_folder(self) -> RunFolder:
        """Make or find the run's folder, and say what is about to happen there."""
        options = self.options
        task = self.setup.task if isinstance(self.setup, ArmSetup) else None
        task_digest = task.digest if task else ""
        if options.resume:
            folder = RunFolder(options.out) if options.out else RunFolder.newest(_is_cloning_run)
            stored = folder.read_config()
            refuse_changes(
                folder, {name: stored.get(name) for name in self.identity}, self.identity
            )
            refuse_edited_task(folder, options.task, stored["task_digest"], task_digest)
        else:
            sources = {"from": str(options.demos.absolute()), "task_digest": task_digest}
            folder = RunFolder.create(options.out, "bc", self.identity | sources)

        self.demos.print_notes()
        demos_task = self.demos.episodes[0].task
        if demos_task and self.task_name is None:
            print(
                f"The demos' task is {printable(demos_task)}, which you have never named, so the "
                "policy will not store it. If you trust it, give it as --task.",
                file=sys.stderr,
            )
        print(f"Cloning {len(self.demos.episodes):,} demos into {folder.path}.", file=sys.stderr)
        return folder


def plan_cloning(options: Bc) -> CloningPlan:
    settings = _settings(options)
    setup = setup_of(options)
    demos = load_demos(options, setup)
    with naming(options.demos):
        inspection = Inspection(demos.episodes, options.sli)
        if np.isnan(inspection.sli).all():
            raise InputError("no action changes within any episode. Give demos that move.")

    # An episode without an SLI never moved, which is no reason to rank it either way.
    betas = np.nan_to_num(inspection.beta)
    trained, _ = split(len(betas), settings.validation_share, options.seed)
    trained_betas = DemoBetas(betas[trained])
    if options.beta is not None:
        choice = trained_betas.given(options.beta)
    elif options.no_beta or np.ptp(trained_betas.betas) == 0:
        choice = NO_BETA
        betas = np.zeros_like(betas)
    else:
        choice = trained_betas.by_records(*inspection.records(trained))
    return CloningPlan(options, settings, setup, demos, inspection, betas, trained_betas, choice)


def _is_cloning_run(stored_config: dict[str, Any]) -> bool:
    return "method" in stored_config


def _settings(options: Bc) -> CloneSettings:
    values = read_yaml(options.preset) if options.preset else {}
    parse(CloneSettings, values, options.preset)  # first alone, so that an error names the file
    given = {"network": options.network, "head": options.head, "updates": options.steps}
    values |= {name: value for name, value in given.items() if value is not None}
    return parse(CloneSettings, values, "bc")
